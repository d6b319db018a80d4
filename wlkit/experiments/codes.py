"""Looking inside the bottleneck: a code of two dimensions, which can be drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from wlkit import labels, metrics
from wlkit.bottleneck import gaussian_kl
from wlkit.datasets import Dataset
from wlkit.experiments.methods import seeded
from wlkit.methods.mime import MIME


@dataclass(frozen=True)
class Codes:
    """What a trained bottleneck makes of the test rows."""

    beta: float
    truth: pd.DataFrame
    mean: np.ndarray  # (rows, labels, 2)
    std: np.ndarray
    weight: np.ndarray  # (labels, 2): the decoder
    bias: np.ndarray
    nats: float  # the KL of one label's whole code, averaged over rows and labels
    noisy_precision: float  # average precision from one drawn code for each row
    mean_precision: float  # and from the code's mean, as in prediction


def code_study(data: Dataset, beta: float, seed: int = 0) -> Codes:
    """Train a small MIME with a two-dimensional code and no promotion, from single positives."""
    train, test = data.split(0.2, random_state=seed)
    model = MIME(
        code_size=2,
        beta=beta,
        promotion_threshold=None,
        hidden=(128,),
        batch_size=64,
        lr=0.003,
        validation_fraction=0,
    )
    model = seeded(model, seed).fit(train.X, labels.single_positive(train.Y, random_state=seed))
    with torch.no_grad():
        x = torch.from_numpy(model.scaler_.transform(test.X))
        encoding = model.bottleneck_(model.network_(x))
    mean, std = encoding.mean.numpy(), encoding.std.numpy()
    weight, bias = (p.detach().numpy() for p in (model.bottleneck_.weight, model.bottleneck_.bias))
    drawn = np.random.default_rng(seed).normal(mean, std)
    return Codes(
        beta,
        test.Y,
        mean,
        std,
        weight,
        bias,
        nats=float(gaussian_kl(encoding.mean, encoding.std).sum(2).mean()),
        noisy_precision=metrics.average_precision(test.Y, (drawn * weight).sum(2) + bias),
        mean_precision=metrics.average_precision(test.Y, encoding.logits),
    )
