"""ξ and τ of a labelling mechanism (Liu et al. 2023, Eqs. 5 and 6).

A mechanism is given as two tables with a row for each possible case (x, y) and a column for each
label: the truth, and a probability for each entry.
"""

from typing import Any

import numpy as np

from wlkit._util.checks import as_matrix, check_alike
from wlkit.labels.encoding import as_truth
from wlkit.labels.simulation import Weights, by_label
from wlkit.metrics import hamming_loss


def unreliability(Y: Any, chance_on: Any) -> float:
    """ξ: the largest probability, over all cases and labels, that a pseudo-label is wrong.

    `chance_on` is the probability that each pseudo-label is 1. This is a worst case: a fixed rule
    that is wrong anywhere has ξ = 1. For the average in a real run, see `observed_error_rate`.
    """
    truth, chance = _mechanism(Y, chance_on, "chance_on")
    return float(np.where(truth, 1 - chance, chance).max())


def sampling_floor(Y: Any, chance_chosen: Any) -> float:
    """τ: the smallest probability, over all cases and present labels, of being the observed one."""
    truth, chance = _mechanism(Y, chance_chosen, "chance_chosen")
    if chance[~truth].any() or (chance.sum(axis=1) > 1 + 1e-6).any() or not truth.any():
        raise ValueError(
            "One present label is observed, so chance_chosen must be 0 for absent labels and sum "
            "to at most 1 in each row, and Y needs a present label. choice_chances(Y) gives that."
        )
    return float(chance[truth].min())


def choice_chances(Y: Any, weights: Weights = None) -> np.ndarray:
    """The probability that `labels.single_positive(Y, weights=weights)` reveals each entry."""
    truth = as_truth(Y)
    pull = truth * by_label(Y, weights, truth.shape[1])
    total = pull.sum(axis=1, keepdims=True)
    return np.divide(pull, total, out=np.zeros_like(pull), where=total > 0)


def observed_error_rate(Y: Any, pseudo_labels: Any) -> float:
    """The share of these pseudo-labels (0 or 1) that are wrong. It is an average, and so not ξ."""
    return hamming_loss(Y, pseudo_labels)


def _mechanism(Y: Any, table: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    truth, chance = as_truth(Y), as_matrix(name, table, "Give a chance for each entry of Y.")
    check_alike("Y", Y, truth, name, table, chance)
    if not ((chance >= 0) & (chance <= 1)).all():
        raise ValueError(f"{name} must hold probabilities, from 0 to 1.")
    return truth, chance.astype(float)
