"""L-UW: Gao and Zhang, ICML 2021, adapted to several labels."""

from wlkit import losses
from wlkit.methods.families import ComplementaryLearner
from wlkit.training import Batch, Terms


class LUW(ComplementaryLearner):
    """Predict which label will be named as absent. Our reading; see `losses.luw` and `Learner`."""

    def loss(self, batch: Batch) -> Terms:
        return {"l-uw": losses.luw(self.network_(batch.x), batch.absent)}
