"""EM and EM-APL: Zhou et al., ECCV 2022. The defaults of α and β are the authors' for VOC."""

import math

import numpy as np
import torch
import torch.nn.functional as F

from wlkit import losses
from wlkit._util.checks import check_number
from wlkit.labels import PRESENT
from wlkit.methods.families import SinglePositiveLearner
from wlkit.training import Batch, Features, Terms, decisions


class EM(SinglePositiveLearner):
    """Entropy maximisation: reward uncertainty about each unknown label, with weight `alpha`.

    The loss can be negative. See `Learner` for the other settings.
    """

    short_name = "em"

    alpha: float = 0.2

    def loss(self, batch: Batch) -> Terms:
        logits = self.network_(batch.x)
        return {
            "positive": losses.positives_only(logits, batch.present),
            "entropy": -self.alpha * losses.entropy(logits, 1 - batch.present),
        }

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep probabilities above 0.75, as the authors advise: unknown labels settle near 0.5."""
        return decisions.above_probability(logits, 0.75)

    def check_settings(self) -> None:
        super().check_settings()
        check_number("alpha", self.alpha, at_least=0)


class EMAPL(EM):
    """EM, and after a warm-up each label's lowest-scoring rows become soft negatives for good.

    Parameters
    ----------
    beta : the weight of those negatives.
    warmup : the fraction of `epochs` after which they start. Nine tenths of the unknown entries
        are taken, in equal steps, over the remaining epochs.

    Attributes
    ----------
    negative_, target_ : which entries have been taken, and the probability that each then had.
    history_ : also counts the `negatives` so far.
    """

    short_name = "em-apl"

    beta: float = 0.02
    warmup: float = 0.5

    def setup(self, X: Features, weak: np.ndarray) -> None:
        self.observed_ = torch.from_numpy(weak == PRESENT)
        self.negative_, self.target_ = torch.zeros_like(self.observed_), torch.zeros(weak.shape)

    def loss(self, batch: Batch) -> Terms:
        logits, negative = self.network_(batch.x), self.negative_[batch.index].float()
        soft = F.binary_cross_entropy_with_logits(logits, self.target_[batch.index], negative)
        return {
            "positive": losses.positives_only(logits, batch.present),
            "entropy": -self.alpha * losses.entropy(logits, 1 - batch.present - negative),
            "negative": self.beta * soft,
        }

    def end_epoch(self) -> dict[str, float]:
        start = max(1, math.floor(self.warmup * self.epochs))
        if start <= self.epoch_ < self.epochs:
            logits, unknown = self.training_logits(), ~(self.observed_ | self.negative_)
            unobserved, rounds = (~self.observed_).sum(0), self.epochs - start
            quota = (9 * unobserved) // (10 * rounds)  # nine tenths in all, in whole numbers
            lowest_first = logits.masked_fill(~unknown, math.inf).argsort(dim=0, stable=True)
            rank = lowest_first.argsort(dim=0)  # each row's place in its label's order
            new = unknown & (rank < quota)
            self.target_[new] = logits[new].sigmoid()
            self.negative_ |= new
        return {"negatives": int(self.negative_.sum())}

    def check_settings(self) -> None:
        super().check_settings()
        check_number("beta", self.beta, at_least=0)
        check_number("warmup, a fraction of epochs,", self.warmup, at_least=0, below=1)
