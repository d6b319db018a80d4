"""CCMN: Xie and Huang, TPAMI 2023."""

import numpy as np

from wlkit import losses
from wlkit.methods.families import ComplementaryLearner
from wlkit.training import Batch, Terms, decisions


class CCMN(ComplementaryLearner):
    """See the candidates as noisy labels, and correct the loss for the rate of the noise.

    Our reading, since the NMCB paper names neither the variant nor the rates: the Hamming form
    with the square loss, averaged over the labels as in CCMN's released code. The rate follows
    from `cardinality`, taken as 1 if it is not given. See `Learner` for settings.
    """

    short_name = "ccmn"
    gives_logits = False

    def loss(self, batch: Batch) -> Terms:
        n_labels = batch.absent.shape[1]
        truly_absent = max(n_labels - (self.cardinality or 1), 1)
        revealed = batch.absent.sum(1, keepdim=True)
        flip_rate = (1 - revealed / truly_absent).clamp(min=0)
        return {"ccmn": losses.ccmn(self.network_(batch.x), batch.absent, flip_rate) / n_labels}

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the positive scores: the corrected loss aims at +1 and -1."""
        return decisions.above_probability(logits, 0.5)
