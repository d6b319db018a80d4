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
from wlkit.auto.features import View
from wlkit.auto.linear import AnnotatorLikelihood, fit_linear

SHARES = np.linspace(0, 1, 21)  # the values of s that are weighed
# The prior probability that s = 1. It is high because the model won a search on the same held-out
# rows, and so looks better on them than it is.
PRIOR_OF_NO_SIGNAL = 0.8
LEAST_SHARE = 0.2  # a mean below this arises with few rows even when s = 0 fits best


class Shrinkage(NamedTuple):
    """shrunk logits = scale × the model's logits + name_scale × the names' logits + shifts"""

    share: float  # s
    scale: float
    shifts: np.ndarray  # one for each label
    name_scale: float = 0.0


def fit_shrinkage(
    held_out: Tensor,
    weak: np.ndarray,
    annotators: Sequence[AnnotatorLikelihood],
    folds: int,
    deadline: float,
    given: Sequence[Tensor] | None = None,
) -> Shrinkage:
    """Fit the label frequencies, and find their share beside a model's `held_out` logits.

    `given` is as for `search.try_prior_stds`.
    """
    no_features, annotator = np.zeros((len(weak), 0), np.float32), annotators[0]
    trials = search.try_prior_stds(
        View("nothing"), no_features, weak, annotator, annotators, folds, deadline, given
    )
    best = min(trials, key=lambda trial: trial.loss)
    blend = search.share_out([best], weak, annotators)
    fixed = torch.stack(list(given)).mean(0) if given else None
    (bias,) = fit_linear(no_features, weak, annotator, best.prior_std, best.weights, given=fixed)

    known, baseline, losses = torch.from_numpy(weak), search.blended([best], blend), []
    for share in SHARES:
        mixed = (1 - share) * held_out + share * baseline
        losses.append(
            np.mean([annotator_model.loss(mixed, known)[0] for annotator_model in annotators])
        )
    share = posterior_share(np.array(losses))
    if not share:
        return Shrinkage(0.0, 1.0, np.zeros(weak.shape[1], np.float32))

    # An average of logits is flatter than its parts, so its scale and count are set again.
    again = search.blend([(1 - share) * held_out + share * baseline], weak, annotators)
    # With  baseline = blend.scale × (bias + the names' logits) + blend.shift,
    # shrunk = again.scale × ((1 - s) × model + s × baseline) + again.shift.  Multiply that out:
    model_weight, baseline_weight = again.scale * (1 - share), again.scale * share
    shifts = baseline_weight * (blend.scale * bias.numpy() + blend.shift) + again.shift
    return Shrinkage(share, model_weight, shifts, name_scale=baseline_weight * blend.scale)


def posterior_share(losses: np.ndarray) -> float:
    """The mean of s, by Bayes's rule, from minus the log-likelihood of each of `SHARES`."""
    prior = np.full(len(SHARES), (1 - PRIOR_OF_NO_SIGNAL) / (len(SHARES) - 1))
    prior[-1] = PRIOR_OF_NO_SIGNAL
    share = float(softmax(np.log(prior) - losses) @ SHARES)
    return share if share >= LEAST_SHARE else 0.0
