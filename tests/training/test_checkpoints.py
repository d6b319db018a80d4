import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import GRADIENT, SAMPLES, SUPPORT, small, weak_for
from photos import coloured, tiny

import wlkit
from wlkit.training import checkpoints, tensor_files
from wlkit.training.checkpoints import Checkpoint

DATA = coloured(40)


class Stop(Exception):
    pass


def assert_same(resumed, unbroken):
    assert resumed.history_.equals(unbroken.history_) and resumed.epoch_ == unbroken.epoch_
    assert resumed._tensors().keys() == unbroken._tensors().keys()
    for name, tensor in unbroken._tensors().items():
        assert torch.equal(resumed._tensors()[name], tensor), name


def fit_in_pieces(make, X, weak, monkeypatch, saves=4):
    """Stop after every few saves, so within epochs and between them, and start a new model."""
    save, count = Checkpoint.save, iter(range(1, 1000))

    def stopping(checkpoint):
        save(checkpoint)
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


@pytest.mark.slow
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


@pytest.mark.slow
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
    assert subprocess.run([sys.executable, "-c", code], cwd=SUPPORT).returncode in (-9, 15)
    (tmp_path / f".state.{'0' * 32}").write_text("half of a checkpoint")
    resumed, weak = tiny("nmcb", **settings | kept), weak_for("nmcb", DATA.Y)
    epochs = resumed.fit_epochs(DATA.X, weak)
    assert resumed._state.steps == 2 and len(list(epochs)) == 1
    assert_same(resumed, tiny("nmcb", **settings).fit(DATA.X, weak))
    assert {path.name for path in tmp_path.iterdir()} == {"state", "state.best-2"}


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
    path = shutil.copy(SAMPLES / "checkpoint-v1.safetensors", tmp_path)
    model, X, weak = sample_fit(path)
    epochs = model.fit_epochs(X, weak)
    assert (len(model.history_), model._state.steps) == (1, 1)
    list(epochs)
    unbroken = sample_fit(None)[0].set_params(scale=False).fit(X, weak)
    assert np.allclose(model.decision_function(X), unbroken.decision_function(X), atol=0.02)


@pytest.fixture
def apart(monkeypatch):
    """Treat any best weights as large enough for a file of their own."""
    monkeypatch.setattr(checkpoints, "APART_BYTES", 0)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["mime", "lagc"])
def test_best_weights_are_written_once_for_each_better_epoch(key, apart, tmp_path, monkeypatch):
    weak, write, written = weak_for(key, DATA.Y), tensor_files.write, []
    monkeypatch.setattr(tensor_files, "write", lambda *a: (written.append(a[0].name), write(*a)))
    settings = {"epochs": 8, "lr": 0.05, "validation_fraction": 0.3}
    weak = weak.sample(frac=1, random_state=0).to_numpy()  # nothing to learn, so scores wander
    kept = {"checkpoint": tmp_path / "a.st", "checkpoint_minutes": 0}
    resumed = fit_in_pieces(lambda: tiny(key, **settings | kept), DATA.X, weak, monkeypatch)
    assert_same(resumed, tiny(key, **settings).fit(DATA.X, weak))
    better = sorted({model.best_epoch_ for model in tiny(key, **settings).fit_epochs(DATA.X, weak)})
    assert 0 < len(better) < 8
    assert [name for name in written if name != "a.st"] == [f"a.best-{n}.st" for n in better]
    assert {path.name for path in tmp_path.iterdir()} == {"a.st", f"a.best-{resumed.epoch_}.st"}


