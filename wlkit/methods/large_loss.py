"""Large loss: Kim, Kim, Akata and Lee, CVPR 2022. A hidden label shows as a large AN loss.

Each trains as AN in its first epoch. The defaults of Δ are from the authors' release of 2023.
"""

import numpy as np
import torch
import torch.nn.functional as F

from wlkit import losses
from wlkit._util.checks import check_number
from wlkit.methods.families import SinglePositiveLearner
from wlkit.training import Batch, Features, Terms


class LargeLoss(SinglePositiveLearner):
    """What the three rules share."""

    delta: float = 0.005

    def check_settings(self) -> None:
        super().check_settings()
        check_number("delta, a share and not a percentage,", self.delta, at_least=0, below=1)


class LLR(LargeLoss):
    """Large-loss rejection: leave a batch's largest losses on unknown labels out of the loss.

    In epoch t they are a share (t - 1)·`delta` of its entries. The default suits ten epochs, so
    lower it for more. See `Learner` for the other settings.
    """

    short_name = "ll-r"

    def loss(self, batch: Batch) -> Terms:
        logits = self.network_(batch.x)
        large = losses.largest_losses(logits, batch.present, (batch.epoch - 1) * self.delta)
        return {"ll-r": F.binary_cross_entropy_with_logits(logits, batch.present, 1 - large)}


class LLCt(LargeLoss):
    """Temporary large-loss correction: the largest losses' labels count as present for one step.

    They are chosen as in `LLR`.
    """

    short_name = "ll-ct"

    delta: float = 0.002

    def loss(self, batch: Batch) -> Terms:
        logits = self.network_(batch.x)
        large = losses.largest_losses(logits, batch.present, (batch.epoch - 1) * self.delta)
        return {"ll-ct": losses.assume_negative(logits, batch.present + large)}


class LLCp(LargeLoss):
    """Permanent large-loss correction: the largest losses' labels count as present from then on.

    They are a share `delta` of each batch's entries, rounded up. See `LLR`.

    Attributes
    ----------
    corrected_ : which entries have become present.
    history_ : also counts those `corrected` so far.
    """

    short_name = "ll-cp"

    delta: float = 0.001

    def setup(self, X: Features, weak: np.ndarray) -> None:
        self.corrected_ = torch.zeros(weak.shape, dtype=torch.bool)

    def loss(self, batch: Batch) -> Terms:
        logits = self.network_(batch.x)
        present = batch.present + self.corrected_[batch.index]
        large = losses.largest_losses(logits, present, self.delta if batch.epoch > 1 else 0)
        self.corrected_[batch.index] |= large.bool()
        return {"ll-cp": losses.assume_negative(logits, present + large)}

    def end_epoch(self) -> dict[str, float]:
        return {"corrected": int(self.corrected_.sum())}
