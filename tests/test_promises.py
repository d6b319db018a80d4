"""What users stored with a release opens in this one. `test_docs.py` runs the releases' examples.

The samples were written by the release itself. Never write them again to make a test pass.
"""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from released import cases

import wlkit
from wlkit.cli import main

RELEASES = ["deb7693", "0502a7d", "0d6aa38"]
FIRST = cases.SAMPLES / RELEASES[0]
OUTCOMES = {r: json.loads((cases.SAMPLES / r / "outcomes.json").read_bytes()) for r in RELEASES}
# Processors round an embedding differently. The later model scales some nearly constant columns,
# so that release's own code gives scores that differ by 0.004 between two processors.
ROUNDING = {("0502a7d", "auto-texts"): 0.001, ("0d6aa38", "auto-texts"): 0.02}
EACH_RELEASE = pytest.mark.parametrize("release", RELEASES)


def as_released(model, release):
    """With the settings that do what the release did without them."""
    old = {"attention_rate": 1.0, "attention_init": "random"}
    old |= {} if release == "0d6aa38" else {"scale": False}
    return model.set_params(**{k: v for k, v in old.items() if k in model.get_params()})


def assert_as_released(wanted, model, X, tolerance):
    got = cases.outcome(model, X)
    np.testing.assert_allclose(got["scores"], wanted["scores"], atol=tolerance)
    assert got["epoch"] == wanted["epoch"]
    for column, values in wanted["history"].items():
        np.testing.assert_allclose(got["history"][column], values, atol=tolerance, err_msg=column)


@pytest.fixture
def release():
    return RELEASES[0]


@pytest.fixture
def copy(release, tmp_path):
    return shutil.copytree(cases.SAMPLES / release, tmp_path / "samples")


@pytest.mark.parametrize(("release", "name"), [(r, name) for r in RELEASES for name in OUTCOMES[r]])
def test_a_saved_model_gives_its_scores_and_can_be_saved_again(release, name, tmp_path):
    (unfitted, X, _), wanted = cases.case(name), OUTCOMES[release][name]
    model = cases.load(cases.SAMPLES / release / "models" / f"{name}.safetensors", name)
    model.save(tmp_path / "again")
    for opened in (model, cases.load(tmp_path / "again", name)):
        assert_as_released(wanted, opened, X, ROUNDING.get((release, name), 0.0001))
        assert opened.predict(X[:6]).tolist() == wanted["answers"]
        assert repr(opened) == repr(as_released(unfitted, release))
        assert opened.label_names_ == ["cat", "dog", "owl"]


@EACH_RELEASE
@pytest.mark.parametrize("name", cases.RESUMED)
def test_a_checkpoint_resumes_under_the_same_script_however_often_it_stops(name, release, copy):
    path = copy / "checkpoints" / f"{name}.safetensors"
    model, X, weak = cases.case(name)
    steps = cases.watched(model.set_params(checkpoint=path), stop_at=3.2)
    with pytest.raises(InterruptedError):
        model.fit(X, weak)
    model = cases.case(name)[0].set_params(checkpoint=path)
    model.fit(X, weak).save(copy / "model")
    for finished in (model, cases.load(copy / "model", name)):
        assert_as_released(OUTCOMES[release][name], finished, X, 0.001)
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


@EACH_RELEASE
def test_a_store_of_runs_resumes_to_the_recorded_result_under_any_version(copy, monkeypatch):
    monkeypatch.setattr(wlkit, "__version__", "99.0")
    folder = copy / "reproduction"
    before = {name: (folder / name).read_bytes() for name in ("runs.jsonl", "results.csv")}
    about = json.loads((folder / "results.json").read_bytes())
    shown = wlkit.experiments.results_table(pd.read_csv(folder / "results.csv"))
    results = wlkit.experiments.reproduce("nmcb", out=folder, **cases.REPRODUCTION)
    assert before == {name: (folder / name).read_bytes() for name in before}
    assert about.keys() <= json.loads((folder / "results.json").read_bytes()).keys()
    assert shown.equals(wlkit.experiments.results_table(results))


@EACH_RELEASE
def test_a_model_of_the_command_reads_its_table_as_it_did(copy):
    model, table, out = (copy / n for n in ("models/command.safetensors", "messages.csv", "new"))
    assert main(["predict", str(model), str(table), f"--out={out}", f"--missing={out}.csv"]) == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(out), pd.read_csv(copy / "predictions.csv"), atol=2e-4
    )


@EACH_RELEASE
def test_a_filled_audit_sheet_is_read(release, tmp_path):
    truth = wlkit.course.help_desk(tmp_path / "messages.csv", rows=30)
    Y = wlkit.review.read_audit(cases.SAMPLES / release / "audit.csv", truth.columns)
    assert len(Y) >= 5 and np.array_equal(Y, truth.iloc[Y.index])


@pytest.mark.slow
def test_a_students_notebook_earns_its_mark(tmp_path):
    assert main(["grade", str(FIRST / "submissions"), "--out", str(tmp_path / "marks.csv")]) == 0
    row = pd.read_csv(tmp_path / "marks.csv").iloc[0]
    assert (row["marks"], row["out of"], row["status"]) == (1, 1, "ran")
