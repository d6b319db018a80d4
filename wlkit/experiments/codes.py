"""Looking inside the bottleneck: a code of two dimensions, which can be drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import special

from wlkit import labels, metrics, theory
from wlkit.bottleneck import gaussian_kl
from wlkit.datasets import Dataset
from wlkit.experiments.methods import seeded
from wlkit.methods.mime import MIME

ROWS = 500


@dataclass(frozen=True)
class Codes:
    """What a trained bottleneck makes of the test rows."""

    beta: float
    X: np.ndarray
    truth: pd.DataFrame
    mean: np.ndarray  # (rows, labels, 2)
    std: np.ndarray
    weight: np.ndarray  # (labels, 2): the decoder
    bias: np.ndarray
    nats: float  # the KL of one label's whole code, averaged over rows and labels
    mean_precision: float  # average precision from the code's mean, as in prediction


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
    return Codes(
        beta,
        np.asarray(test.X),
        test.Y,
        mean,
        std,
        weight,
        bias,
        nats=float(gaussian_kl(encoding.mean, encoding.std).sum(2).mean()),
        mean_precision=metrics.average_precision(test.Y, encoding.logits),
    )


def code_information(codes: Codes, label: int, draws: int = 2) -> dict[str, float]:
    """I(z; l) and its `lower` bound, and I(z; x) and its `upper` bound, for one label, in nats.

    The input is one of the first 500 test rows, each as likely as the others, and l is 1 if the
    label is that row's tag. So P(z) is a finite mixture, and only the mean over z is estimated.
    """
    mean, std = codes.mean[:ROWS, label], codes.std[:ROWS, label]
    is_the_tag = theory.choice_chances(codes.truth[:ROWS])[:, label]  # P(l = 1 | x)
    z = np.random.default_rng(0).normal(mean, std, (draws, *mean.shape)).reshape(-1, 2)

    log_clouds = -np.log(std).sum(axis=1)  # ln e(z | x) for each z and x, but for a constant
    for k in range(2):
        log_clouds = log_clouds - ((z[:, k, None] - mean[:, k]) / std[:, k]) ** 2 / 2
    x_given_z = special.softmax(log_clouds, axis=1)
    on = (x_given_z @ is_the_tag).clip(0, 1)  # P(l = 1 | z)

    label_entropy = theory.entropy([on.mean(), 1 - on.mean()])
    logits = z @ codes.weight[label] + codes.bias[label]
    cross_entropy = -on * special.log_expit(logits) - (1 - on) * special.log_expit(-logits)
    return {
        "about_label": label_entropy - np.mean(special.entr(on) + special.entr(1 - on)),
        "lower": label_entropy - cross_entropy.mean(),
        "about_input": np.log(len(mean)) - special.entr(x_given_z).sum(axis=1).mean(),
        "upper": float(gaussian_kl(torch.tensor(mean), torch.tensor(std)).sum(1).mean()),
    }
