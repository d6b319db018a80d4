"""Losses that model how the weak labels were given. Each is minus a log-likelihood."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit._util.checks import check_number
from wlkit.labels.encoding import as_mask, in_full_precision


def chosen_labels(logits: Tensor, present: Tensor, absent: Tensor) -> Tensor:
    """Each tag is one draw: a present label in proportion to p, an absent one to 1 - p.

    Summed over a row's tags, and averaged over the batch. Never negative.
    """
    logits = in_full_precision(logits)
    as_present = F.logsigmoid(logits).log_softmax(1)  # log(p_j / Σ_k p_k)
    as_absent = F.logsigmoid(-logits).log_softmax(1)
    present, absent = as_mask("present", present, logits), as_mask("absent", absent, logits)
    return -(present * as_present + absent * as_absent).sum(1).mean()


def noticed_labels(logits: Tensor, present: Tensor, rate: float) -> Tensor:
    """Each true label is noticed and tagged with probability `rate`, which is below 1.

    This is AN on the probability rate × p (Elkan and Noto 2008), summed over the labels. Never
    negative.
    """
    logits = in_full_precision(logits)
    check_number("rate", rate, above=0, below=1)
    present = as_mask("present", present, logits)
    tagged, untagged = math.log(rate) + F.logsigmoid(logits), torch.log1p(-rate * logits.sigmoid())
    return -(present * tagged + (1 - present) * untagged).sum(1).mean()
