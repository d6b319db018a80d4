"""NMCB: Gao, Meng, Xu and Zhang, TPAMI 2025."""

from collections.abc import Callable

import numpy as np
from torch import Tensor, nn

from wlkit import losses, mixup
from wlkit._util.checks import check_choice, check_number
from wlkit.losses.complementary import DIVERGENCES
from wlkit.methods.families import ComplementaryLearner
from wlkit.networks import LabelCorrelation
from wlkit.networks.dense import check_takes_decimals
from wlkit.training import Batch, Features, Terms

BASE_LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "gdf": losses.gdf,
    "mae": losses.mae,
    "l-uw": losses.luw,
}


class NMCB(ComplementaryLearner):
    """GDF's loss, plus a consistency term on examples that mixup has blended.

    GDF treats every label that is not ruled out, a candidate, as present. The consistency term
    compares the prediction for a blend with a learned map of the blended candidates.

    Parameters
    ----------
    alpha : mixup draws its weight from Beta(alpha, alpha).
    beta : the full weight of the consistency term. 0 gives the base loss alone.
    ramp : the fraction of `epochs` over which that weight rises from 0. 0 fixes it at `beta`.
    correlation : whether to learn the map. Without it the mixed candidates are the target.
    correlation_depth : the number of layers in the map.
    base_loss : "gdf", "mae" or "l-uw".
    consistency : "mse", "mae" or "kl".
    consistency_reduction : over the labels, "sum" (the paper) or "mean" (its released code).

    See `Learner` for the other settings. The defaults are the paper's: a linear model, and 200
    epochs of SGD in batches of 256.

    Attributes
    ----------
    correlation_ : the learned map. It is not used in prediction.

    Examples
    --------
    >>> import wlkit
    >>> train, test = wlkit.datasets.circles(300).split(random_state=0)
    >>> weak = wlkit.labels.complementary(train.Y, random_state=0)
    >>> model = wlkit.NMCB(network="mlp", random_state=0).fit(train.X, weak)
    >>> model.predict(test.X).shape
    (60, 3)
    """

    short_name = "nmcb"

    alpha: float = 0.9
    beta: float = 1.0
    ramp: float = 0.5
    correlation: bool = True
    correlation_depth: int = 1
    base_loss: str = "gdf"
    consistency: str = "mse"
    consistency_reduction: str = "sum"

    def setup(self, X: Features, weak: np.ndarray) -> None:
        check_takes_decimals(self.network_, X.first_row, "NMCB blends examples", instead="GDF")
        self.correlation_: nn.Module = nn.Identity()
        if self.correlation:
            self.correlation_ = LabelCorrelation(weak.shape[1], self.correlation_depth)

    def loss(self, batch: Batch) -> Terms:
        """Eq. 7: the base loss on the batch, plus ψ times the consistency on its mix."""
        logits, candidates = self.network_(batch.x), 1 - batch.absent
        base = BASE_LOSSES[self.base_loss](logits, batch.absent)  # Eq. 2

        lam = mixup.draw_weight(self.alpha)
        partner = mixup.draw_partners(batch.x)
        mixed_candidates = lam * candidates + (1 - lam) * candidates[partner]  # Eq. 3
        # The network's logits for λ x + (1 - λ) x[partner], which is the other half of Eq. 3:
        mixed_logits = mixup.logits_of_mix(self.network_, batch.x, logits, lam, partner)
        target = self.correlation_(mixed_candidates)  # Eq. 4
        gap = losses.consistency(mixed_logits, target, self.consistency)  # Eq. 5

        psi = mixup.ramp(batch.epoch, self.ramp * self.epochs, self.beta)  # Eq. 8
        if self.consistency_reduction == "mean":
            psi /= candidates.shape[1]
        return {self.base_loss: base, "consistency": psi * gap}

    def check_settings(self) -> None:
        super().check_settings()
        check_number("alpha", self.alpha, above=0)
        check_number("beta", self.beta, at_least=0)
        check_number("ramp, a fraction of epochs,", self.ramp, at_least=0, at_most=1)
        check_number("correlation_depth", self.correlation_depth, at_least=1, whole=True)
        check_choice("base_loss", self.base_loss, BASE_LOSSES)
        check_choice("consistency", self.consistency, DIVERGENCES)
        check_choice("consistency_reduction", self.consistency_reduction, ("sum", "mean"))
