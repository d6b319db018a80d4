"""Today's code against the recorded results, and the pages' figures against those too.

A regression in a method fails here. Processors round differently, and over thousands of steps that
grows, so a rerun must agree with its record to 0.01 in average precision.
"""

import json
import re
import runpy
import shutil
from pathlib import Path

import pytest

import wlkit
from wlkit import experiments
from wlkit.reproduction import grid, job

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "data" / "results"
CLOSE = 0.01


def benchmark(name):
    return runpy.run_path(str(ROOT / "benchmarks" / f"{name}.py"))


def first_runs(paper, dataset):
    """For each method, its recorded run on the first split at the usual learning rate."""
    runs = grid.read_store(RESULTS / paper / "runs.jsonl").values()
    runs = [run for run in runs if (run["dataset"], run["split"]) == (dataset, 0)]
    usual = [run for run in runs if "nmcb" in paper or run["settings"] in ({}, {"lr": 0.001})]
    return [pytest.param(run, id=f"{paper}-{run['method']}") for run in usual]


LATER = [
    run
    for run in first_runs("later-mime", "scene") + first_runs("later-nmcb", "yeast")
    if run.values[0]["method"] in ("ll-r", "ll-ct", "ll-cp", "gr", "comrank")
]


@pytest.mark.parametrize(
    "run", first_runs("nmcb", "rcv1subset1") + first_runs("mime", "scene") + LATER
)
def test_each_method_repeats_its_recorded_run(run, real_data):
    again = job.run(job.Job(run["paper"], run["dataset"], 0, run["method"], run["settings"]))
    assert again["key"] == run["key"]
    for choice in ("last", "clean"):
        then, now = (record[choice]["average_precision"] for record in (run, again))
        assert now == pytest.approx(then, abs=CLOSE), choice


def test_the_defaults_repeat_the_first_split_of_the_readmes_table(real_data):
    recorded = experiments.recorded("defaults").query("seed == 0").set_index("method")
    for key, name, kind in (("nmcb", "tmc2007", "absent"), ("mime", "scene", "present")):
        model, data = wlkit.METHODS[key](), wlkit.datasets.load(name)
        now = experiments.compare({key: model}, data, kind, [0], 0.1)["average_precision"][0]
        assert now == pytest.approx(recorded.loc[key.upper(), "average_precision"], abs=CLOSE)


@pytest.mark.parametrize("paper", ["nmcb", "mime"])
def test_autolearner_repeats_its_recorded_run(paper, real_data):
    runs = experiments.recorded("auto").set_index(["paper", "dataset", "split", "told"])
    now = benchmark("auto")["one_run"](paper, "scene", 0, "true")["average_precision"]
    assert now == pytest.approx(runs["average_precision"][paper, "scene", 0, "true"], abs=CLOSE)


def test_the_stability_study_repeats_its_recorded_run():
    then = experiments.recorded("stability").query("regime == 'linear' and seed == 0 and n == 100")
    models = {"GDF": wlkit.GDF(scale=False), "NMCB": wlkit.NMCB(scale=False)}
    data = wlkit.datasets.circles(5000, 0.2, 0)
    now = experiments.stability_study(models, data, [100], [0])
    for measure in ("stability", "gap"):
        assert now[measure].tolist() == pytest.approx(then[measure].tolist(), rel=0.02)


def test_a_committed_store_resumes_with_nothing_to_run(real_data, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_train", lambda *_: pytest.fail("a recorded run was made again"))
    folder = shutil.copytree(RESULTS / "mime", tmp_path / "mime")
    assert json.loads((folder / "results.json").read_bytes())["command"].endswith("--table all")
    experiments.reproduce("mime", table="all", out=folder, jobs=1)
    for path in [RESULTS / "mime" / "results.csv", *RESULTS.glob("mime/table-*.md")]:
        assert (folder / path.name).read_text("utf-8") == path.read_text("utf-8"), path.name


def figures_in(page, start):
    (line,) = (x for x in (ROOT / page).read_text("utf-8").splitlines() if x.startswith(start))
    return re.findall(r"\d\.\d{3}", line)


@pytest.mark.parametrize(
    ("dataset", "paper", "baseline"), [("tmc2007", "nmcb", "gdf"), ("scene", "mime", "an")]
)
def test_the_headline_figures_are_the_recorded_ones(dataset, paper, baseline):
    defaults = experiments.recorded("defaults").query("dataset == @dataset")
    names = ["LabelFrequency", baseline.upper(), paper.upper(), "Supervised"]
    ours = defaults.groupby("method")["average_precision"].agg(["mean", "std"]).loc[names]
    theirs = experiments.published().query("table == 2 and metric == 'average_precision'")
    theirs = theirs.query("dataset == @dataset").set_index("method")["mean"][[baseline, paper]]
    auto = experiments.recorded("auto").query("paper == @paper and dataset == @dataset")
    auto = auto.query("told == 'true'")["average_precision"]

    in_readme = [*ours["mean"][:3], theirs[paper], auto.mean()]
    in_results = [*ours.to_numpy().flat, *theirs]
    for page, figures in (("README.md", in_readme), ("docs/results.md", in_results)):
        assert figures_in(page, f"| {dataset}, one") == [f"{figure:.3f}" for figure in figures]


def test_the_costs_on_the_page_are_the_counted_ones():
    costs = experiments.recorded("costs")
    a_run = costs.set_index(["dataset", "method"])["petaflop_a_run"].round().astype(int)
    in_all = (costs["runs"] * costs["petaflop_a_run"]).groupby(costs["paper"]).sum().round(-2)
    page = (ROOT / "docs" / "full-runs.md").read_text("utf-8")
    for name in ("voc2012", "coco2014"):
        assert f"| {a_run[name, 'an']}; {a_run[name, 'mime']} |" in page
    for paper, runs in costs.groupby("paper")["runs"].sum().items():
        assert f"{runs} runs | {in_all[paper]:,.0f} |" in page


def test_the_figures_on_real_tags_are_the_recorded_ones():
    runs = experiments.recorded("arxiv").query("method == 'calibrated' and clean == '100 rows'")
    precision, macro = (
        runs[name].agg(["mean", "std"]) for name in ("average_precision", "macro_f1")
    )
    figures = [*precision, runs["micro_f1"].mean(), *macro, runs["calibration_error"].mean()]
    on_page = figures_in("docs/results.md", "| `AutoLearner`, calibrated on 100")
    assert on_page == [f"{figure:.3f}" for figure in figures]


def test_the_figures_on_names_are_the_recorded_ones():
    runs = experiments.recorded("names").query("dataset == 'voc2007' and rows == 5011")
    means = runs.query("kind == 'absent'").groupby("method").mean(numeric_only=True)
    means = means[["average_precision", "mean_average_precision"]]
    order = ["floor", "names alone", "labels alone", "both", "shuffled names"]
    expected = [f"{figure:.3f}" for figure in means.loc[order].to_numpy().flat]
    assert figures_in("docs/results.md", "| VOC2007 | 5,011 absent") == expected
    assert figures_in("README.md", "`--backbone` reads") == expected[6:7]
