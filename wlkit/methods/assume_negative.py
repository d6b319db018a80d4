"""Assume-negative and its two repairs: Cole et al., CVPR 2021. See `Learner` for settings."""

from wlkit import losses
from wlkit._util.checks import check_number
from wlkit.methods.families import SinglePositiveLearner
from wlkit.training import Batch, Terms


class AN(SinglePositiveLearner):
    """Assume negative: treat every label that is not known to be present as absent."""

    short_name = "an"

    def loss(self, batch: Batch) -> Terms:
        return {"an": losses.assume_negative(self.network_(batch.x), batch.present)}


class ANLS(SinglePositiveLearner):
    """Assume negative with label smoothing: the targets are 1 - `smoothing` and `smoothing`."""

    short_name = "an-ls"

    smoothing: float = 0.1

    def loss(self, batch: Batch) -> Terms:
        logits = self.network_(batch.x)
        return {"an-ls": losses.smoothed_assume_negative(logits, batch.present, self.smoothing)}

    def check_settings(self) -> None:
        super().check_settings()
        check_number("smoothing", self.smoothing, at_least=0, below=0.5)


class WAN(SinglePositiveLearner):
    """Weak assume-negative: all unknown labels together weigh as much as the one positive."""

    short_name = "wan"

    def loss(self, batch: Batch) -> Terms:
        return {"wan": losses.weak_assume_negative(self.network_(batch.x), batch.present)}
