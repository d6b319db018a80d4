"""`compare` on several data sets, with its table, its tests and its diagram."""

import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV, KFold

import wlkit
from wlkit import datasets, experiments, labels, plots

# Demšar (2006), Statistical comparisons of classifiers over multiple data sets, Table 6.
DEMSAR = {
    "C4.5": [4, 1, 4, 4, 4, 1, 3, 2.5, 4, 2.5, 4, 3, 4, 3],
    "C4.5+m": [3, 2, 1, 1, 2, 2.5, 2, 2.5, 3, 2.5, 2.5, 2, 1, 1],
    "C4.5+cf": [2, 3, 2, 3, 3, 4, 4, 4, 2, 2.5, 1, 4, 2, 4],
    "C4.5+m+cf": [1, 4, 3, 2, 1, 2.5, 1, 1, 1, 2.5, 2.5, 1, 3, 2],
}
ODD = "<b>a_b</b> 5% $x$ & **1**"
SCRIPT = """import os, sys, time, wlkit

class Logged(wlkit.AN):
    def fit(self, X, weak):
        with open("fits.txt", "a") as file:
            print(os.getpid(), file=file)
        while os.path.exists("slow") and len(open("fits.txt").readlines()) > 6:
            time.sleep(0.1)
        return super().fit(X, weak)

data = [wlkit.datasets.discs(100), wlkit.datasets.circles(100)]
mine = {"mine": Logged(epochs=2)}
results = wlkit.experiments.compare(mine, data, "present", range(6), out="runs", jobs=2)
results.to_csv("results.csv", index=False)
"""


def from_ranks(ranks):
    table = pd.DataFrame(ranks).rename_axis("dataset").reset_index()
    long = table.melt("dataset", var_name="method", value_name="ranking_loss")
    return long.assign(seed=0, average_precision=1 / long["ranking_loss"])


@pytest.fixture
def results():
    """The first method beats `b` on two sets and loses on one, and is level with the odd one."""
    means = {"a": [0.8, 0.7, 0.5], "b": [0.6, 0.6, 0.9], ODD: [0.79, 0.71, 0.49], "top": [1, 1, 1]}
    noise = {ODD: [0.03, -0.03, 0], "b": [0.001, 0, -0.001]}
    rows = pd.DataFrame(
        {"dataset": name, "method": method, "seed": seed, "clean_labels": method == "top"}
        | {"average_precision": values[i] + noise.get(method, [0] * 3)[seed]}
        for i, name in enumerate(["x", "y", f"={ODD}"])
        for method, values in means.items()
        for seed in range(3)
    )
    return rows.assign(hamming_loss=1 - rows["average_precision"])


@pytest.mark.parametrize("metric", ["average_precision", "ranking_loss"])
def test_demsars_worked_example(metric):
    test = experiments.friedman(from_ranks(DEMSAR), metric)
    assert test.ranks.round(3).tolist() == [3.143, 2.0, 2.893, 1.964]
    assert (round(test.statistic, 2), round(test.f_statistic, 2)) == (9.28, 3.69)
    assert round(test.critical_difference, 2) == 1.25 and 0.01 < test.p_value < 0.05
    assert (
        round(experiments.friedman(from_ranks(DEMSAR), metric, 0.1).critical_difference, 2) == 1.12
    )


def test_without_ties_the_statistic_is_scipys():
    values = np.random.default_rng(0).random((9, 5))
    test = experiments.friedman(from_ranks(values))
    assert test.statistic == pytest.approx(stats.friedmanchisquare(*values.T).statistic)
    assert experiments.friedman(from_ranks({"a": [1, 1], "b": [2, 2]})).p_value == 0.5


def test_the_diagram_joins_the_methods_that_demsar_could_not_tell_apart():
    def bars(alpha):
        lines = plots.critical_difference(from_ranks(DEMSAR), alpha=alpha).axes[0].lines
        thick = (line.get_xdata() for line in lines if line.get_linewidth() == 4)
        return sorted((round(min(x), 2), round(max(x), 2)) for x in thick)

    assert bars(0.05) == [(1.96, 3.14)]
    assert bars(0.1) == [(1.96, 2.89), (2.89, 3.14)]
    with pytest.raises(ValueError, match="several data sets"):
        plots.critical_difference(from_ranks(DEMSAR).query("dataset == 0"))


def test_the_table_is_laid_out_as_in_a_paper(results):
    table = experiments.results_table(results).set_index(["metric", "dataset"])
    assert list(table) == ["a", "b", ODD, "top (ceiling, clean labels)"]
    for metric in ("average precision ↑", "hamming loss ↓"):
        block = table.loc[metric]
        assert block[:3].map(lambda cell: cell.startswith("**")).idxmax(axis=1).tolist() == [
            "a",
            ODD,
            "b",
        ]
        assert block.loc["mean rank"].tolist() == ["1.67", "2.33", "2.00", ""]
        assert block.loc["wins/ties/losses"].tolist() == ["", "2/0/1", "0/3/0", ""]
    assert table.iloc[0].tolist()[:2] == ["**0.800 ± 0.000**", "0.600 ± 0.001 •"]
    other = experiments.results_table(results, against="b", metrics="hamming_loss")
    assert len(other) == 5 and other["a"].iloc[-1] == "1/0/2"
    with pytest.raises(ValueError, match="on some data set"):
        experiments.results_table(results.query("dataset != 'x' or method != 'b'"))


