import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import GRADIENT, small, weak_for
from photos import coloured, tiny

import wlkit
from wlkit.training.checkpoints import Checkpoint

DATA, HERE = coloured(40), Path(__file__).parent


class Stop(Exception):
    pass


def assert_same(resumed, unbroken):
    assert resumed.history_.equals(unbroken.history_) and resumed.epoch_ == unbroken.epoch_
    assert resumed._state.tensors().keys() == unbroken._state.tensors().keys()
    for name, tensor in unbroken._state.tensors().items():
        assert torch.equal(resumed._state.tensors()[name], tensor), name


def fit_in_pieces(make, X, weak, monkeypatch, saves=4):
    """Stop after every few saves, so within epochs and between them, and start a new model."""
    save, count = Checkpoint.save, iter(range(1, 1000))

    def stopping(checkpoint, state):
        save(checkpoint, state)
        if next(count) % saves == 0:
            raise Stop

    monkeypatch.setattr(Checkpoint, "save", stopping)
    for stops in range(100):
        try:
            model = make().fit(X, weak)
        except Stop:
            continue
        assert stops > 2
        return model


@pytest.mark.parametrize("key", GRADIENT)
def test_every_method_resumes_exactly_on_photos(key, tmp_path, monkeypatch):
    weak = weak_for(key, DATA.Y)
    settings = {"attention": key in ("mime", "lagc")}
    settings |= {"promotion_threshold": 0.4} if key == "mime" else {}
    unbroken = tiny(key, **settings).fit(DATA.X, weak)
    settings |= {"checkpoint": tmp_path / "state", "checkpoint_minutes": 0}
    assert_same(fit_in_pieces(lambda: tiny(key, **settings), DATA.X, weak, monkeypatch), unbroken)
    assert key != "mime" or unbroken.history_["promoted"].iloc[-1] > 0


@pytest.mark.parametrize("key", ["smile", "role", "nmcb"])
def test_a_table_resumes_too(key, easy, tmp_path, monkeypatch):
    weak, settings = weak_for(key, easy.Y), {"checkpoint": tmp_path / "a", "checkpoint_minutes": 0}
    resumed = fit_in_pieces(lambda: small(key, **settings), easy.X, weak, monkeypatch, saves=10)
    assert_same(resumed, small(key).fit(easy.X, weak))


def test_a_process_killed_in_mid_epoch_ends_with_the_same_weights(tmp_path):
    settings = {"network": "resnet18", "image_size": 32, "epochs": 2, "batch_size": 12}
    settings |= {"optimizer": "adam", "validation_fraction": 0}
    kept = {"checkpoint": str(tmp_path / "state"), "checkpoint_minutes": 0}
    code = f"""
import os, signal, torch, wlkit
from helpers import weak_for
from photos import coloured, tiny
torch.set_num_threads(1)
def die(model, optimizer, done):
    if done >= 1.5:
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
wlkit.NMCB.begin_step = die
data = coloured(40)
tiny("nmcb", **{settings | kept}).fit(data.X, weak_for("nmcb", data.Y))
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=HERE).returncode in (-9, 15)
    (tmp_path / f".state.{'0' * 32}").write_text("half of a checkpoint")
    resumed, weak = tiny("nmcb", **settings | kept), weak_for("nmcb", DATA.Y)
    epochs = resumed.fit_epochs(DATA.X, weak)
    assert resumed._state.run.step == 2 and len(list(epochs)) == 1
    assert_same(resumed, tiny("nmcb", **settings).fit(DATA.X, weak))
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


def test_another_fits_file_is_refused_and_left_alone(easy, tmp_path):
    path, weak = tmp_path / "state", weak_for("an", easy.Y)
    first = small("an", checkpoint=path, random_state=None).fit(easy.X, weak)
    content = path.read_bytes()
    same = {"checkpoint": path, "random_state": None}
    for model, X, known, cause in (
        (small("an", **same, lr=0.5), easy.X, weak, "'lr'"),
        (small("wan", **same), easy.X, weak, "'method'"),
        (small("an", **same), easy.X + 1, weak, "'X'"),
        (small("an", **same), easy.X, weak.to_numpy()[::-1], "'weak'"),
        (small("an", checkpoint=path), easy.X, weak, "'random_state'"),
    ):
        with pytest.raises(ValueError, match=f"another fit: it differs in {cause}"):
            model.fit(X, known)
    assert_same(small("an", **same, micro_batch=8).fit(easy.X, weak), first)
    assert path.read_bytes() == content
    first.save(path)
    with pytest.raises(ValueError, match="not a wlkit checkpoint"):
        small("an", **same).fit(easy.X, weak)


def sample_fit(checkpoint):
    model = wlkit.MIME(hidden=(2,), code_size=1, epochs=2, batch_size=2, random_state=0)
    model.set_params(checkpoint=checkpoint, checkpoint_minutes=0, validation_fraction=0.2)
    return model, np.arange(14).reshape(7, 2) / 8, np.eye(2, dtype=int)[[0, 1, 0, 0, 1, 0, 1]]


def test_a_checkpoint_of_format_one_still_resumes(tmp_path):
    path = shutil.copy(HERE / "samples" / "checkpoint-v1.safetensors", tmp_path)
    model, X, weak = sample_fit(path)
    epochs = model.fit_epochs(X, weak)
    assert (len(model.history_), model._state.run.step) == (1, 1)
    list(epochs)
    unbroken = sample_fit(None)[0].fit(X, weak)
    assert np.allclose(model.decision_function(X), unbroken.decision_function(X), atol=0.02)
