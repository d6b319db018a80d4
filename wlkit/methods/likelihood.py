"""Likelihood: make the weak labels probable, under a model of how they were chosen."""

import math
from typing import Any

import numpy as np
from torch import Tensor, nn

from wlkit import losses
from wlkit._util.checks import check_number
from wlkit.training import Batch, Estimator, Features, Learner, Terms, decisions
from wlkit.training.decisions import shown_cardinality

COUNT_WEIGHT = 0.1


def prior_logit(n_labels: int, cardinality: float) -> float:
    """The logit that gives a row `cardinality` labels on average, if every label has it."""
    return math.log(cardinality / max(n_labels - cardinality, 0.01))


def working_cardinality(weak: np.ndarray) -> float:
    """The cardinality if the tags show it. Otherwise a middling value, which serves for ranking."""
    if shown := shown_cardinality(weak):
        return shown
    return max(math.sqrt(weak.shape[1] / 2), float(np.sum(weak == 1) / len(weak)))


class AnnotatorModel(Estimator):
    """Its logits estimate the labels' probabilities, if the cardinality is right."""

    def decide(self, logits: Any) -> np.ndarray:
        """Answer as `assumption()` says."""
        if self._cuts_at_a_half():
            return decisions.above_probability(self._checked_logits(logits), 0.5).astype(np.int8)
        return super().decide(logits)

    def assumption(self) -> str:
        """What the answers of `predict` rest on."""
        self._check_fitted()
        told = self._state.settings["cardinality"]
        if told is not None and (self.decision_threshold or self._cuts_at_a_half()):
            return (
                f"Yes means a probability above {self.decision_threshold or 0.5:g}, which assumes "
                f"{told:.3g} true labels a row on average, each as likely to be tagged."
            )
        count = self.cardinality or self._shown_cardinality()
        if self.decision_threshold is not None:
            rule = f"a score above {self.decision_threshold:g}, which is not a probability"
        elif count is None:
            rule = "a score in the upper half of the row's range"
        elif self._thresholds():
            return f"Yes means a score above the one that gives a mean of {count:.3g} labels a row."
        else:
            rule = f"being among the top {count:.3g} labels of the row"
        return (
            f"It was fitted without a cardinality, so yes means {rule}. The ranking needs no such "
            "assumption. For more, estimate the cardinality by an audit and fit again with it."
        )

    def _cuts_at_a_half(self) -> bool:
        """The rule of files before version 4, which have no thresholds."""
        is_old = self._state.fitted and not self._state.is_training and not self._thresholds()
        told = self._state.settings.get("cardinality")
        return is_old and told is not None and self.decision_threshold is None


class Likelihood(AnnotatorModel, Learner):
    """An annotator names a present label in proportion to p, and an absent one to 1 - p.

    It takes present labels, absent labels, both, and several in a row. The likelihood fixes only
    the ratios within a row, so a penalty holds the mean of Σp at `cardinality`. Without one it
    uses √(labels / 2), which serves for ranking. See `Learner` for the other settings.

    Parameters
    ----------
    count_weight : the weight of (mean Σp - cardinality)².
    """

    short_name = "likelihood"

    network: str | nn.Module = "linear"
    epochs: int = 50
    lr: float = 0.01
    batch_size: int = 256
    weight_decay: float = 0.0001
    count_weight: float = COUNT_WEIGHT

    def setup(self, X: Features, weak: np.ndarray) -> None:
        self.count_ = self.cardinality or working_cardinality(weak)
        self.offset_ = prior_logit(weak.shape[1], self.count_)

    def logits(self, x: Tensor) -> Tensor:
        return self.network_(x) + self.offset_  # training starts near the right count

    def loss(self, batch: Batch) -> Terms:
        logits = self.logits(batch.x)
        excess = logits.sigmoid().sum(1).mean() - self.count_
        return {
            "likelihood": losses.chosen_labels(logits, batch.present, batch.absent),
            "count": self.count_weight * excess**2,
        }

    def check_settings(self) -> None:
        super().check_settings()
        check_number("count_weight", self.count_weight, at_least=0)
