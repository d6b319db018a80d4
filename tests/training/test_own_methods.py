"""A student's own method: whatever it keeps either works, or is refused by name."""

import inspect
import json
import shutil

import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch
from helpers import weak_for
from torch import nn

import wlkit


def method(setup, logits, **hooks):
    """AN, with this `setup(self, weak)` and with `logits(self, z)` applied to the network's."""
    members = {
        "setup": lambda self, X, weak: setup(self, weak),
        "logits": lambda self, x: logits(self, self.network_(x)),
        "loss": lambda self, b: {"an": wlkit.losses.assume_negative(self.logits(b.x), b.present)},
    }
    return type("Own", (wlkit.AN,), members | hooks)(epochs=2, batch_size=100, random_state=0)


def keeping(name, make, use):
    return method(
        lambda self, weak: setattr(self, name, make(weak)),
        lambda self, z: use(getattr(self, name), z),
    )


def fit(model, easy):
    return model.fit(easy.X, weak_for("an", easy.Y))


LAYERS = {
    "head": (lambda _: nn.Linear(5, 5), lambda head, z: head(z)),
    "_head": (lambda _: nn.Linear(5, 5), lambda head, z: head(z)),
    "heads_": (lambda _: [nn.Linear(5, 5)], lambda heads, z: heads[0](z)),
    "_heads": (lambda _: {"a": (nn.Linear(5, 5),)}, lambda heads, z: heads["a"][0](z)),
    "_bias": (lambda _: nn.Parameter(torch.zeros(5)), torch.add),
    "bias": (lambda _: torch.zeros(5, requires_grad=True), torch.add),
    "prior": (lambda _: torch.zeros(5), torch.add),
    "_prior": (lambda _: np.zeros(5), lambda prior, z: z + torch.tensor(prior)),
    "priors": (lambda _: (torch.zeros(5),), lambda priors, z: z + priors[0]),
}


@pytest.mark.parametrize("name", LAYERS)
def test_what_would_not_be_trained_or_saved_is_refused(name, easy):
    with pytest.raises(
        TypeError, match=rf"self\.{name} would be neither trained nor saved.*ends in _"
    ):
        fit(keeping(name, *LAYERS[name]), easy)


def test_so_are_weights_made_after_setup(easy):
    def lazily(self, z):
        if not self.network_.training:
            return z
        if not hasattr(self, "head_"):
            self.head_ = nn.Linear(5, 5)
        return self.head_(z)

    with pytest.raises(TypeError, match=r"self\.head_ would never be trained. Make it in setup"):
        fit(method(lambda *_: None, lazily), easy)


def test_so_is_the_setting_in_place_of_its_trained_copy(easy):
    class Careless(wlkit.AN):
        def loss(self, batch):
            return {"an": wlkit.losses.assume_negative(self.network(batch.x), batch.present)}

    with pytest.raises(TypeError, match=r"Use self\.network_"):
        fit(Careless(network=nn.Linear(8, 5), epochs=1), easy)


def test_a_given_networks_old_gradients_are_no_fault_and_saving_leaves_them(easy, tmp_path):
    network = nn.Linear(8, 5)
    network(torch.ones(1, 8)).sum().backward()
    model = fit(method(lambda *_: None, lambda _, z: z).set_params(network=network), easy)
    network(torch.ones(1, 8)).sum().backward()
    model.save(tmp_path / "model.safetensors")
    assert network.bias.grad.tolist() == [1] * 5


def test_the_remedy_trains_the_layer(easy):
    model = keeping("head_", *LAYERS["head"])
    epochs = model.fit_epochs(easy.X, weak_for("an", easy.Y))
    before = model.head_.weight.detach().clone()
    list(epochs)
    assert not torch.equal(model.head_.weight, before)


def shares(weak):
    return (weak == 1).mean(0, dtype=np.float32) * 9


KEPT = {
    "a tensor": ("prior_", lambda weak: torch.tensor(shares(weak)), torch.add),
    "an array": ("prior_", shares, lambda prior, z: z + torch.tensor(prior)),
    "a NumPy number": ("rate_", lambda weak: shares(weak)[0], lambda rate, z: z + float(rate)),
    "a module with no weights": ("squash", lambda _: nn.Tanh(), lambda squash, z: squash(z)),
    "a number": ("rate", lambda weak: float(shares(weak)[0]), lambda rate, z: z + rate),
    "a list": ("prior", lambda w: shares(w).tolist(), lambda prior, z: z + torch.tensor(prior)),
    "a fixed teacher": ("teacher_", lambda _: nn.Linear(5, 5), lambda t, z: z + t(z).detach()),
    "a function": ("squash", lambda _: torch.tanh, lambda squash, z: squash(z)),
}


