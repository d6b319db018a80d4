"""A linear model fitted to the likelihood of the weak labels, by L-BFGS.

The gradient is written out, for speed. The tests compare it with autograd's.
"""

import itertools
import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from wlkit.methods.likelihood import COUNT_WEIGHT, prior_logit

TINY = 1e-12
# The bias has a prior too. Under a strong penalty the weights are near 0, and a free bias would
# then rank the labels by the noise in their counts.
BIAS_STD = 0.25  # as a share of the weights' spread
CHUNK_CELLS = 2**22  # the most logits that are held at once
FEWEST_CALLS = 8  # of the objective, however late it is


@dataclass(frozen=True)
class AnnotatorLikelihood:
    """How the tags were given; see `losses.chosen_labels` and `losses.noticed_labels`."""

    cardinality: float
    rate: float | None = None  # the probability of noticing a present label; None if one is chosen

    def loss(self, logits: Tensor, weak: Tensor) -> tuple[float, Tensor]:
        """Minus the log-likelihood, summed over the rows, and its gradient."""
        p, q = logits.sigmoid(), (-logits).sigmoid()
        total, gradient = 0.0, torch.zeros_like(logits)
        for kind, w, rest in ((1, p, q), (-1, q, p)):
            rows, labels = (weak == kind).nonzero(as_tuple=True)
            if not len(rows):
                continue
            tags = torch.bincount(rows, minlength=len(weak))[:, None]
            total -= float(torch.nn.functional.logsigmoid(kind * logits[rows, labels]).sum())
            if kind == 1 and self.rate is not None:
                silent = (tags > 0) * self.rate * w
                silent[rows, labels] = 0
                total -= float((-silent).log1p().sum()) + len(rows) * math.log(self.rate)
                gradient += silent / (1 - silent) * rest
            else:
                mass = w.sum(1, keepdim=True) + TINY
                total += float((tags * mass.log()).sum())
                gradient.addcmul_(w * rest, kind * tags / mass)
            gradient[rows, labels] -= kind * rest[rows, labels]
        return total, gradient


def logits_of(X: Any, weights: Tensor) -> Tensor:
    """`X` is an array or a sparse matrix. The last row of `weights` is the bias."""
    if sparse.issparse(X):
        return torch.from_numpy(X @ weights[:-1].numpy()).add_(weights[-1])
    product = weights[:-1].T.contiguous() @ torch.from_numpy(X).T  # far quicker with labels first
    return product.T.contiguous().add_(weights[-1])


def prior_mean(n_features: int, n_labels: int, cardinality: float) -> Tensor:
    weights = torch.zeros(n_features + 1, n_labels)
    weights[-1] = prior_logit(n_labels, cardinality)
    return weights


def fit_linear(
    X: Any,
    weak: np.ndarray,
    annotator: AnnotatorLikelihood,
    prior_std: float,
    start: Tensor | None = None,
    deadline: float = math.inf,
    given: Tensor | None = None,
) -> Tensor:
    """The most probable weights, if each was drawn from a normal of standard deviation `spread`.

    `given` holds logits that are fixed beforehand, to which the model's are added.
    """
    (n, d), n_labels = X.shape, weak.shape[1]
    centre = prior_mean(d, n_labels, annotator.cardinality)
    precision = torch.tensor([prior_std**-2] * d + [(BIAS_STD * prior_std) ** -2])[:, None]
    size = max(1, CHUNK_CELLS // n_labels)
    chunks = [
        (X if n <= size else X[i : i + size], torch.from_numpy(weak[i : i + size]), i)
        for i in range(0, n, size)
    ]
    # A diagonal preconditioner: L-BFGS works on weights that are scaled by the square root of
    # their estimated curvature, and so needs far fewer steps.
    share = annotator.cardinality / n_labels
    information = np.mean(weak == 1) + np.mean(weak == -1) * share**2  # in one entry of `weak`
    squares = X.power(2).sum(axis=0) if sparse.issparse(X) else np.einsum("ij,ij->j", X, X)
    curvature = (
        torch.tensor([*np.ravel(squares), n], dtype=torch.float32)[:, None] * information / 2
    )
    unit = (curvature + precision).rsqrt()
    scaled = ((centre if start is None else start) - centre) / unit

    calls = itertools.count()

    def objective() -> Any:
        offset = scaled * unit
        weights, gradient = centre + offset, precision * offset  # the prior's share comes first
        count_gradient = torch.zeros_like(centre)
        value, count = float((gradient * offset).sum()) / 2, 0.0
        for x, known, first in chunks:
            logits = logits_of(x, weights)
            if given is not None:
                logits += given[first : first + size]
            loss, slope = annotator.loss(logits, known)
            p = logits.sigmoid_()
            value, count = value + loss, count + float(p.sum()) / n
            if len(chunks) == 1:  # the count is known already, which saves a product
                slope.addcmul_(p, 1 - p, value=2 * COUNT_WEIGHT * (count - annotator.cardinality))
            else:
                count_gradient += _back(x, p * (1 - p))
            gradient += _back(x, slope)
        excess = count - annotator.cardinality
        scaled.grad = (gradient + 2 * COUNT_WEIGHT * excess * count_gradient) * unit
        if next(calls) >= FEWEST_CALLS and time.monotonic() > deadline:
            scaled.grad.zero_()  # which stops the optimiser where it is
        return value + n * COUNT_WEIGHT * excess**2

    torch.optim.LBFGS(
        [scaled],
        max_iter=100,
        tolerance_change=0.002,
        history_size=8,
        line_search_fn="strong_wolfe",
    ).step(objective)
    return centre + scaled * unit


def _back(X: Any, slope: Tensor) -> Tensor:
    """The gradient of the weights, from that of the logits."""
    if sparse.issparse(X):
        product = torch.from_numpy(X.T @ slope.numpy())
    else:
        product = (slope.T @ torch.from_numpy(X)).T
    return torch.cat([product, slope.sum(0, keepdim=True)])
