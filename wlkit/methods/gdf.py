"""GDF: Gao, Xu and Zhang, IJCAI 2023."""

from wlkit import losses
from wlkit.methods.families import ComplementaryLearner
from wlkit.training import Batch, Terms


class GDF(ComplementaryLearner):
    """Treat every label that is not known to be absent as present. See `Learner` for settings."""

    def loss(self, batch: Batch) -> Terms:
        return {"gdf": losses.gdf(self.network_(batch.x), batch.absent)}
