"""MIME's pseudo-label updater (Liu et al. 2023, Algorithm 1, lines 8 to 16).

updater = PseudoLabelUpdater(weak == 1)
...                                      # an epoch of training against updater.labels[rows]
updater.update(logits_of_every_row)
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from wlkit._util.checks import check_choice, check_number
from wlkit.labels.encoding import as_truth

__all__ = ["PseudoLabelUpdater"]

RULES = ("probability", "gain", "gain-over-prior")


class PseudoLabelUpdater(nn.Module):
    """Start from the labels known to be present, and promote confident predictions for good.

    Parameters
    ----------
    present : a mask of shape (rows, labels), 1 where a label is known to be present.
    threshold : what a prediction must reach, in the units of `rule`. None promotes nothing.
    rule : one of

        - "probability": sigmoid(logit) > threshold, as in the authors' released code.
        - "gain": logit >= threshold. The logit is Algorithm 1's gain in score, with a linear
          decoder and without the prior, as in the proof of Theorem 5.2.
        - "gain-over-prior": the same with the prior term of Eq. 22, which subtracts the label's
          log-odds among the current pseudo-labels (our reading of the prior).

    Attributes
    ----------
    labels : the current pseudo-labels, a boolean buffer of shape (rows, labels).
    observed : the labels that it started from.
    """

    observed: Tensor
    labels: Tensor

    def __init__(
        self, present: Any, threshold: float | None = 0.8, rule: str = "probability"
    ) -> None:
        super().__init__()
        check_promotion(threshold, rule)
        self.threshold, self.rule = threshold, rule
        device = present.device if isinstance(present, Tensor) else None
        observed = torch.tensor(as_truth(present, "present").copy(order="C"), device=device)
        self.register_buffer("observed", observed)
        self.register_buffer("labels", observed.clone())

    @property
    def promoted(self) -> Tensor:
        """The pseudo-labels that were not observed."""
        return self.labels & ~self.observed

    @torch.no_grad()
    def update(self, logits: Any) -> int:
        """Promote from the logits of every row, and return how many labels are new."""
        logits = torch.as_tensor(logits, device=self.labels.device)
        if logits.shape != self.labels.shape:
            raise ValueError(
                f"update needs the logits of every row, of shape {tuple(self.labels.shape)}; "
                f"got {tuple(logits.shape)}. Call it once an epoch, not once a batch."
            )
        new = self.confident(logits) & ~self.labels
        self.labels |= new
        return int(new.sum())

    def confident(self, logits: Tensor) -> Tensor:
        """Which predictions pass the rule."""
        if self.threshold is None:
            return torch.zeros_like(self.labels)
        if self.rule == "probability":
            return logits > math.log(self.threshold / (1 - self.threshold))
        if self.rule == "gain":
            return logits >= self.threshold
        prior = (self.labels.sum(0) + 0.5) / (len(self.labels) + 1)
        return logits - prior.logit() >= self.threshold


def check_promotion(threshold: float | None, rule: str) -> None:
    check_choice("The promotion rule", rule, RULES)
    if threshold is not None and rule == "probability":
        check_number("The promotion threshold (None turns it off)", threshold, above=0, below=1)
    elif threshold is not None:
        check_number("The promotion threshold", threshold)
