"""The user's own methods and data, in the papers' protocols and tables."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from photos import coloured
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import wlkit
from wlkit import cli, labels, metrics
from wlkit.experiments import compare, reproduce, results_table, runner
from wlkit.experiments.papers import job, user_inputs

BRIEF = {"table": 2, "trials": 2, "jobs": 1, "settings": {"epochs": 2, "batch_size": 128}}
NOTEBOOK = """\
import wlkit
from wlkit import experiments, losses

SMOOTHING = 0.1

class Smooth(wlkit.SinglePositiveLearner):
    def loss(self, batch):
        logits = self.network_(batch.x)
        return {"mine": losses.smoothed_assume_negative(logits, batch.present, SMOOTHING)}

methods = {"R&D_1": Smooth(), "mime": "mime", "gr": "gr"}
experiments.reproduce(
    "mime", datasets="mine.arff", methods=methods, table=2, trials=2, jobs=2, out="out"
)
"""
CODE = """
import functools, wlkit, torch
WEIGHTS = {"a": torch.ones(2), "b": {"x", "y", "z"}}
@functools.cache
def helper(x, power=2):
    return x**power
class Base(wlkit.AN):
    @torch.no_grad()
    def end_epoch(self):
        return {"n": 5}
class Mine(Base):
    gamma: float = 0.5
    def loss(self, batch):
        return {k: helper(v) * WEIGHTS["a"][0] for k, v in super().loss(batch).items()}
