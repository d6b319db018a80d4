"""What a GPU, Colab or Windows would do to a run, imitated on a CPU."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import small, weak_for
from photos import coloured, tiny
from torch import nn

import wlkit
from wlkit._util import devices, files, gpu_check, memory
from wlkit.datasets import ImageSet, downloads
from wlkit.encoders import feature_cache
from wlkit.experiments import gpus
from wlkit.experiments.papers import long_runs
from wlkit.methods import pard
from wlkit.training import checkpoints, tensor_files

DATA = coloured()


class Fragile(nn.Module):
    """In float16 it overflows on a white image, before its batch normalisation."""

    def __init__(self):
        super().__init__()
        self.convolution, self.norm = nn.Conv2d(3, 8, 4, 4), nn.BatchNorm2d(8)

    def forward(self, pixels):
        is_white = (pixels.amin((1, 2, 3), keepdim=True) == 1).float()
        return self.norm(self.convolution(pixels * (1 + 1e6 * is_white)) / (1 + 1e6 * is_white))


def with_white(rows):
    pixels = np.stack(list(DATA.X))
    pixels[rows] = 255
    return ImageSet(pixels)


def fragile(key, **changes):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        settings = {"network": Fragile(), "precision": "float16", "epochs": 2, "lr": 0.01}
    return tiny(key, **settings | changes)


@pytest.mark.parametrize("key", ["an", "mime", "lagc", "nmcb", "ll-cp"])
def test_one_overflow_costs_one_step(key):
    X, weak = with_white([5]), weak_for(key, DATA.Y)
    model = fragile(key, validation_fraction=0)
    epochs = model.fit_epochs(X, weak)
    scaler = model._state.grad_scaler = torch.amp.GradScaler("cpu", init_scale=64)
    list(epochs)
    assert scaler.get_scale() == 64 / 2**2  # it halves at each step that it skips: one an epoch
    assert all(tensor.isfinite().all() for tensor in model._tensors().values())
    assert np.isfinite(model.history_["loss"]).all()
    exact = fragile(key, validation_fraction=0, precision="float32").fit(X, weak)
    assert model.history_["loss"].tolist() == pytest.approx(exact.history_["loss"], rel=0.25)


def test_an_image_that_overflows_is_scored_in_float32():
    X = with_white([5, 6, 7])  # so some are held out, and scored after each epoch
    model = fragile("an", validation_fraction=0.5, batch_size=2).fit(X, weak_for("an", DATA.Y))
    scores = model.decision_function(X)
    exact = model.set_params(precision="float32").to("cpu").decision_function(X)
    assert scores == pytest.approx(exact, abs=0.02)


def test_when_most_steps_overflow_float32_is_advised_and_resumes(tmp_path):
    X, weak = with_white(slice(40)), weak_for("an", DATA.Y)
    model = fragile("an", checkpoint=tmp_path / "state", checkpoint_minutes=0)
    with pytest.raises(FloatingPointError, match=r'most of its steps.*precision="float32"'):
        model.fit(X, weak)
    assert len(model.set_params(precision="float32").fit(X, weak).history_) == 2


def test_a_checkpoint_whose_sums_an_overflow_spoiled_resumes(tmp_path):
    path, weak = tmp_path / "state", weak_for("an", DATA.Y)
    model = tiny("an", checkpoint=path, checkpoint_minutes=0, epochs=1)

    def stop(_, epochs_done):
        if epochs_done > 0.4:
            raise KeyboardInterrupt

    model.begin_step = stop
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA.X, weak)
    del model.begin_step
    header, tensors = tensor_files.read(path, "checkpoint", checkpoints.FORMAT_VERSION)
    tensor_files.write(path, "checkpoint", header, tensors | {"sums/an": torch.tensor(np.nan)})
    assert np.isfinite(model.fit(DATA.X, weak).history_["loss"]).all()


@pytest.mark.parametrize(
    ("name", "capability", "precision"),
    [
        ("NVIDIA GeForce GTX 1080", (6, 1), torch.float32),
        ("NVIDIA GeForce GTX 1650", (7, 5), torch.float32),
        ("Tesla V100", (7, 0), torch.float16),
        ("Tesla T4", (7, 5), torch.float16),
        ("NVIDIA A100", (8, 0), torch.bfloat16),
    ],
)
def test_half_precision_is_for_gpus_with_tensor_cores(name, capability, precision, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: name)
    assert devices.choose_precision("auto", torch.device("cuda")) == precision


@pytest.mark.parametrize(
    ("error", "capability", "remedy"),
    [
        ("no kernel image is available", (12, 0), "newest CUDA"),
        ("no kernel image is available", (6, 1), "oldest CUDA"),
        ("CUDA-capable device(s) is/are busy or unavailable", (8, 0), "Stop the programs"),
        ("out of memory", (8, 0), "Stop the programs"),
    ],
)
def test_a_gpu_that_fails_gets_the_right_remedy_and_is_tried_again(
    error, capability, remedy, monkeypatch
):
    def fail(*_):
        raise RuntimeError(f"CUDA error: {error}")

    monkeypatch.setattr(gpu_check, "_working", set())
    with monkeypatch.context() as broken:
        broken.setattr(torch, "conv2d", fail)
        broken.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        broken.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_86", "sm_90a"])
        assert remedy in gpu_check.gpu_problem("cpu").remedy
    assert gpu_check.gpu_problem("cpu") is None


@pytest.mark.slow
def test_named_gpus_are_checked_by_another_process(monkeypatch):
    monkeypatch.setattr(gpus, "check_device", lambda _: pytest.fail("this process used a GPU"))
    with pytest.raises(ValueError, match="cuda:99"):
        gpus.check_usable(["cuda:99"])


def test_features_that_are_not_finite_are_neither_stored_nor_read(tmp_path):
    def extraction():
        return feature_cache.Extraction(["a", "b"], 2, tmp_path, "net")

    broken = np.array([[1, 2], [np.nan, 3]], np.float32)
    with pytest.raises(ValueError, match="not finite"):
        extraction().finish(lambda rows: [torch.tensor(broken)], "image", False)
    assert not list(tmp_path.rglob("*.npz"))
    feature_cache.write(tmp_path / "net", ["a", "b"], broken)
    assert list(extraction().missing) == ["b"]


def test_features_may_have_a_folder_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("WLKIT_FEATURES", str(tmp_path))
    wlkit.extract_features(DATA.X[:2], "tiny-cnn", image_size=16)
    assert len(list(tmp_path.glob("tiny-cnn-*/*.npz"))) == 1


def test_pard_pools_on_the_cpu_for_apples_gpu():
    class OnMPS(torch.Tensor):
        is_mps = True

        def cpu(self):
            return self.as_subclass(torch.Tensor)

        def float(self):
            raise RuntimeError("input sizes must be divisible by output sizes")

    images = torch.rand(2, 3, 100, 100)
    assert torch.equal(pard._flat(images.as_subclass(OnMPS)), pard._flat(images))


def test_sequences_in_bfloat16_train_as_their_values_do():
    X, weak = torch.randn(48, 2, 3).bfloat16(), weak_for("an", DATA.Y)
    model = small("an", network=nn.Sequential(nn.Flatten(), nn.Linear(6, 3)))
    scores = model.fit(X, weak).decision_function(X)
    assert np.array_equal(scores, model.fit(X.float(), weak).decision_function(X.float()))


@pytest.mark.parametrize("use", ["checkpoint", "save", "reproduce", "compare", "keep", "features"])
def test_nothing_is_written_to_a_drive_that_is_not_mounted(use, easy, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "DRIVE", tmp_path / "drive")
    folder, weak = tmp_path / "drive" / "MyDrive" / "wlkit", weak_for("an", easy.Y)
    monkeypatch.setenv("WLKIT_KEEP", str(folder))
    archive = downloads.Source("https://example.invalid/a.tar", "md5:0", 9)
    write = {
        "checkpoint": lambda: small("an", checkpoint=folder / "state").fit(easy.X, weak),
        "save": lambda: small("an").fit(easy.X, weak).save(folder / "model"),
        "reproduce": lambda: wlkit.experiments.reproduce(
            "mime", methods="frequency", quick=True, jobs=1, out=folder
        ),
        "compare": lambda: wlkit.experiments.compare(["frequency"], easy, "present", out=folder),
        "keep": lambda: downloads.download([archive], tmp_path / "cache"),
        "features": lambda: wlkit.extract_features(DATA.X[:2], "tiny-cnn", cache=folder),
    }[use]
    with pytest.raises(ValueError, match="Mount Drive first"):
        write()
    assert not (tmp_path / "drive").exists()
    if use != "keep":
        monkeypatch.setattr(os.path, "ismount", lambda path: path == tmp_path / "drive")
        write()
        assert list(folder.iterdir())


def test_a_file_that_another_program_holds_does_not_stop_a_clean_up(easy, tmp_path, monkeypatch):
    def refuse(path, missing_ok=False):
        if path.exists():
            raise PermissionError(path)

    monkeypatch.setattr(Path, "unlink", refuse)
    monkeypatch.setattr(checkpoints, "APART_BYTES", 0)
    model = small("an", checkpoint=tmp_path / "key.safetensors", validation_fraction=0)
    assert len(model.fit(easy.X, weak_for("an", easy.Y)).history_) == 4
    long_runs.discard(tmp_path, "key")
    assert len(list(tmp_path.glob("key.best-*"))) == 4


def test_a_download_waits_for_a_scanner_to_let_go(tmp_path, monkeypatch):
    source, refusals, replace = (
        downloads.Source("https://example.invalid/a", "", 9),
        [1],
        os.replace,
    )

    def held_once(old, new):
        if refusals and refusals.pop():
            raise PermissionError(old)
        replace(old, new)

    monkeypatch.setattr(downloads, "_take_kept", lambda _, part: part.write_text("whole"))
    monkeypatch.setattr(os, "replace", held_once)
    downloads._download(source, tmp_path)
    assert (tmp_path / "a").read_text() == "whole" and not refusals


def test_peak_memory_is_known_without_its_line_in_proc(tmp_path, monkeypatch):
    usual = memory.peak_bytes()
    (tmp_path / "status").write_text("VmRSS: 5 kB\n")
    monkeypatch.setattr(memory, "STATUS", tmp_path / "status")
    assert 0.9 * usual < memory.peak_bytes() < 100 * usual
