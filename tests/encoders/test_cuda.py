"""What only a real GPU can show. `python benchmarks/gpu_report.py` runs these."""

import numpy as np
import pytest
import torch
from helpers import GRADIENT, weak_for
from photos import body, coloured, tiny

import wlkit
from wlkit._util import gpu_check
from wlkit.experiments import reproduce
from wlkit.training import loop
from wlkit.training.inputs import batches, grouped

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DATA = coloured()


def test_a_kernel_runs_on_every_card():
    assert gpu_check.why_no_gpu() is None
    assert [remedy for *_, remedy in gpu_check.findings()] == [""] * torch.cuda.device_count()


@pytest.mark.parametrize("precision", ["auto", "float16"])
@pytest.mark.parametrize("key", GRADIENT)
def test_on_cuda_every_method_trains_resumes_and_loads_on_the_cpu(key, precision, tmp_path):
    settings = {"attention": True, "precision": precision, "checkpoint": tmp_path / "state"}
    weak = weak_for(key, DATA.Y)
    next(tiny(key, **settings).fit_epochs(DATA.X, weak))
    model = tiny(key, **settings).fit(DATA.X, weak)
    assert {tensor.device.type for tensor in model._tensors().values()} == {"cuda"}
    model.save(tmp_path / "model")
    loaded = wlkit.load(tmp_path / "model", network=body()).set_params(precision="auto").to("cpu")
    assert np.allclose(loaded.decision_function(DATA.X), model.decision_function(DATA.X), atol=0.2)


def test_on_cuda_features_are_those_of_the_cpu():
    settings = {"pretrained": False, "image_size": 64, "cache": False}
    there, here = (
        wlkit.extract_features(DATA.X, "resnet18", device=d, **settings) for d in ("cuda", "cpu")
    )
    assert np.allclose(there, here, rtol=0.02, atol=0.02)


def test_on_cuda_embeddings_are_those_of_the_cpu(tmp_path):
    pytest.importorskip("sentence_transformers")
    from texts import tiny_encoder

    texts, encoder = ["my parcel is late", "refund"], tiny_encoder(tmp_path)
    there, here = (
        wlkit.extract_features(texts, encoder, device=d, cache=False) for d in ("cuda", "cpu")
    )
    assert np.allclose(there, here, atol=0.01)


@pytest.mark.parametrize("key", GRADIENT)
def test_no_step_waits_for_the_card(key):
    model = tiny(key, attention=True, precision="float32")
    model.fit_epochs(DATA.X, weak_for(key, DATA.Y))
    model.epoch_, model.micro_batch = model.epochs, 4
    model._set_training(True)
    try:
        for batch in batches(model, grouped(np.arange(24), 8)):
            loop.step(model, batch)
            torch.cuda.set_sync_debug_mode("error")  # from the second step on
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert np.isfinite(list(model._state.means.result().values())).all()


def test_a_rehearsal_on_the_last_card_reports_its_memory():
    gpu = f"cuda:{torch.cuda.device_count() - 1}"
    results = reproduce(
        "mime", methods="an", rehearse=True, device=gpu, settings={"image_size": 64}
    )
    (cost,) = results.attrs["rehearsal"]
    assert cost["device"] == torch.cuda.get_device_name(gpu) and cost["card_bytes"] > 3e8
