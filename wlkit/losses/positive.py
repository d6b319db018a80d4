"""Losses for labels known to be present (Cole et al. 2021). None is ever negative."""

import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit.labels.encoding import as_mask, in_full_precision


def assume_negative(logits: Tensor, present: Tensor) -> Tensor:
    """AN: treat every label that is not known to be present as absent. Never negative."""
    logits = in_full_precision(logits)
    return F.binary_cross_entropy_with_logits(logits, as_mask("present", present, logits))


def smoothed_assume_negative(logits: Tensor, present: Tensor, smoothing: float = 0.1) -> Tensor:
    """AN-LS: as AN, with the targets 1 - smoothing and smoothing in place of 1 and 0."""
    logits = in_full_precision(logits)
    present = as_mask("present", present, logits)
    target = present * (1 - smoothing) + (1 - present) * smoothing
    return F.binary_cross_entropy_with_logits(logits, target)


def weak_assume_negative(logits: Tensor, present: Tensor) -> Tensor:
    """WAN: as AN, but each unknown label weighs only 1 / (labels - 1)."""
    logits = in_full_precision(logits)
    present = as_mask("present", present, logits)
    weight = present + (1 - present) / (logits.shape[1] - 1)
    return F.binary_cross_entropy_with_logits(logits, present, weight)


def positives_only(logits: Tensor, present: Tensor) -> Tensor:
    """The observed labels' part of AN. Alone it is lowest when every label is predicted."""
    logits = in_full_precision(logits)
    return -(as_mask("present", present, logits) * F.logsigmoid(logits)).mean()


def expected_count(logits: Tensor, cardinality: float) -> Tensor:
    """EPR's penalty: how far the batch's mean number of labels is from `cardinality`, squared."""
    logits = in_full_precision(logits)
    return ((logits.sigmoid().sum(1).mean() - cardinality) / logits.shape[1]) ** 2


def entropy(logits: Tensor, unknown: Tensor) -> Tensor:
    """The predictions' entropy on the `unknown` entries. EM (Zhou et al. 2022) rewards it.

    It lies between 0 and ln 2. EM subtracts it, so EM's total loss can be negative.
    """
    logits = in_full_precision(logits)
    p = logits.sigmoid()
    each = -p * F.logsigmoid(logits) - (1 - p) * F.logsigmoid(-logits)
    return (as_mask("unknown", unknown, logits) * each).mean()


def contrastive(vectors: Tensor, tags: Tensor, temperature: float = 0.5) -> Tensor:
    """Pull together the unit vectors that share a tag (LAGC's label-aware consistency).

    `vectors` is (count, width). `tags` has each one's label, or -1 for one to ignore. Each vector
    chooses among all the others by softmax, and pays the mean log loss on those with its tag.
    """
    vectors = in_full_precision(vectors)
    real = tags >= 0
    others = real & ~torch.eye(len(tags), dtype=torch.bool, device=tags.device)
    log_choice = (vectors @ vectors.T / temperature).masked_fill(~others, -1e4).log_softmax(1)
    same = others & (tags[:, None] == tags)
    each = -(log_choice * same).sum(1) / same.sum(1).clamp(min=1)
    return each.sum() / real.sum().clamp(min=1)
