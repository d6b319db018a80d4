"""The two promises: released programs keep working, and released files keep opening.

The samples were written by the release itself. Never write them again to make a test pass.
"""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from released import cases, interface
from released.cases import SAMPLES

import wlkit
from wlkit.cli import main

INTERFACE = json.loads((SAMPLES / "interface.json").read_bytes())
OUTCOMES = json.loads((SAMPLES / "outcomes.json").read_bytes())


def assert_as_released(name, model, X, tolerance):
    got, wanted = cases.outcome(model, X), OUTCOMES[name]
    np.testing.assert_allclose(got["scores"], wanted["scores"], atol=tolerance)
    assert got["epoch"] == wanted["epoch"]
    for column, values in wanted["history"].items():
        np.testing.assert_allclose(got["history"][column], values, atol=tolerance, err_msg=column)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "samples")


def test_the_interface_has_only_grown():
    assert interface.breaks(INTERFACE, interface.describe()) == []


@pytest.mark.parametrize(
    ("now", "is_a_break"),
    [
        (["POSITIONAL a required", "POSITIONAL b = 1", "KEYWORD c = 2"], False),
        (["POSITIONAL a required", "POSITIONAL b = 2"], True),
        (["POSITIONAL b = 1", "POSITIONAL a required"], True),
        (["POSITIONAL a required", "POSITIONAL c = 2", "POSITIONAL b = 1"], True),
        (["POSITIONAL a required", "POSITIONAL b = 1", "KEYWORD c required"], True),
    ],
)
def test_what_counts_as_a_break(now, is_a_break):
    released = {"f": ["POSITIONAL a required", "POSITIONAL b = 1"]}
    assert bool(interface.breaks(released, {"f": now})) == is_a_break


@pytest.mark.parametrize("name", cases.CASES)
def test_a_seeded_fit_gives_what_it_gave(name):
    """Processors round differently, and AutoLearner's optimiser stops at a tolerance.

    LAGC on pixels magnifies the rounding: the release's own code is 0.004 off on some processors.
    """
    model, X, weak = cases.case(name)
    tolerance = {"auto": 0.05, "lagc-pixels": 0.01}.get(name, 0.001)
    assert_as_released(name, model.fit(X, weak), X, tolerance)


@pytest.mark.parametrize("name", cases.CASES)
def test_a_saved_model_opens_whole_and_can_be_saved_again(name, tmp_path):
    unfitted, X, _ = cases.case(name)
    model = cases.load(name)
    model.save(tmp_path / "again")
    again = wlkit.load(tmp_path / "again", cases.body() if name.endswith("-pixels") else None)
    for opened in (model, again):
        assert_as_released(name, opened, X, 0.0001)
        assert opened.predict(X[:6]).tolist() == OUTCOMES[name]["answers"]
        assert repr(opened) == repr(unfitted) and opened.label_names_ == ["cat", "dog", "owl"]


@pytest.mark.parametrize("name", cases.RESUMED)
def test_a_checkpoint_resumes_in_the_middle_of_its_epoch(name, copy):
    model, X, weak = cases.case(name)
    steps = cases.watched(model.set_params(checkpoint=copy / "checkpoints" / f"{name}.safetensors"))
    assert_as_released(name, model.fit(X, weak), X, 0.001)
    assert steps[0] == 2.5


def test_the_caches_are_read_and_not_made_again(copy, monkeypatch):
    monkeypatch.setenv("WLKIT_CACHE", str(copy / "cache"))
    monkeypatch.delenv("WLKIT_DATA", raising=False)
    files = sorted((copy / "cache").rglob("*.npz"))
    features = wlkit.extract_features(cases.PHOTOS[:2], **cases.EXTRACTION)
    with np.load(files[0]) as kept:
        assert np.array_equal(features, kept["features"])
    scene, tmc = wlkit.datasets.load("scene"), wlkit.datasets.load("tmc2007")
    assert np.allclose(scene.X, cases.TABLE) and np.array_equal(tmc.X.toarray(), scene.X)
    assert scene.Y.to_dict() == tmc.Y.to_dict() == cases.Y.to_dict()
    assert sorted((copy / "cache").rglob("*.npz")) == files


def test_a_store_of_runs_resumes_to_the_recorded_result(copy):
    folder = copy / "reproduction"
    before = {name: (folder / name).read_bytes() for name in ("runs.jsonl", "results.csv")}
    about = json.loads((folder / "results.json").read_bytes())
    shown = wlkit.experiments.results_table(pd.read_csv(folder / "results.csv"))
    results = wlkit.experiments.reproduce("nmcb", out=folder, **cases.REPRODUCTION)
    assert before == {name: (folder / name).read_bytes() for name in before}
    assert about.keys() <= json.loads((folder / "results.json").read_bytes()).keys()
    assert shown.equals(wlkit.experiments.results_table(results))


def test_a_model_of_the_command_reads_its_table_as_it_did(copy):
    model, table, out = (copy / n for n in ("models/command.safetensors", "messages.csv", "new"))
    assert main(["predict", str(model), str(table), f"--out={out}", f"--missing={out}.csv"]) == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(out), pd.read_csv(copy / "predictions.csv"), atol=2e-4
    )


def test_a_filled_audit_sheet_is_read(tmp_path):
    truth = wlkit.course.help_desk(tmp_path / "messages.csv", rows=30)
    Y = wlkit.review.read_audit(SAMPLES / "audit.csv", truth.columns)
    assert len(Y) == 5 and np.array_equal(Y, truth.iloc[Y.index])


def test_a_students_notebook_earns_its_mark(tmp_path):
    assert main(["grade", str(SAMPLES / "submissions"), "--out", str(tmp_path / "marks.csv")]) == 0
    row = pd.read_csv(tmp_path / "marks.csv").iloc[0]
    assert (row["marks"], row["out of"], row["status"]) == (1, 1, "ran")
