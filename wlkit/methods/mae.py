"""The modified MAE of Gao, Xu and Zhang, IJCAI 2023."""

from wlkit import losses
from wlkit.methods.families import ComplementaryLearner
from wlkit.training import Batch, Terms


class MAE(ComplementaryLearner):
    """The absolute error expected if every non-empty set of candidates were equally likely.

    With many labels that makes each candidate a toss-up, so in effect it only pushes the absent
    label down. See `Learner` for settings.
    """

    def loss(self, batch: Batch) -> Terms:
        return {"mae": losses.mae(self.network_(batch.x), batch.absent)}
