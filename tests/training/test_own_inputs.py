"""Sequences, token ids and PyTorch data sets, for a network of the user's own."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, TensorDataset

import wlkit
from wlkit import datasets, experiments, labels, metrics

LEARNERS = [key for key, cls in wlkit.METHODS.items() if issubclass(cls, wlkit.Learner)]
RNG = np.random.default_rng(0)
Y = pd.DataFrame(np.eye(4, dtype=int)[RNG.integers(4, size=(400, 2))].max(axis=1))
WEAK = labels.single_positive(Y, random_state=0)

# A label is a spike somewhere in its channel, or its own token somewhere in the text.
WAVES = RNG.normal(0, 0.3, (400, 4, 20)).astype(np.float32)
WAVES[np.arange(400), :, RNG.integers(20, size=400)] += 3 * Y.to_numpy()
TOKENS = RNG.permuted(np.where(Y, np.arange(4), RNG.integers(4, 30, (400, 4))), axis=1)


def convolution():
    torch.manual_seed(0)
    layers = nn.Conv1d(4, 16, 3), nn.ReLU(), nn.AdaptiveMaxPool1d(1), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(16, 4))


def embedding():
    torch.manual_seed(0)
    return nn.Sequential(nn.EmbeddingBag(30, 16), nn.Linear(16, 4))


class Shifted(Dataset):
    def __init__(self):
        self.asked = np.zeros(len(WAVES), int)

    def __len__(self):
        return len(WAVES)

    def __getitem__(self, row):
        self.asked[row] += 1
        return torch.tensor(WAVES[row]).roll(int(torch.randint(20, ())), dims=1)


CASES = {
    "sequences": (convolution, lambda: WAVES),
    "token ids": (embedding, lambda: TOKENS),
    "augmented": (convolution, Shifted),
}


@pytest.mark.parametrize("case", CASES)
def test_it_learns_and_is_saved(case, tmp_path):
    network, X = (make() for make in CASES[case])
    train, test = datasets.Dataset(X, Y).split(random_state=0)
    weak = labels.single_positive(train.Y, random_state=0)
    model = wlkit.AN(network=network, lr=0.01, random_state=0).fit(train.X, weak)
    assert metrics.average_precision(test.Y, model.decision_function(test.X)) > 0.95

    model.save(path := tmp_path / "model.safetensors")
    plain = TOKENS if case == "token ids" else WAVES
    again = wlkit.load(path, network=CASES[case][0]())
    assert np.array_equal(again.decision_function(plain), model.decision_function(plain))


@pytest.mark.parametrize("given", [WAVES * 1000, TOKENS + 2**40, TOKENS.astype(np.uint8)])
@pytest.mark.parametrize("wrap", [np.asarray, torch.tensor, np.ndarray.tolist])
def test_the_network_gets_the_values_that_were_given(given, wrap):
    class Spy(nn.Linear):
        def forward(self, x):
            seen.append(x)
            return super().forward(x.flatten(1)[:, :1].float().tanh())

    seen = []
    wlkit.AN(network=Spy(1, 4), epochs=1, batch_size=200).fit(wrap(given), WEAK).predict(
        wrap(given[:9])
    )
    assert seen[-1].tolist() == given[:9].tolist()
    assert seen[-1].is_floating_point() == (given.dtype.kind == "f")


def test_each_item_is_asked_for_in_each_epoch_and_a_seed_repeats_the_fit(tmp_path):
    settings = {"network": convolution(), "epochs": 4, "validation_fraction": 0, "random_state": 0}
    whole = wlkit.AN(**settings).fit(items := Shifted(), WEAK)
    assert (items.asked[1:] == 4 + 1).all()  # and once more for the thresholds

    resumed = wlkit.AN(**settings, checkpoint=tmp_path / "checkpoint")
    next(epochs := resumed.fit_epochs(Shifted(), WEAK))
    epochs.close()
    resumed.fit(items := Shifted(), WEAK)
    assert (items.asked[1:] == 3 + 1).all()
    assert np.array_equal(resumed.decision_function(WAVES), whole.decision_function(WAVES))


@pytest.mark.parametrize("key", LEARNERS)
@pytest.mark.parametrize("case", ["sequences", "token ids"])
def test_every_gradient_method_takes_them_or_says_why_not(key, case):
    network, X = (make() for make in CASES[case])
    model = wlkit.METHODS[key](network=network, epochs=2, batch_size=200, cardinality=1.7)
    kind = "present" if 1 in model.learns_from else "absent"
    data = datasets.Dataset(X, Y)
    if key == "smile" or (case == "token ids" and key in ("nmcb", "lagc", "pard")):
        with pytest.raises(ValueError, match=r"done to token ids|Use version='confidence'"):
            experiments.compare({key: model}, data, kind, [0])
    else:
        assert experiments.compare({key: model}, data, kind, [0])["average_precision"][0] > 0.4


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (DataLoader(Shifted()), r"Pass its data set: loader\.dataset"),
        (TensorDataset(torch.tensor(WAVES), torch.tensor(Y.to_numpy())), "without its labels"),
        ([WAVES[i, :, : 10 + i % 2] for i in range(400)], "Pad or crop"),
        (np.where(np.arange(400)[:, None, None] == 7, np.nan, WAVES), "in example 7"),
        (WAVES.transpose(0, 2, 1), r"cannot take float32 rows of shape \(20, 4\)"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(X, message):
    with pytest.raises(ValueError, match=message):
        wlkit.AN(network=convolution()).fit(X, WEAK)


def test_without_a_network_a_data_set_or_a_loader_is_refused():
    with pytest.raises(ValueError, match="a module of your own"):
        wlkit.AN().fit(Shifted(), WEAK)
    with pytest.raises(ValueError, match=r"loader\.dataset"):
        wlkit.AN().fit(DataLoader(Shifted()), WEAK)