"""


def write_arff(path, data):
    header = [f"@relation 'mine: -C {data.Y.shape[1]}'"]
    header += [f"@attribute {name} {{0,1}}" for name in data.Y]
    header += [f"@attribute x{j} numeric" for j in range(data.X.shape[1])]
    rows = data.Y.join(pd.DataFrame(data.X)).to_csv(header=False, index=False)
    path.write_text("\n".join([*header, "@data", rows]))
    return path


def defined(code):
    cell = {"__name__": "__main__"}
    exec(code, cell)
    return cell["Mine"]


def fingerprint(method):
    return user_inputs.sort_methods({"m": method})[1]["m"].fingerprint


@pytest.fixture
def trained(monkeypatch):
    jobs, train = [], job._train
    monkeypatch.setattr(job, "_train", lambda one, data: (jobs.append(one), train(one, data))[1])
    return jobs


@pytest.mark.slow
def test_a_cells_loss_and_an_arff_file_reach_latex_and_resume_in_a_new_kernel(easy, tmp_path):
    assert len(NOTEBOOK.splitlines()) <= 15
    write_arff(tmp_path / "mine.arff", easy.take(np.arange(100)))

    def runs_after(*cells):
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
        return (tmp_path / "out" / "runs.jsonl").read_text().splitlines()

    first = runs_after(NOTEBOOK)
    latex = (tmp_path / "out" / "table-2.tex").read_text()
    assert len(first) == 3 * 2 * 3 and latex.count(r"average\_precision & mine & ") == 3
    assert all(f"& {name} & 0." in latex for name in (r"R\&D\_1", "mime", "gr"))
    second = runs_after("# moved down\n" + NOTEBOOK, NOTEBOOK.replace("0.1", "0.3"))
    assert second[:18] == first and [json.loads(x)["method"] for x in second[18:]] == ["R&D_1"] * 6


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x**power", "x*power"),
        ("power=2", "power=3"),
        ("ones", "zeros"),
        ('"z"', '"w"'),
        ("0.5", "0.6"),
        ("wlkit.AN", "wlkit.WAN"),
        ('"n": 5', '"n": 6'),
        ("[0]", "[1]"),
    ],
)
def test_any_change_of_code_changes_the_fingerprint(old, new):
    assert fingerprint(defined(CODE)) != fingerprint(defined(CODE.replace(old, new)))


@pytest.mark.slow
def test_comments_use_and_another_process_leave_the_fingerprint_alone(easy):
    method = defined(CODE)
    before = fingerprint(method)
    method(epochs=1).fit(easy.X, labels.single_positive(easy.Y))
    assert fingerprint(method) == before == fingerprint(defined(f"# a note\n\n{CODE}"))
    script = f"{CODE}\nfrom wlkit.experiments.papers import user_inputs\n"
    script += "print(user_inputs.sort_methods([Mine])[1]['Mine'].fingerprint)"
    environment = os.environ | {"PYTHONHASHSEED": "5"}
    assert (
        before
        == subprocess.check_output([sys.executable, "-c", script], env=environment).decode().strip()
    )


def test_a_value_in_a_closure_counts():
    def made(weight):
        class Mine(wlkit.AN):
            def loss(self, batch):
                return {name: weight * term for name, term in super().loss(batch).items()}

        return Mine

    assert fingerprint(made(2)) == fingerprint(made(2)) != fingerprint(made(3))


def test_changed_data_is_run_again_and_the_same_data_is_not(easy, tmp_path, trained):
    X, Y = easy.X.copy(), easy.Y.copy()
    X[5, 1], Y.iloc[0] = 9, 1
    for data, runs in ((easy, 1), (easy.take(slice(None)), 1), (replace(easy, X=X), 2)):
        reproduce("nmcb", datasets=data, methods="frequency", trials=1, jobs=1, out=tmp_path)
        assert len(trained) == runs
    reproduce(
        "nmcb", datasets=replace(easy, Y=Y), methods="frequency", trials=1, jobs=1, out=tmp_path
    )
    assert len(trained) == 3


def test_an_estimator_gets_the_protocol_that_its_key_gets_and_keeps_what_was_chosen(easy, trained):
    methods = {"key": "gr", "same": wlkit.GR(), "fixed": wlkit.GR(lr=0.05)}
    results = reproduce("mime", datasets=easy, methods=methods, **BRIEF)
    scores = results.pivot(index=["split", "choice"], columns="method", values="average_precision")
    assert scores["key"].equals(scores["same"])
    assert [one.model().lr for one in trained if one.name == "fixed"] == [0.05, 0.05]


def test_pipelines_and_plain_classifiers_join_a_protocol(easy):
    methods = [
        make_pipeline(StandardScaler(), wlkit.AN(lr=0.03)),
        LogisticRegression(),
        "frequency",
    ]
    results = reproduce(
        "mime", datasets={"far": replace(easy, X=easy.X + 50)}, methods=methods, **BRIEF
    )
    means = results.query("choice == 'last'").groupby("method")["average_precision"].mean()
    assert min(means["AN"], means["LogisticRegression"]) > means["frequency"] + 0.15
    assert "AN is better or worse" in results_table(results).attrs["caption"]


def test_own_photos_are_fine_tuned_by_an_own_method():
    small = {"pretrained": False, "image_size": 32, "epochs": 1}
    options = {"small": True, "settings": small, "clean": False}
    results = reproduce("mime", datasets=coloured(30), methods=defined(CODE), **options)
    assert results.attrs["failures"] == [] and set(results["table"]) == {"1"}


def test_published_figures_stand_only_beside_the_benchmark_and_the_method(real_data, easy):
    methods = {"mine": wlkit.ComRank(), "ComRank": "comrank", "pard": "pard"}
    options = BRIEF | {"trials": 1, "settings": {"epochs": 1, "lr": 0.01}}
    shown = results_table(reproduce("nmcb", datasets="scene", methods=methods, **options))
    assert shown["published"][:3].tolist() == ["", "0.780", ""]
    assert shown["method"][2] == "pard (stand-in)" and "Zhu et al." in shown.attrs["caption"]
    results = reproduce("nmcb", datasets={"scene": easy}, methods="comrank", **options)
    assert not results_table(results)["published"].any()


def test_the_command_takes_a_file_and_an_import_path(easy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_arff(tmp_path / "my data.arff", easy.take(np.arange(100)))
    module = tmp_path / "my_losses.py"
    options = ["reproduce", "mime", "--datasets", "my data.arff", "--table=2", "--trials=1"]
    options += ["--set", "epochs=1", "lr=0.01", "--out=out", "--methods"]
    monkeypatch.delitem(sys.modules, "my_losses", raising=False)
    module.write_text(CODE)
    assert cli.main([*options, "my_losses:Mine", "--jobs=2"]) == 0
    module.write_text(CODE.replace("power=2", "power=3"))
    assert cli.main([*options, "my_losses.py:Mine", "--jobs=1"]) == 0
    assert len(runner.read_store(tmp_path / "out" / "runs.jsonl")) == 2
    command = json.loads((tmp_path / "out" / "results.json").read_bytes())["command"]
    assert "--datasets 'my data.arff' --methods my_losses.py:Mine" in command
    assert cli.main([*options, "my_losses:Yours"]) == 2
    assert "Could not import" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": [wlkit.GDF()]}, "Put it in 'nmcb'"),
        ({"methods": {"=cmd": "an"}}, "formula"),
        ({"methods": [LinearRegression()]}, "classifier"),
        ({"datasets": [np.ones((3, 3))]}, "datasets.Dataset"),
    ],
)
def test_what_cannot_run_is_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        reproduce("mime", **options)


@pytest.mark.parametrize("kind", ["present", "absent"])
def test_a_plain_classifier_is_fitted_to_the_naive_targets(kind, easy):
    models = {
        "plain": LogisticRegression(),
        "svm": LinearSVC(),
        "forest": RandomForestClassifier(9),
    }
    results = compare(models, easy, kind, [4]).set_index("method")["average_precision"]
    train, test = easy.split(0.2, random_state=4)
    if kind == "present":
        targets = labels.single_positive(train.Y, random_state=4)
    else:
        targets = 1 + labels.complementary(train.Y, random_state=4)
    fits = [LogisticRegression().fit(train.X, targets[name]) for name in targets]
    scores = np.column_stack([fit.decision_function(test.X) for fit in fits])
    assert results["plain"] == pytest.approx(metrics.average_precision(test.Y, scores))
    assert results.min() > 0.75


def test_a_comparison_becomes_a_table_with_marks_and_its_names_stay_text(easy, tmp_path):
    odd = r"=a|b_ <i> 50% \x"
    models = {
        "floor": wlkit.LabelFrequency(),
        odd: LogisticRegression(),
        "blind": LogisticRegression(C=1e-9),
    }
    results = compare(models, easy, "present", range(4))
    by_seed = results.pivot(index="seed", columns="method", values="average_precision")
    assert stats.ttest_rel(by_seed[odd], by_seed["blind"]).pvalue < 0.05
    shown = results_table(results)
    assert [cell[-1] == "•" for cell in shown["average_precision"]] == [False, False, True]
    assert shown["ranking_loss"][2].endswith("•")
    assert results_table(results, against="blind")["average_precision"][1].endswith("◦")

    written = {
        "tex": r"=a\textbar{}b\_ \textless{}i\textgreater{} 50\% \textbackslash{}x",
        "md": r"=a\|b\_ \<i\> 50% \\x",
        "csv": f"'{odd}",
    }
    for suffix, text in written.items():
        results_table(results, out=tmp_path / f"t.{suffix}")
        assert text in (tmp_path / f"t.{suffix}").read_text("utf-8-sig")
    with pytest.raises(ValueError, match="End its name"):
        results_table(results, out=tmp_path / "t.pdf")


def test_code_that_cannot_be_sent_runs_here_and_says_so_elsewhere(easy):
    method = defined("import threading\n" + CODE.replace('"b":', '"c": threading.Lock(), "b":'))
    options = BRIEF | {"datasets": easy, "methods": method, "trials": 1}
    assert reproduce("mime", **options).attrs["failures"] == []
    with pytest.raises(ValueError, match=r"could not be sent to a worker.*jobs=1"):
        reproduce("mime", **options | {"jobs": 2})