def test_the_p_values_are_those_of_paired_t_tests(results):
    found = experiments.p_values(results)
    for name, runs in results.groupby("dataset"):
        own, other = (runs.loc[runs["method"] == m, "average_precision"] for m in ("a", ODD))
        assert found.loc[name, ODD] == pytest.approx(stats.ttest_rel(own, other).pvalue)
    assert experiments.p_values(results.query("dataset == 'x'").drop(columns="dataset")).shape == (
        1,
        3,
    )


def test_names_stay_text_in_each_file(results, tmp_path):
    results["method"] = results["method"].replace("b", "=1+1")
    for suffix in ("md", "csv", "tex"):
        experiments.results_table(results, out=tmp_path / f"table.{suffix}")
    markdown = (tmp_path / "table.md").read_text(encoding="utf-8")
    assert "<b>" not in markdown and "**1**" not in markdown and "**0.800 ± 0.000**" in markdown
    sheet = pd.read_csv(tmp_path / "table.csv")
    assert not [text for text in [*sheet, *sheet["dataset"]] if text.startswith("=")]
    assert sheet["a"][0] == "0.800 ± 0.000"
    assert plots.critical_difference(results)._repr_png_()
    html = experiments.results_table(results)._repr_html_()
    assert "<b>0.800 ± 0.000</b>" in html and "<b>a_b" not in html


def test_the_latex_compiles(results, tmp_path, request):
    if not shutil.which("pdflatex"):
        (pytest.fail if request.config.getoption("--no-skips") else pytest.skip)("needs pdflatex")
    experiments.results_table(results, out=tmp_path / "table.tex")
    start = r"\documentclass{article}\usepackage{booktabs, graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + r"\input{table}\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


def test_a_search_is_a_method_and_its_choice_is_recorded(easy, tmp_path):
    def search(rates, folds=2):
        model = wlkit.AN(epochs=2, batch_size=64, random_state=0)
        return GridSearchCV(model, {"lr": rates, "hidden": [(8,)]}, cv=KFold(folds))

    def compare(model):
        data = {"easy": easy, "rings": "circles"}
        return experiments.compare(
            {"AN": model, "floor": "frequency"}, data, "present", [0], out=tmp_path, jobs=1
        )

    def stored():
        return len((tmp_path / "comparison.jsonl").read_bytes().splitlines())

    results = compare(search([1e-6, 0.03]))
    assert results["dataset"].tolist() == ["easy", "easy", "rings", "rings"]
    train, test = easy.split(0.2, random_state=0)
    by_hand = search([1e-6, 0.03]).fit(train.X, labels.single_positive(train.Y, random_state=0))
    assert (results["param_lr"][0], results["param_hidden"][0]) == (0.03, "(8,)")
    precision = wlkit.metrics.average_precision(test.Y, by_hand.decision_function(test.X))
    assert results["average_precision"][0] == pytest.approx(precision)

    assert compare(search([1e-6, 0.03])).equals(results) and stored() == 4
    assert compare(search([1e-6, 0.01]))["param_lr"][0] == 0.01 and stored() == 6
    compare(search([1e-6, 0.01], folds=3))
    assert stored() == 8


def test_other_data_under_the_same_name_is_not_taken_from_the_store(tmp_path):
    small, large = datasets.discs(100), datasets.discs(120)
    for data, options in [(small, {}), (large, {}), (small, {"weights": [1, 1000, 1]})]:
        asked = ["frequency"], data, "present", range(3)
        fresh = experiments.compare(*asked, **options)
        assert experiments.compare(*asked, out=tmp_path, **options).equals(fresh)
    assert len((tmp_path / "comparison.jsonl").read_bytes().splitlines()) == 9
    assert "dataset" not in fresh


@pytest.mark.slow
def test_a_killed_run_goes_on_and_repeats_no_finished_fit(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    (slow := tmp_path / "slow").touch()
    store, fits = tmp_path / "runs" / "comparison.jsonl", tmp_path / "fits.txt"
    running = psutil.Popen([sys.executable, "study.py"], cwd=tmp_path)
    while not (store.exists() and len(store.read_bytes().splitlines()) >= 5):
        assert running.poll() is None
        time.sleep(0.1)
    workers = [child for child in running.children() if "popen_loky" in " ".join(child.cmdline())]
    running.kill()
    running.wait()
    alive = psutil.wait_procs(workers, timeout=10)[1]
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    finished = len([json.loads(line) for line in store.read_bytes().splitlines()])
    assert str(running.pid) not in fits.read_text().split(), "the fits were made by workers"

    slow.unlink()
    fits.unlink()
    subprocess.run([sys.executable, "study.py"], cwd=tmp_path, check=True)
    assert 0 < len(fits.read_text().split()) == 12 - finished < 12
    data = [datasets.discs(100), datasets.circles(100)]
    whole = experiments.compare({"mine": wlkit.AN(epochs=2)}, data, "present", range(6), jobs=1)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results.csv"), whole)
