"""Losses that were published beside or after the two papers."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit._util.checks import check_number
from wlkit.labels.encoding import as_mask, in_full_precision


def largest_losses(logits: Tensor, present: Tensor, share: float) -> Tensor:
    """A mask of the unknown entries that AN punishes most (Kim et al. 2022).

    It has ⌈share × batch × labels⌉ entries, and any that tie with the last. A known label is never
    among them. AN's loss on an unknown entry grows with its logit, so the logits are compared.
    """
    check_number("share", share, at_least=0)
    unknown = as_mask("present", present, logits) == 0
    count = math.ceil(round(min(share, 1) * logits.numel(), 9))  # 0.07 × 100 is above 7 unrounded
    if count == 0:
        return torch.zeros_like(logits)
    suspects = logits.detach().masked_fill(~unknown, -math.inf)
    least = suspects.flatten().topk(count).values[-1]
    return (unknown & (suspects >= least)).to(logits.dtype)


def robust(
    logits: Tensor, present: Tensor, soft: Tensor, weight: Tensor, q2: float = 0.01, q3: float = 1.0
) -> Tensor:
    """GR (Chen et al. 2024): each unknown entry has a `soft` label k and a `weight` v.

    It costs v·[k·(1 - p^q2) / q2 + (1 - k)·(1 - (1 - p)^q3) / q3], and a known one -ln p. The
    cost (1 - p^q) / q is the log loss as q nears 0, and the absolute error at 1. Never negative.
    """
    logits = in_full_precision(logits)
    check_number("q2", q2, above=0)
    check_number("q3", q3, above=0)
    present = as_mask("present", present, logits)
    log_p, log_not_p = F.logsigmoid(logits), F.logsigmoid(-logits)
    # p^q is taken as exp(q·ln p), whose slope stays finite when p rounds to 0.
    as_present = -torch.expm1(q2 * log_p) / q2
    as_absent = -torch.expm1(q3 * log_not_p) / q3
    unknown = weight * (soft * as_present + (1 - soft) * as_absent)
    return (present * -log_p + (1 - present) * unknown).mean()


def comrank(logits: Tensor, absent: Tensor) -> Tensor:
    """Σ exp(p_absent - p_candidate), over a row's pairs (Zhu et al. 2025). Never negative.

    The paper has one absent label in a row. With several, we set each against every candidate.
    """
    logits = in_full_precision(logits)
    absent, p = as_mask("absent", absent, logits), logits.sigmoid()
    candidates = 1 - absent
    return ((absent * p.exp()).sum(1) * (candidates * (-p).exp()).sum(1)).mean()
