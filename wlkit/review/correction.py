"""The mathematics of calibration: a slope and a shift for each label's logit."""

from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import expit, logit
from torch import Tensor

# The priors' standard deviations. A label's own terms stay near 0 unless the audit insists.
SHARED_SPREAD, OWN_SLOPE_SPREAD, OWN_SHIFT_SPREAD = 2.0, 0.25, 1.0


class Correction(NamedTuple):
    slopes: np.ndarray
    shifts: np.ndarray
    threshold: float  # the probability above which the answer is yes

    def of(self, logits: np.ndarray) -> np.ndarray:
        corrected = self.slopes * logits
        corrected += self.shifts  # in place, since the table may be large
        return corrected


def fit_correction(logits: np.ndarray, truth: np.ndarray) -> Correction:
    """Logistic regression from a model's logits to the truth (Platt scaling), with priors.

    A logit is its label's mean, plus the row's difference from that mean. Both are standardised,
    since some models' logits are far larger than others'. Then for label j

        corrected = exp(a + aⱼ) × difference + c × meanⱼ + b + bⱼ

    where a, b and c are shared. The slope is positive, so a label's rows keep their order.
    """
    means = logits.mean(axis=0)
    unit = float((logits - means).std())
    unit = unit if unit > 1e-6 else 1.0  # the model may ignore the features
    difference = torch.tensor((logits - means) / unit)
    mean = torch.tensor((means - means.mean()) / max(float(means.std()), unit))
    base_rate = float(logit((truth.sum() + 1) / (truth.size + 2)))
    target = torch.tensor(truth, dtype=torch.float64)

    shared = torch.zeros(3, dtype=torch.float64, requires_grad=True)
    own = torch.zeros(2, len(means), dtype=torch.float64, requires_grad=True)

    def line() -> tuple[Tensor, Tensor]:
        a, b, c = SHARED_SPREAD * shared
        a_own, b_own = OWN_SLOPE_SPREAD * own[0], OWN_SHIFT_SPREAD * own[1]
        return (a + a_own).clamp(max=10).exp(), c * mean + base_rate + b + b_own

    def objective() -> Any:
        slopes, shifts = line()
        corrected = slopes * difference + shifts
        loss = F.binary_cross_entropy_with_logits(corrected, target, reduction="sum")
        loss = loss + (shared.square().sum() + own.square().sum()) / 2
        shared.grad, own.grad = torch.autograd.grad(loss, [shared, own])
        return loss.item()

    torch.optim.LBFGS(
        [shared, own], max_iter=200, tolerance_change=1e-6, line_search_fn="strong_wolfe"
    ).step(objective)
    slopes, shifts = (part.detach().numpy() for part in line())
    slopes, shifts = slopes / unit, shifts - slopes / unit * means  # for the logits as they come
    return Correction(slopes, shifts, _matching_count(expit(slopes * logits + shifts), truth))


def _matching_count(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The threshold that gives these rows as many yeses as they have true labels, or nearest so."""
    values, counts = np.unique(probabilities, return_counts=True)
    edges = np.concatenate([[0], values, [1]])
    thresholds = (edges[:-1] + edges[1:]) / 2
    yeses = truth.size - np.concatenate([[0], counts.cumsum()])
    return float(thresholds[np.abs(yeses - truth.sum()).argmin()].clip(1e-9, 1 - 1e-9))
