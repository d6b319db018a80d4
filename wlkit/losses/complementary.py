"""Losses for labels known to be absent. Every other label is called a candidate."""

import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit._util.checks import check_choice
from wlkit.labels.encoding import as_mask, in_full_precision

DIVERGENCES = ("mse", "mae", "kl")


def gdf(logits: Tensor, absent: Tensor) -> Tensor:
    """Treat every label that is not known to be absent as present (Gao et al. 2025, Eq. 2).

    Never negative.
    """
    logits = in_full_precision(logits)
    candidates = 1 - as_mask("absent", absent, logits)
    return F.binary_cross_entropy_with_logits(logits, candidates, reduction="none").sum(1).mean()


def mae(logits: Tensor, absent: Tensor) -> Tensor:
    """The expected absolute error, if every non-empty set of candidates were equally likely.

    This is the modified MAE of Gao, Xu and Zhang (2023). It lies between 0 and the label count.
    """
    logits = in_full_precision(logits)
    absent = as_mask("absent", absent, logits)
    candidates, p = 1 - absent, logits.sigmoid()
    count = candidates.sum(1, keepdim=True).clamp(min=1)
    a = 1 / (2 - 2 ** (1 - count))  # the probability that a candidate is present
    return (candidates * (a * (1 - p) + (1 - a) * p) + absent * p).sum(1).mean()


def luw(logits: Tensor, absent: Tensor) -> Tensor:
    """Predict which label is the absent one, with q = sigmoid(1 - p). Never negative.

    Our reading of how the NMCB paper adapts L-UW (Gao and Zhang 2021) to several labels.
    """
    logits = in_full_precision(logits)
    absent = as_mask("absent", absent, logits)
    q_logits = 1 - logits.sigmoid()
    return F.binary_cross_entropy_with_logits(q_logits, absent, reduction="none").sum(1).mean()


def ccmn(logits: Tensor, absent: Tensor, flip_rate: float | Tensor) -> Tensor:
    """The square loss, corrected so that on average it equals the loss on the true labels.

    `flip_rate` is the probability that an absent label is left among the candidates. This is the
    Hamming estimator of Xie and Huang (2023). It can be negative.
    """
    logits = in_full_precision(logits)
    absent = as_mask("absent", absent, logits)
    as_present, as_absent = (1 - logits) ** 2, (1 + logits) ** 2
    corrected = (as_absent - flip_rate * as_present) / (1 - flip_rate)
    return ((1 - absent) * as_present + absent * corrected).sum(1).mean()


def consistency(logits: Tensor, target: Tensor, divergence: str = "mse") -> Tensor:
    """How far the predicted probabilities are from `target` (Gao et al. 2025, Eq. 5).

    `target` holds probabilities, and the gradient flows into it too. `divergence` is "mse", "mae"
    or "kl"; the last is our reading, KL(target || prediction) for each label. Never negative.
    """
    logits = in_full_precision(logits)
    check_choice("divergence", divergence, DIVERGENCES)
    target = as_mask("target", target, logits)
    if divergence == "mse":
        gap = (logits.sigmoid() - target) ** 2
    elif divergence == "mae":
        gap = (logits.sigmoid() - target).abs()
    else:
        tiny = torch.finfo(target.dtype).eps  # keeps the logarithms and their slopes finite
        t = target.clamp(tiny, 1 - tiny)
        log_p, log_not_p = F.logsigmoid(logits), F.logsigmoid(-logits)
        gap = t * (t.log() - log_p) + (1 - t) * ((-t).log1p() - log_not_p)
    return gap.sum(1).mean()
