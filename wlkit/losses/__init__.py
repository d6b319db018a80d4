"""Losses, as pure functions of logits that work in any PyTorch loop.

`logits`, `present` and `absent` have shape (batch, labels). The last two are masks of 0 and 1,
such as `weak == 1` and `weak == -1`. Each loss returns one number; `largest_losses` is a mask.

The two literatures differ in scale: losses for absent labels are summed over the labels, and
losses for present labels are averaged over them. The two likelihoods are sums.
All are averaged over the batch, and computed in at least float32.
"""

from wlkit.losses.annotators import chosen_labels, noticed_labels
from wlkit.losses.complementary import ccmn, consistency, gdf, luw, mae
from wlkit.losses.later import comrank, largest_losses, robust
from wlkit.losses.positive import (
    assume_negative,
    contrastive,
    entropy,
    expected_count,
    positives_only,
    smoothed_assume_negative,
    weak_assume_negative,
)

__all__ = [
    "assume_negative",
    "ccmn",
    "chosen_labels",
    "comrank",
    "consistency",
    "contrastive",
    "entropy",
    "expected_count",
    "gdf",
    "largest_losses",
    "luw",
    "mae",
    "noticed_labels",
    "positives_only",
    "robust",
    "smoothed_assume_negative",
    "weak_assume_negative",
]
