"""Shrinking a model towards the label frequencies, as far as the held-out weak labels ask.

The logits become (1 - s) × the model's + s × those of a model with no features. Where
the labels' names are used, that model has them too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from wlkit.auto import search
from wlkit.auto.linear import Annotator, fit_linear
from wlkit.auto.representations import View

SHARES = np.linspace(0, 1, 21)  # the values of s that are weighed
# The prior chance that s = 1. It is high because the model won a search on the same held-out rows,
# and so looks better on them than it is.
DOUBT = 0.8
LEAST_SHARE = 0.2  # a mean below this arises with few rows even when s = 0 fits best


class Floor(NamedTuple):
    """The shrunk logits are scale × the model's + shifts + of_given × the given ones."""

    share: float
    scale: float
    shifts: np.ndarray  # one for each label
    of_given: float = 0.0


def weigh_floor(
    held_out: Tensor,
    weak: np.ndarray,
    judges: Sequence[Annotator],
    folds: int,
    deadline: float,
    given: Sequence[Tensor] | None = None,
) -> Floor:
    """Fit the label frequencies, and find their share beside a model's `held_out` logits.

    `given` is as for `search.try_spreads`.
    """
    no_features, annotator = np.zeros((len(weak), 0), np.float32), judges[0]
    trials = search.try_spreads(
        View("nothing"), no_features, weak, annotator, judges, folds, deadline, given
    )
    best = min(trials, key=lambda trial: trial.loss)
    blend = search.share_out([best], weak, judges)
    fixed = torch.stack(list(given)).mean(0) if given else None
    (bias,) = fit_linear(no_features, weak, annotator, best.spread, best.weights, given=fixed)

    known, floor, losses = torch.from_numpy(weak), search.blended([best], blend), []
    for share in SHARES:
        mixed = (1 - share) * held_out + share * floor
        losses.append(np.mean([judge.loss(mixed, known)[0] for judge in judges]))
    share = posterior_share(np.array(losses))
    if not share:
        return Floor(0.0, 1.0, np.zeros(weak.shape[1], np.float32))

    # An average of logits is flatter than its parts, so its scale and count are set again.
    again = search.blend([(1 - share) * held_out + share * floor], weak, judges)
    shifts = again.scale * share * (blend.scale * bias.numpy() + blend.shift) + again.shift
    return Floor(share, again.scale * (1 - share), shifts, again.scale * share * blend.scale)


def posterior_share(losses: np.ndarray) -> float:
    """The mean of s, by Bayes's rule, from minus the log-likelihood of each of `SHARES`."""
    prior = np.full(len(SHARES), (1 - DOUBT) / (len(SHARES) - 1))
    prior[-1] = DOUBT
    share = float(softmax(np.log(prior) - losses) @ SHARES)
    return share if share >= LEAST_SHARE else 0.0
