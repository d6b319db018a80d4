"""EPR and ROLE: Cole et al., CVPR 2021. Both hold the number of labels near `cardinality`."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from wlkit import losses
from wlkit.labels import PRESENT
from wlkit.methods.families import SinglePositiveLearner
from wlkit.training import Batch, Features, Terms


class EPR(SinglePositiveLearner):
    """Use no negatives at all, and keep a batch's mean number of labels near `cardinality`.

    `cardinality` is required. See `Learner` for settings.
    """

    short_name = "epr"

    def loss(self, batch: Batch) -> Terms:
        return self._terms(self.network_(batch.x), batch.present)

    def _terms(self, logits: Tensor, present: Tensor) -> Terms:
        assert self.cardinality is not None
        return {
            "positive": losses.positives_only(logits, present),
            "count": losses.expected_count(logits, self.cardinality),
        }

    def check_settings(self) -> None:
        super().check_settings()
        if self.cardinality is None:
            name = type(self).__name__
            raise ValueError(
                f"{name} needs the mean number of true labels in a row, which weak labels cannot "
                f"reveal. Count it in a fully labelled sample, and give {name}(cardinality=...)."
            )


class ROLE(EPR):
    """Learn a table of soft labels beside the classifier, each serving as the other's target.

    `cardinality` is required. The table learns ten times as fast. See `Learner` for settings.

    Attributes
    ----------
    table_ : a logit for every row given to `fit` and every label. Held-out rows keep their start.
    """

    short_name = "role"

    def setup(self, X: Features, weak: np.ndarray) -> None:
        doubt, trust = math.log(0.6 / 0.4), math.log(0.995 / 0.005)
        start = torch.empty(weak.shape).uniform_(-doubt, doubt)
        self.table_ = nn.Parameter(start.masked_fill(torch.from_numpy(weak == PRESENT), trust))

    def make_optimizer(self) -> Optimizer:
        rest = [parameter for parameter in self.parameters() if parameter is not self.table_]
        table = {"params": [self.table_], "lr": 10 * self.lr, "weight_decay": 0}
        return self.optimizer_over([{"params": rest}, table])

    def loss(self, batch: Batch) -> Terms:
        logits, estimates = self.network_(batch.x), self.table_[batch.index]
        classifier = self._taught_by(estimates, logits, batch.present)
        table = self._taught_by(logits, estimates, batch.present)
        return {name: (classifier[name] + table[name]) / 2 for name in classifier}

    def _taught_by(self, teacher: Tensor, logits: Tensor, present: Tensor) -> Terms:
        """EPR's terms, and a cross-entropy whose targets are the other side's probabilities."""
        cross = losses.assume_negative(logits, teacher.detach().sigmoid())
        return self._terms(logits, present) | {"cross": cross}
