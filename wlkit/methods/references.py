"""The floor and the ceiling, between which every result should be read."""

from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F

from wlkit.images import ImageSet
from wlkit.labels import ABSENT, PRESENT, UNKNOWN
from wlkit.training import Batch, Estimator, Learner, Terms, decisions
from wlkit.training.features import Features


class LabelFrequency(Estimator):
    """The floor: ignore the features, and rank the labels by how the weak labels speak of them.

    Attributes
    ----------
    logits_ : the score of each label, the same for every row.
    """

    def fit(self, X: Any, weak: Any) -> Self:
        features, known = self._check_input(X, weak)
        self._begin(features, weak)
        present, absent = (known == PRESENT).sum(0), (known == ABSENT).sum(0)
        if not present.any():  # as GDF has it, what is not absent counts as present
            present = known.any(axis=1).sum() - absent
        elif not absent.any():  # and as AN has it, the other way round
            absent = known.any(axis=1).sum() - present
        self.logits_ = torch.from_numpy(np.log((present + 0.5) / (absent + 0.5)))
        self._fitted = True
        return self

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the top label alone, since weak labels do not say how many there are."""
        return decisions.top(logits, 1)

    def _features(self, X: Any) -> Features:
        """There is no need to look at photos."""
        return Features(np.zeros((len(X), 1)), "photos") if isinstance(X, ImageSet) else Features(X)

    def _scores(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        return np.tile(self.logits_.numpy(), (len(X if rows is None else rows), 1))


class Supervised(Learner):
    """The ceiling: binary cross-entropy on clean labels, given as `labels.full(Y)`.

    See `Learner` for settings. Give it the network of the methods that it is compared with.
    """

    def loss(self, batch: Batch) -> Terms:
        return {"bce": F.binary_cross_entropy_with_logits(self.network_(batch.x), batch.present)}

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the labels that are more likely than not."""
        return decisions.above_probability(logits, 0.5)

    def check_labels(self, weak: np.ndarray) -> None:
        if unknown := np.sum(weak == UNKNOWN):
            raise ValueError(
                f"Supervised needs every label known, but {unknown:,} are 0 (unknown). Give true "
                "labels as labels.full(Y), or use a weak-label method such as MIME or NMCB."
            )
