"""The two references between which a result should be read, also called the floor and ceiling."""

import numpy as np
import torch
import torch.nn.functional as F

from wlkit.labels import ABSENT, PRESENT, UNKNOWN
from wlkit.training import Batch, Estimator, Features, Learner, Terms, decisions


class LabelFrequency(Estimator):
    """The label-frequency baseline: ignore the features, and rank the labels by their tags.

    Attributes
    ----------
    logits_ : the score of each label, the same for every row.
    """

    short_name = "frequency"

    ignores_features = True  # so there is no need to look at images
    scale: bool = False

    def learn(self, X: Features, weak: np.ndarray) -> None:
        self.logits_ = torch.from_numpy(self.logits_of(weak))

    @staticmethod
    def logits_of(weak: np.ndarray) -> np.ndarray:
        present, absent = (weak == PRESENT).sum(0), (weak == ABSENT).sum(0)
        if not present.any():  # as GDF has it, what is not absent counts as present
            present = weak.any(axis=1).sum() - absent
        elif not absent.any():  # and as AN has it, the other way round
            absent = weak.any(axis=1).sum() - present
        return np.log((present + 0.5) / (absent + 0.5))

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the top label alone, since weak labels do not say how many there are."""
        return decisions.top(logits, 1)

    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        return np.tile(self.logits_.numpy(), (len(X if rows is None else rows), 1))


class Supervised(Learner):
    """The fully supervised upper bound: cross-entropy on true labels, given as `labels.full(Y)`.

    See `Learner` for settings. Give it the network of the methods that it is compared with.
    """

    short_name = "supervised"

    is_the_ceiling = True  # so experiments give it clean labels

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
