import json
import os

import numpy as np
import pandas as pd
import pytest
import safetensors
import safetensors.torch
import torch
from helpers import EVERY, SAMPLES, small, weak_for
from torch import nn

import wlkit
from wlkit._util import files


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "model.safetensors"


@pytest.mark.slow
@pytest.mark.parametrize("key", EVERY)
def test_a_model_comes_back_whole(key, easy, path):
    X = pd.DataFrame(easy.X).add_prefix("é")
    model = small(key, cardinality=np.float32(2)).fit(X, weak_for(key, easy.Y))
    model.save(path)
    before = torch.get_rng_state()
    loaded = wlkit.load(str(path))
    assert torch.equal(torch.get_rng_state(), before)
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.decision_function(X), model.decision_function(X))
    assert loaded.history_.equals(model.history_) and loaded.label_names_ == list("abcde")
    assert all(torch.equal(t, loaded._tensors()[name]) for name, t in model._tensors().items())
    with pytest.raises(ValueError, match=r"lacks.*'é0'"):
        loaded.predict(X.iloc[:, 1:])


def test_settings_changed_after_the_fit_do_not_spoil_the_file(easy, path):
    model = small("mime").fit(easy.X, weak_for("mime", easy.Y))
    model.set_params(hidden=(3,), cardinality=2).save(path)
    assert np.array_equal(wlkit.load(path).predict(easy.X), model.predict(easy.X))


def test_a_users_module(easy, path):
    def network(width=6):
        return nn.Sequential(nn.Linear(8, width), nn.BatchNorm1d(width), nn.Linear(width, 5))

    model = small("gdf", network=network()).fit(easy.X, weak_for("gdf", easy.Y))
    model.save(path)
    loaded = wlkit.load(path, network=network())
    assert np.array_equal(loaded.decision_function(easy.X), model.decision_function(easy.X))
    with pytest.raises(ValueError, match="network=module"):
        wlkit.load(path)
    with pytest.raises(ValueError, match="does not fit this network"):
        wlkit.load(path, network=network(7))


def test_a_users_method_and_a_failed_save(easy, path):
    class Counting(wlkit.AN):
        step: float = 1.0

        def setup(self, X, weak):
            self.count_ = torch.zeros(1)

        def end_epoch(self):
            self.count_ += self.step

    model = Counting(step=2.0, epochs=2, validation_fraction=0).fit(easy.X, weak_for("an", easy.Y))
    model.save(path)
    model.note_ = object()
    with pytest.raises(ValueError, match="note_ holds"):
        model.save(path)
    assert wlkit.load(path).count_ == 4
    assert list(path.parent.iterdir()) == [path]


def test_bad_files_name_their_cause(easy, path):
    with pytest.raises(FileNotFoundError, match="no file"):
        wlkit.load(path)
    small("an").fit(easy.X, weak_for("an", easy.Y)).save(path)
    whole = path.read_bytes()
    with safetensors.safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["wlkit"])

    def with_header(**changes):
        metadata = {"wlkit": json.dumps(header | changes)}
        return safetensors.torch.save(safetensors.torch.load(whole), metadata)

    for content, message in [
        (b"", "not a wlkit model"),
        (whole[:-10], "damaged"),
        (safetensors.torch.save({"a": torch.zeros(1)}), "not a wlkit model"),
        (with_header(format_version=99), "Upgrade wlkit"),
        (with_header(method="os.system"), "not defined here"),
        (with_header(learned={}), "damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            wlkit.load(path)


@pytest.mark.parametrize("key", ["nmcb", "mime", "frequency", "auto"])
def test_a_file_of_format_one_still_opens(key):
    expected = json.loads((SAMPLES / "models-v1.json").read_text())
    model = wlkit.load(SAMPLES / f"{key}-v1.safetensors")
    X = pd.DataFrame(expected["table"]) if key == "auto" else expected["X"]
    assert model.decision_function(X) == pytest.approx(np.array(expected[key]), abs=1e-5)
    if key == "mime":
        assert model.pseudo_labels_.to_numpy().tolist() == expected["pseudo_labels"]
        assert len(model.history_) == 3


def test_a_method_of_ones_own_gets_its_arrays_back(easy, tmp_path):
    class Counting(wlkit.AN):
        def setup(self, X, weak):
            self.tags_ = weak.sum(axis=0, dtype=np.int32)

    model = Counting(epochs=1).fit(easy.X, weak_for("an", easy.Y))
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(wlkit.load(tmp_path / "model").tags_, model.tags_, strict=True)


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_file_that_another_program_holds_open_loses_nothing(refusals, tmp_path, monkeypatch):
    """Windows refuses to replace such a file."""
    path, replace, left = tmp_path / "marks.csv", os.replace, [None] * refusals
    path.write_text("old")

    def as_on_windows(source, target):
        if target == path and left:
            left.pop()
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    def write():
        with files.replacing(path) as scratch:
            scratch.write_text("new")

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(files, "PAUSES", (0, 0, 0))
    if refusals == 2:
        write()
        expected = {"marks.csv": "new"}
    else:
        with pytest.raises(PermissionError, match=r"has it open.*marks\.unsaved\.csv"):
            write()
        expected = {"marks.csv": "old", "marks.unsaved.csv": "new"}
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == expected
