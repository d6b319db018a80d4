"""ComRank: Zhu, Gao, Xu and Zhang, NeurIPS 2025."""

import numpy as np

from wlkit import losses
from wlkit.methods.families import ComplementaryLearner
from wlkit.training import Batch, Terms, decisions


class ComRank(ComplementaryLearner):
    """Ask only that the absent label rank below the others. See `Learner` for settings."""

    short_name = "comrank"
    gives_logits = False

    def loss(self, batch: Batch) -> Terms:
        return {"comrank": losses.comrank(self.network_(batch.x), batch.absent)}

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the upper half of the row's range: its outputs rank, and are no probabilities."""
        return decisions.high_in_row(logits, 0.5)
