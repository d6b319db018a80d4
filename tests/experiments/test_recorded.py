"""Today's code against the recorded results.

A regression in a method fails here. Processors round differently, and over thousands of steps that
grows, so a rerun must agree with its record to 0.01 in average precision.
"""

import json
import runpy
import shutil

import pytest
from helpers import ROOT

import wlkit
from wlkit import experiments
from wlkit.experiments import runner
from wlkit.experiments.papers import job

RESULTS = ROOT / "data" / "results"
CLOSE = 0.01


def benchmark(name):
    return runpy.run_path(str(ROOT / "benchmarks" / f"{name}.py"))


def first_runs(paper, dataset):
    """For each method, its recorded run on the first split at the usual learning rate."""
    runs = runner.read_store(RESULTS / paper / "runs.jsonl").values()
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
    repeated = job.Job(run["paper"], run["dataset"], 0, run["method"], run["settings"])
    again = repeated.perform()
    assert repeated.key == run["key"]
    # The manual reports this choice. Rounding can move it to the next epoch, whose score differs.
    assert again["weak"]["criterion"] == pytest.approx(run["weak"]["criterion"], abs=CLOSE)
    allowed = CLOSE if again["weak"]["epoch"] == run["weak"]["epoch"] else 2 * CLOSE
    then, now = (record["weak"]["average_precision"] for record in (run, again))
    assert now == pytest.approx(then, abs=allowed)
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