@pytest.mark.slow
@pytest.mark.parametrize("when", ["best epoch", "checkpoint", "tidying"])
def test_a_process_killed_while_it_writes_a_checkpoint_ends_with_the_same_weights(
    when, apart, tmp_path
):
    """It dies at the end of epoch 2: halfway through one of the two files, or after both."""
    kept = {"checkpoint": str(tmp_path / "a.st"), "validation_fraction": 0}
    code = f"""
import os, signal, torch
from helpers import weak_for
from photos import coloured, tiny
from wlkit.training import checkpoints, tensor_files
torch.set_num_threads(1)
checkpoints.APART_BYTES, write, kinds = 0, tensor_files.write, []
def die(*_):
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
def half(tensors, scratch, metadata):
    scratch.with_name(".tmpAb3dE9").write_text("half")  # as safetensors names it
    die()
def writing(path, kind, header, tensors):
    kinds.append(kind)
    if kind == {when!r} and kinds.count(kind) == 2:
        tensor_files.save_file = half
    write(path, kind, header, tensors)
    if len(kinds) == 4:
        die()
tensor_files.write = writing
data = coloured(40)
tiny("mime", **{kept}).fit(data.X, weak_for("mime", data.Y))
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=SUPPORT).returncode in (-9, 15)
    assert len(list(tmp_path.rglob(".tmp*"))) == (when != "tidying")  # the half-written file
    resumed, weak = tiny("mime", **kept), weak_for("mime", DATA.Y)
    epochs = resumed.fit_epochs(DATA.X, weak)
    assert len(resumed.history_) == (2 if when == "tidying" else 1)
    list(epochs)
    assert_same(resumed, tiny("mime", validation_fraction=0).fit(DATA.X, weak))
    assert {path.name for path in tmp_path.iterdir()} == {"a.st", f"a.best-{resumed.epochs}.st"}


def test_a_lost_file_of_best_weights_costs_only_that_epoch(apart, easy, tmp_path):
    weak = weak_for("an", easy.Y)
    next(small("an", checkpoint=tmp_path / "a").fit_epochs(easy.X, weak))
    (tmp_path / "a.best-1").unlink()
    with pytest.warns(UserWarning, match="best-1 is missing"):
        resumed = small("an", checkpoint=tmp_path / "a").fit(easy.X, weak)
    assert resumed.history_.equals(small("an").fit(easy.X, weak).history_)
    assert resumed.lost_epoch_ == 1


def test_a_large_checkpoint_is_written_less_often_and_warns_of_drive(
    easy, tmp_path, monkeypatch, capsys
):
    assert checkpoints.seconds_between_saves(5, 1e6) == 300
    assert checkpoints.seconds_between_saves(5, 2e9) == 1200
    monkeypatch.setattr(checkpoints, "LARGE_BYTES", 100)
    monkeypatch.setattr(checkpoints, "is_on_drive", lambda _: True)
    model = small("an", checkpoint=tmp_path / "a", epochs=3)
    epochs = model.fit_epochs(easy.X, weak_for("an", easy.Y))
    assert [(tmp_path / "a").exists() for _ in epochs] == [False, False, True]
    assert "Drive's bin" in capsys.readouterr().out


def test_safetensors_reads_every_kind_of_tensor_that_we_write(tmp_path):
    values = torch.arange(24.0).reshape(2, 3, 2, 2)
    tensors = {str(kind): values[0, :, 0].to(kind) for kind in (torch.bfloat16, torch.int8)}
    tensors |= {"channels last": values.to(memory_format=torch.channels_last), "whole": values}
    tensors |= {"scalar": torch.tensor(True), "empty": torch.zeros(0, 3), "é": values[1:, 1, 1, 1]}
    tensors |= {"strided": values.flatten()[::2], "repeated": torch.ones(1).expand(3)}
    tensor_files.write(tmp_path / "a", "model", {"format_version": 1}, tensors)
    back = safetensors.torch.load_file(tmp_path / "a")
    assert back.keys() == tensors.keys()
    for name, tensor in tensors.items():
        assert (back[name].dtype, back[name].tolist()) == (tensor.dtype, tensor.tolist()), name


def test_a_checkpoint_of_format_two_still_resumes(tmp_path):
    for path in SAMPLES.glob("checkpoint-v2*"):
        shutil.copy(path, tmp_path)
    model, X, weak = sample_fit(tmp_path / "checkpoint-v2.safetensors")
    epochs = model.fit_epochs(X, weak)
    assert (len(model.history_), model._state.best.epoch) == (1, 1)
    list(epochs)
    unbroken = sample_fit(None)[0].set_params(scale=False).fit(X, weak)
    assert np.allclose(model.decision_function(X), unbroken.decision_function(X), atol=0.02)
