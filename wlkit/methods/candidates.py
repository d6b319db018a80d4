"""Three plain losses on the candidates. GDF and MAE: Gao, Xu and Zhang, IJCAI 2023.

L-UW: Gao and Zhang, ICML 2021, adapted to several labels.
"""

from wlkit import losses
from wlkit.methods.families import ComplementaryLearner
from wlkit.training import Batch, Terms


class GDF(ComplementaryLearner):
    """Treat every label that is not known to be absent as present. See `Learner` for settings."""

    short_name = "gdf"

    def loss(self, batch: Batch) -> Terms:
        return {"gdf": losses.gdf(self.network_(batch.x), batch.absent)}


class MAE(ComplementaryLearner):
    """The absolute error expected if every non-empty set of candidates were equally likely.

    With many labels that makes each candidate a toss-up, so in effect it only pushes the absent
    label down. See `Learner` for settings.
    """

    short_name = "mae"

    def loss(self, batch: Batch) -> Terms:
        return {"mae": losses.mae(self.network_(batch.x), batch.absent)}


class LUW(ComplementaryLearner):
    """Predict which label will be named as absent. Our reading; see `losses.luw` and `Learner`."""

    short_name = "l-uw"

    def loss(self, batch: Batch) -> Terms:
        return {"l-uw": losses.luw(self.network_(batch.x), batch.absent)}
