"""The two kinds of weak label, each with its paper's recipe as the defaults."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from wlkit.labels import ABSENT, PRESENT
from wlkit.training import Learner, decisions


class ComplementaryLearner(Learner):
    """Learns from labels known to be absent, by gradients, with the NMCB paper's recipe."""

    network: str | nn.Module = "linear"
    optimizer: str = "sgd"
    epochs: int = 200
    lr: float = 0.01
    batch_size: int = 256
    weight_decay: float = 0.001
    lr_drops: Sequence[float] = (0.5, 0.75)

    learns_from = (ABSENT,)

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the labels in the top fifth of their row's range of probabilities."""
        return decisions.top_fifth(logits)


class SinglePositiveLearner(Learner):
    """Learns from labels known to be present, by the MIME paper's recipe (`Learner`'s own)."""

    learns_from = (PRESENT,)
