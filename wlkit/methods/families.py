"""The two kinds of weak label, each with its paper's recipe as the defaults."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from wlkit.labels import ABSENT, PRESENT
from wlkit.training import Estimator, Learner, decisions


class ComplementaryEstimator(Estimator):
    """Learns from labels known to be absent."""

    learns_from = (ABSENT,)

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the labels in the top fifth of their row's range, as GDF's released code does.

        These methods push nearly every probability above 0.5, so that threshold would keep all.
        """
        return decisions.high_in_row(logits, 0.8)


class ComplementaryLearner(ComplementaryEstimator, Learner):
    """Learns from labels known to be absent, by gradients, with the NMCB paper's recipe."""

    network: str | nn.Module = "linear"
    optimizer: str = "sgd"
    epochs: int = 200
    lr: float = 0.01
    batch_size: int = 256
    weight_decay: float = 0.001
    lr_drops: Sequence[float] = (0.5, 0.75)


class SinglePositiveLearner(Learner):
    """Learns from labels known to be present, by the MIME paper's recipe (`Learner`'s own)."""

    learns_from = (PRESENT,)
