"""Checks that test_stand_in_gpu.py runs in a process of their own."""

import numpy as np
import pytest
import stand_in_gpu
import torch
from helpers import GRADIENT, small, weak_for
from photos import body, coloured, tiny
from stand_in_gpu import NAME, waits
from torch import nn

import wlkit
from wlkit.training import inputs

DATA = coloured(24)
TABLE = np.stack(list(DATA.X)).mean((1, 2)) / 255


@pytest.fixture(scope="module", autouse=True)
def device():
    with stand_in_gpu.switched_on():
        yield


def waits_in_steps(model, X, weak):
    """From the start of one step to the start of the next, so the making of a batch counts too.

    The very first step is left out, since the loop reads its loss.
    """
    found, begin_step, last = [], model.begin_step, [0.0]

    def note(optimizer, epochs_done):
        if int(epochs_done) == int(last[0]) and last[0] > 0:
            found.extend(waits)
        waits.clear()
        last[0] = epochs_done
        begin_step(optimizer, epochs_done)

    model.begin_step = note
    model.fit(X, weak)
    del model.begin_step
    return found


def test_the_stand_in_catches_a_tensor_on_the_wrong_device():
    class Careless(wlkit.AN):
        def loss(self, batch):
            return {"an": (self.network_(batch.x) * torch.ones(3)).sum()}

    with pytest.raises(RuntimeError, match="same device"):
        Careless(device=NAME).fit(TABLE, weak_for("an", DATA.Y))


@pytest.mark.parametrize(
    "slip",
    [
        lambda x: x.sum().item(),
        lambda x: x.tolist(),
        lambda x: x[x > 0],
        lambda x: x.nonzero(),
        lambda x: x[torch.arange(2)],
        lambda x: torch.ones(2).to(x.device),
        lambda x: torch.tensor([1.0, 2.0], device=x.device),
    ],
)
def test_the_stand_in_catches_a_wait(slip):
    class Impatient(wlkit.AN):
        def loss(self, batch):
            slip(batch.x)
            return super().loss(batch)

    model = Impatient(device=NAME, epochs=1, batch_size=4, progress=False)
    assert waits_in_steps(model, TABLE, weak_for("an", DATA.Y))


@pytest.mark.parametrize("key", GRADIENT)
def test_no_step_on_images_waits(key):
    model = tiny(key, attention=True, epochs=2, micro_batch=4, device=NAME)
    assert waits_in_steps(model, DATA.X, weak_for(key, DATA.Y)) == []
    assert {tensor.device.type for tensor in model._tensors().values()} == {NAME}


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("key", GRADIENT)
def test_it_resumes_saves_and_loads_with_the_scores_of_the_cpu(key, images, tmp_path):
    X, weak = DATA.X if images else TABLE, weak_for(key, DATA.Y)
    make = tiny if images else small
    settings = {"epochs": 2, "batch_size": 12}
    on_device = settings | {"device": NAME, "checkpoint": tmp_path / "state"}
    next(make(key, **on_device).fit_epochs(X, weak))
    model = make(key, **on_device).fit(X, weak)
    model.save(tmp_path / "model")
    loaded = wlkit.load(tmp_path / "model", network=body() if images else None)
    wanted = make(key, **settings).fit(X, weak).decision_function(X)
    assert loaded.decision_function(X) == pytest.approx(wanted, abs=1e-3)
    assert loaded.to(NAME).decision_function(X) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("attention", [False, True])
def test_a_model_on_the_device_gives_maps_and_is_exported(attention):
    model = tiny("mime", attention=attention, epochs=2, device=NAME)
    model.fit(DATA.X, weak_for("mime", DATA.Y))
    assert model.attention_maps(DATA.X).sum((2, 3)) == pytest.approx(1, abs=1e-5)
    pixels = torch.tensor(np.stack(list(DATA.X))).permute(0, 3, 1, 2) / 255
    exported = model.to_torch()(pixels).detach().numpy()
    assert exported == pytest.approx(model.decision_function(DATA.X), abs=1e-4)


def test_undoing_an_overflow_makes_no_wait():
    model = tiny("lagc", epochs=2, device=NAME)
    epochs = model.fit_epochs(DATA.X, weak_for("lagc", DATA.Y))
    scaler = torch.amp.GradScaler(enabled=False)
    scaler.is_enabled = lambda: True  # wlkit's own handling of float16, without PyTorch's
    model._state.grad_scaler, model.fit = scaler, lambda *_: list(epochs)
    assert waits_in_steps(model, None, None) == []


def test_auto_trains_a_network_where_it_is_and_sequences_on_a_gpu(monkeypatch):
    weak, sequences = weak_for("an", DATA.Y), TABLE[:, :, None]

    def device_for(X, network):
        return small("an", network=network, epochs=1).fit(X, weak)._state.device.type

    def network():
        return nn.Sequential(nn.Flatten(), nn.Linear(3, 3))

    assert device_for(TABLE, network().to(NAME)) == NAME
    assert device_for(sequences, network().to(NAME)) == NAME
    monkeypatch.setattr(inputs, "best_device", lambda: NAME)
    assert (device_for(TABLE, network()), device_for(sequences, network())) == ("cpu", NAME)