@pytest.mark.parametrize("kind", KEPT)
def test_what_setup_makes_comes_back_from_the_file(kind, easy, tmp_path):
    model = fit(keeping(*KEPT[kind]), easy)
    model.save(tmp_path / "model")
    wlkit.load(tmp_path / "model").save(tmp_path / "again")
    for name in ("model", "again"):
        scores = wlkit.load(tmp_path / name).decision_function(easy.X)
        assert np.array_equal(scores, model.decision_function(easy.X))


@pytest.mark.parametrize("holder", [lambda x: (x,), lambda x: {0: x}, lambda x: lambda: x])
def test_what_a_file_cannot_hold_is_refused_and_nothing_is_written(holder, easy, tmp_path):
    model = keeping("rates", lambda weak: holder(float(shares(weak)[0])), lambda _, z: z)
    with pytest.raises(ValueError, match=r"self\.rates holds a .* Keep it as a tensor"):
        fit(model, easy).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["prior", "prior_"])
def test_an_older_file_with_a_tensor_under_another_name_opens(name, easy, tmp_path):
    """Version 3 kept `self.prior` as other/prior, and version 2 did not keep it."""
    model = fit(keeping(*KEPT["a tensor"]), easy)
    model.save(path := tmp_path / "model")
    with safetensors.safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["wlkit"])
    tensors = safetensors.torch.load(path.read_bytes())
    tensors["other/prior"] = tensors.pop("prior_")
    safetensors.torch.save_file(tensors, tmp_path / "v3", {"wlkit": json.dumps(header)})
    del header["others"], tensors["other/prior"]
    safetensors.torch.save_file(tensors, tmp_path / "v2", {"wlkit": json.dumps(header)})

    keeping(name, *KEPT["a tensor"][1:])  # the class as it was, or as it is after the upgrade
    scores = wlkit.load(tmp_path / "v3").decision_function(easy.X)
    assert np.array_equal(scores, model.decision_function(easy.X))
    if name == "prior":
        with pytest.warns(UserWarning, match="does not hold 'prior'"):
            wlkit.load(tmp_path / "v2")


def test_an_array_and_a_number_that_change_in_training_resume_from_a_checkpoint(easy, tmp_path):
    def drift(self):
        self.offset_, self.calls = self.offset_ + 0.5, self.calls + 1

    def make(**settings):
        def setup(self, weak):
            self.offset_, self.calls = np.zeros(5, np.float32), 0

        model = method(setup, lambda self, z: z + torch.tensor(self.offset_), end_epoch=drift)
        return model.set_params(**settings)

    next(make(checkpoint=tmp_path / "state").fit_epochs(easy.X, weak_for("an", easy.Y)))
    resumed = fit(make(checkpoint=shutil.copy(tmp_path / "state", tmp_path / "copy")), easy)
    assert resumed.calls == 2 and resumed.history_.equals(fit(make(), easy).history_)


def test_a_setting_whose_name_ends_in_an_underscore_stays_a_setting(easy, tmp_path):
    class Weighted(wlkit.AN):
        lambda_: float = 1.0

    fit(Weighted(lambda_=0.25, epochs=1), easy).save(tmp_path / "model")
    assert wlkit.load(tmp_path / "model").get_params()["lambda_"] == 0.25


def test_a_second_fit_keeps_nothing_of_the_first(easy):
    def remember(self, weak):
        self.seen_before, self.mark = hasattr(self, "mark"), 1

    model = method(remember, lambda self, z: z)
    assert not fit(fit(model, easy), easy).seen_before


def test_the_hooks_are_called_in_the_documented_order(easy):
    calls = []

    def noting(name):
        def hook(self, *arguments):
            calls.append(name)
            return getattr(wlkit.AN, name)(self, *arguments)

        return hook

    order = ["check_settings", "check_labels", "make_network", "setup", "logits"]
    order += ["make_optimizer", "begin_step", "loss", "end_epoch", "logits", "stage_starts"]
    order += ["begin_step", "loss", "end_epoch", "logits", "logits"]
    order += ["logits", "decide", "default_rule"]
    spy = type("Spy", (wlkit.AN,), {name: noting(name) for name in order})
    fit(spy(epochs=2, batch_size=600), easy).predict(easy.X)
    assert calls == order


def test_a_methods_own_settings_come_first_in_its_signature():
    class Mine(wlkit.NMCB):
        epochs: int = 3
        gamma: float = 2.0

    assert list(inspect.signature(Mine).parameters)[:3] == ["gamma", "alpha", "beta"]
    assert next(iter(inspect.signature(wlkit.MIME).parameters)) == "code_size"
    assert Mine(gamma=1).get_params()["gamma"] == 1
