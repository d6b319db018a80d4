"""Stored work is used again only if it is known to be the same work."""

import threading
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from helpers import weak_for
from torch import nn
from torch.utils.data import Dataset, TensorDataset

import wlkit
from wlkit._util.fingerprints import fingerprint
from wlkit.experiments import compare


class Net(nn.Linear):
    def __init__(self, p=0.0, activation=torch.relu):
        torch.manual_seed(0)
        super().__init__(8, 5)
        self.p, self.activation = p, activation

    def forward(self, x):
        return super().forward(self.activation(F.dropout(x, self.p, self.training)))


@dataclass
class Config:
    weight: float


def reading(config):
    class Mine(wlkit.AN):
        def loss(self, batch):
            return {"an": config.weight * super().loss(batch)["an"]}

    return Mine


def augmented(rows, is_noisy):
    class Plain(Dataset):
        def __len__(self):
            return len(rows)

        if is_noisy:

            def __getitem__(self, row):
                return rows[row] + torch.randn(8)
        else:

            def __getitem__(self, row):
                return rows[row]

    return Plain()


def attending(heads):
    torch.manual_seed(0)
    return nn.TransformerEncoderLayer(8, heads, 8)


PAIRS = {
    "an attribute": lambda other: Net(0.9 * other),
    "an activation": lambda other: Net(activation=torch.tanh if other else torch.relu),
    "a lambda": lambda other: Net(activation=(lambda x: x + 1) if other else (lambda x: x + 2)),
    "a partial": lambda other: partial(F.smooth_l1_loss, beta=1 + other),
    "smoothing": lambda other: nn.CrossEntropyLoss(label_smoothing=0.1 * other),
    "a reduction": lambda other: nn.BCEWithLogitsLoss(reduction="sum" if other else "mean"),
    "heads": lambda other: attending(2 + 2 * other),
    "frozen weights": lambda other: Net().requires_grad_(not other),
    "a dataclass": lambda other: reading(Config(1 + other)),
    "a namespace": lambda other: reading(SimpleNamespace(weight=1 + other)),
    "a series": lambda other: reading(pd.Series({"weight": 1 + other})),
    "a bound method": lambda other: np.random.default_rng(int(other)).normal,
    "an augmentation": lambda other: augmented(torch.ones(3, 8), other),
    "one value": lambda other: TensorDataset(torch.eye(2000).bfloat16().fill_diagonal_(1 + other)),
}


@pytest.mark.parametrize("make", PAIRS.values(), ids=PAIRS)
def test_what_differs_has_another_fingerprint_and_what_does_not_has_the_same(make):
    assert fingerprint(make(False)) == fingerprint(make(False)) != fingerprint(make(True))


def test_what_cannot_be_compared_is_never_the_same():
    method = reading(SimpleNamespace(weight=1, lock=threading.Lock()))
    assert fingerprint(method) != fingerprint(method)


def test_two_methods_never_share_a_result_and_the_folders_share_is_said(easy, tmp_path, capsys):
    models = {p: wlkit.AN(network=Net(p), epochs=2, lr=0.05) for p in (0.0, 0.9)}
    fresh = compare(models, easy, "present", [0])
    assert fresh["average_precision"].nunique() == 2
    for said in ("", "2 of 2 runs are read from"):
        assert compare(models, easy, "present", [0], out=tmp_path).equals(fresh)
        assert capsys.readouterr().out.partition(f" {tmp_path}")[0] == said


@pytest.mark.parametrize("edit", ["loss", "network", "data"])
def test_a_checkpoint_of_other_code_or_data_is_refused(edit, easy, tmp_path):
    def fit(edit=None):
        method = reading(Config(2 if edit == "loss" else 1))
        network = Net(activation=torch.tanh if edit == "network" else torch.relu)
        network.weight.data += np.random.default_rng().normal()  # as if built without a seed
        rows = augmented(torch.tensor(easy.X) + (edit == "data"), False)
        model = method(network=network, epochs=1, batch_size=200, checkpoint=tmp_path / "state")
        return model.fit(rows, weak_for("an", easy.Y)).decision_function(easy.X)

    assert np.array_equal(fit(), fit())
    with pytest.raises(ValueError, match=r"differs in '(code|the Dataset)'"):
        fit(edit)


def test_a_fit_that_diverges_is_named_and_the_others_go_on(easy):
    models = {"wild": wlkit.AN(optimizer="sgd", lr=1e12, epochs=2), "tame": wlkit.AN(epochs=1)}
    with pytest.warns(UserWarning, match="1 of 2 fits diverged.*wild on data, seed 3"):
        assert compare(models, easy, "present", [3])["method"].tolist() == ["tame"]


@pytest.mark.parametrize("noise", [torch.randn, lambda n: torch.randn(n) * np.random.rand()])  # noqa: NPY002
def test_every_method_is_tested_on_the_same_augmented_rows(noise, easy):
    class Noisy(Dataset):
        def __len__(self):
            return len(easy.X)

        def __getitem__(self, row):
            return torch.tensor(easy.X[row]).float() + noise(8)

    still = wlkit.AN(network=Net(), epochs=1, lr=1e-30)
    data = wlkit.datasets.Dataset(Noisy(), easy.Y)
    table = compare({"a": still, "b": still}, data, "present", [0])
    assert table["average_precision"].nunique() == 1
