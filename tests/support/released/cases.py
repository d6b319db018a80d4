"""Synthetic data and small models. They use only public names that the releases had."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

import wlkit

SAMPLES = Path(__file__).parents[2] / "samples"
KEYS = [
    *("nmcb", "gdf", "mae", "l-uw", "ccmn", "lift", "fpml", "pard", "mime", "an", "an-ls", "wan"),
    *("epr", "role", "em", "em-apl", "smile", "lagc", "likelihood", "auto", "frequency"),
    "supervised",
]
CASES = [*KEYS, "nmcb-mlp", "students", "mime-pixels", "lagc-pixels", "nmcb-pixels"]
CASES += ["ll-r", "ll-ct", "ll-cp", "gr", "comrank", "auto-texts"]
RESUMED = ["mime", "nmcb", "role", "lagc", "students", "mime-pixels"]
REPRODUCTION = {"methods": ["gdf", "frequency"], "quick": True, "trials": 2, "jobs": 1}
EXTRACTION = {"backbone": "resnet18", "image_size": 32}

_rng = np.random.default_rng(0)
Y = pd.DataFrame(0, range(40), ["cat", "dog", "owl"])
for _row in Y.index:
    Y.iloc[_row, _rng.choice(3, 2, p=[0.55, 0.3, 0.15])] = 1
TABLE = pd.DataFrame(np.c_[2 * Y, np.zeros(40)] + _rng.normal(0, 0.4, (40, 4))).add_prefix("x")
TEXTS = pd.DataFrame(  # the words after the 256th token were not read
    {
        "text": [
            f"{row.idxmax()} {'and so on ' * 90} {' '.join(Y.columns)}" for _, row in Y.iterrows()
        ]
    }
)
PHOTOS = wlkit.datasets.ImageSet(
    (_rng.integers(0, 90, (40, 8, 8, 3)) + 150 * Y.to_numpy()[:, None, None]).astype(np.uint8)
)


class Students(wlkit.MIME):
    """A method of one's own, with every kind of attribute and hook that the docs offered."""

    tilt: float = 0.5

    def setup(self, X, weak):
        super().setup(X, weak)
        self.head_ = nn.Linear(X[np.arange(2)].shape[1], weak.shape[1])
        self.prior_ = torch.tensor(weak.mean(axis=0), dtype=torch.float32)
        self.tags_, self.epochs_seen_ = weak.sum(axis=0), torch.zeros(1)
        self.squash = torch.tanh

    def logits(self, x):
        return super().logits(x) + self.tilt * self.squash(self.head_(x)) + self.prior_

    def loss(self, batch):
        own = wlkit.losses.assume_negative(self.logits(batch.x), batch.present)
        return super().loss(batch) | {"own": own}

    def end_epoch(self):
        self.epochs_seen_ += 1
        return super().end_epoch()


def body():
    network = nn.Sequential(nn.Conv2d(3, 4, 4, 4), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout(0.1))
    for weight in network[0].parameters():
        weight.data = torch.linspace(-0.3, 0.4, weight.numel()).reshape(weight.shape)
    return network


def case(name):
    """An unfitted model, its examples and its weak labels."""
    key = name.removesuffix("-pixels").removesuffix("-mlp").removesuffix("-texts")
    model = Students() if key == "students" else wlkit.METHODS[key]()
    wanted = {"epochs": 4, "batch_size": 8, "lr": 0.02, "random_state": 0, "progress": False}
    wanted |= {"code_size": 2, "promotion_threshold": 0.5, "queue_size": 4, "helper_hidden": (4,)}
    wanted |= {"cardinality": 1.5, "validation_fraction": 0.25}
    if name == "nmcb-mlp" or getattr(model, "network", "") == "mlp":
        wanted |= {"network": "mlp", "hidden": (5,)}
    if name.endswith("-pixels"):
        wanted |= {"network": body(), "image_size": 8, "attention": key != "nmcb", "micro_batch": 4}
    if name.endswith("-texts"):
        wanted |= {"backbone": "sentence-transformers/all-MiniLM-L6-v2"}
    model.set_params(**{k: v for k, v in wanted.items() if k in model.get_params()})
    if key == "supervised":
        weak = wlkit.labels.full(Y)
    elif model.learns_from == (wlkit.labels.ABSENT,):
        weak = wlkit.labels.complementary(Y, random_state=0)
    else:
        weak = wlkit.labels.single_positive(Y, random_state=0)
    return model, {"pixels": PHOTOS, "texts": TEXTS}.get(name.rpartition("-")[2], TABLE), weak


def load(path, name):
    return wlkit.load(path, network=body() if name.endswith("-pixels") else None)


def outcome(model, X):
    """What a user would see of a fitted model."""
    return {
        "scores": model.decision_function(X[:6]).astype(float).round(6).tolist(),
        "epoch": getattr(model, "epoch_", None),
        "history": model.history_.select_dtypes("number").tail(4).round(6).to_dict("list"),
    }


def watched(model, stop_at=None):
    """Note how far the fit has got before each step, and stop it there if asked."""
    steps, begin_step = [], model.begin_step

    def watch(optimizer, epochs_done):
        if stop_at is not None and epochs_done >= stop_at:
            raise InterruptedError
        steps.append(epochs_done)
        begin_step(optimizer, epochs_done)

    model.begin_step = watch
    return steps
