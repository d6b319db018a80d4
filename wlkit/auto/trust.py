"""How far to trust the labels' names, judged by the weak labels.

The names' own model is logit = a_j·z + b_j, where z is a row's standardised cosine to label j's
name. Each slope a_j is drawn towards one that all the labels share.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from wlkit.auto.linear import Annotator
from wlkit.auto.search import are_few, held_rows
from wlkit.methods.likelihood import COUNT_WEIGHT, prior_logit

# The priors' standard deviations. The shared slope's mean is 1, and the others' is 0.
SHARED_SPREAD, OWN_SPREAD = 1.0, 0.3
LEVEL_SPREAD, BIAS_SPREAD = 3.0, 2.0  # of the bias that the labels share, and of each one's own
LEAST_GAIN = 1.0  # in nats over all the held-out rows, without which the names are not used
LEAST_SLOPE = 0.5  # the same, for the mean slope
SHUFFLES, MOST_BETTER = 2000, 0.05
BENEFIT_OF_DOUBT = 4.0  # nats in the names' favour, when the weak labels are too few to judge them


class Trust(NamedTuple):
    slopes: np.ndarray
    biases: np.ndarray  # beyond the one that gives the cardinality

    def offset(self, z: np.ndarray) -> Tensor:
        return torch.from_numpy(z * self.slopes + self.biases)


def trust_by_fold(
    z: np.ndarray, weak: np.ndarray, judges: Sequence[Annotator], folds: int
) -> list[Trust] | None:
    """The trust that is learned with each fold held out, if it is borne out on that fold."""
    cardinality = judges[0].cardinality
    if not are_few(weak, cardinality) and better_shuffles(z, weak) > MOST_BETTER:
        return None
    trusts, loss = _cross_validate(z, weak, judges, folds)
    _, loss_without = _cross_validate(0 * z, weak, judges, folds)
    slope = np.mean([trust.slopes[z.any(axis=0)] for trust in trusts])
    gain = loss_without - loss + benefit_of_doubt(weak, cardinality)
    return trusts if gain >= LEAST_GAIN and slope >= LEAST_SLOPE else None


def better_shuffles(z: np.ndarray, weak: np.ndarray) -> float:
    """The share of shuffles of the names that suit the weak labels better: a permutation test.

    A wrong name can still help a common label, as "robots" does for vision. Absent labels would
    then earn the rare labels' names a trust that nothing has checked.
    """
    named = np.flatnonzero(z.any(axis=0))
    tags = weak[:, named] - weak[:, named].mean(axis=0, dtype=np.float32)
    suits = tags.T @ z[:, named] / (np.linalg.norm(tags, axis=0)[:, None] + 1e-9)  # label by name
    labels = np.arange(len(named))
    shuffles = np.random.default_rng(0).permuted(np.tile(labels, (SHUFFLES, 1)), axis=1)
    return float(np.mean(suits[labels, shuffles].sum(axis=1) > suits.trace() + 1e-4))


def benefit_of_doubt(weak: np.ndarray, cardinality: float) -> float:
    return BENEFIT_OF_DOUBT if are_few(weak, cardinality) else 0.0


def fit_trust(z: np.ndarray, weak: np.ndarray, judges: Sequence[Annotator]) -> Trust:
    """The most probable slopes and biases."""
    (n, n_labels), count = z.shape, judges[0].cardinality
    scores, known = torch.from_numpy(z), torch.from_numpy(weak)
    unit = min(1, 10 / n**0.5)  # so that L-BFGS's first step is of a sensible size
    shared, own = torch.zeros(2, requires_grad=True), torch.zeros(2, n_labels, requires_grad=True)

    def parts() -> tuple[Tensor, Tensor]:
        return 1 + unit * shared[0] + own[0], unit * shared[1] + own[1]

    def objective() -> Any:
        slopes, biases = parts()
        logits = slopes * scores + biases + prior_logit(n_labels, count)
        losses, gradients = zip(*(j.loss(logits.detach(), known) for j in judges), strict=True)
        penalty = (
            n * COUNT_WEIGHT * (logits.sigmoid().sum() / n - count) ** 2
            + ((unit * shared / torch.tensor([SHARED_SPREAD, LEVEL_SPREAD])) ** 2).sum() / 2
            + ((own / torch.tensor([[OWN_SPREAD], [BIAS_SPREAD]])) ** 2).sum() / 2
        )
        total = penalty + (logits * sum(gradients)).sum() / len(judges)
        shared.grad, own.grad = torch.autograd.grad(total, (shared, own))
        return sum(losses) / len(judges) + penalty.item()

    torch.optim.LBFGS(
        [shared, own], max_iter=60, tolerance_change=0.002, line_search_fn="strong_wolfe"
    ).step(objective)
    slopes, biases = (part.detach().numpy() for part in parts())
    return Trust(slopes, biases)


def _cross_validate(
    z: np.ndarray, weak: np.ndarray, judges: Sequence[Annotator], folds: int
) -> tuple[list[Trust], float]:
    trusts, logits = [], torch.empty(weak.shape)
    for out in held_rows(len(weak), folds):
        trusts.append(fit_trust(z[~out], weak[~out], judges))
        logits[out] = trusts[-1].offset(z[out])
    logits += prior_logit(weak.shape[1], judges[0].cardinality)
    return trusts, float(np.mean([j.loss(logits, torch.from_numpy(weak))[0] for j in judges]))
