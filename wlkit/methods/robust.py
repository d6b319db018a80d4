"""GR, the generalised robust loss: Chen et al., IJCAI 2024. The defaults are theirs for VOC."""

from collections.abc import Sequence

import torch

from wlkit import losses
from wlkit._util.checks import check_number
from wlkit.methods.families import SinglePositiveLearner
from wlkit.training import Batch, Terms


class GR(SinglePositiveLearner):
    """Give each unknown label a soft label and a weight, both read off the model's own guess p.

    Parameters
    ----------
    slope, shift : the soft label is sigmoid(slope·p + shift). Each is a pair, and moves in even
        steps from its first value towards its second.
    q2, q3 : the exponents of the cost as present and as absent; see `losses.robust`.

    See `Learner` for the other settings.
    """

    short_name = "gr"

    slope: Sequence[float] = (0.0, 2.0)
    shift: Sequence[float] = (-2.0, -2.0)
    q2: float = 0.01
    q3: float = 1.0

    def loss(self, batch: Batch) -> Terms:
        before, after = (batch.epoch - 1) / self.epochs, batch.epoch / self.epochs
        w, b = (first + before * (last - first) for first, last in (self.slope, self.shift))
        mu, sigma = 0.5 + 0.3 * after, 2 - 1.5 * after

        logits = self.network_(batch.x)
        p = logits.detach().sigmoid()
        soft = torch.sigmoid(w * p + b)
        weight = torch.exp(-((p - mu) ** 2) / (2 * sigma**2))
        return {"gr": losses.robust(logits, batch.present, soft, weight, self.q2, self.q3)}

    def check_settings(self) -> None:
        super().check_settings()
        for name, pair in (("slope", self.slope), ("shift", self.shift)):
            if not isinstance(pair, Sequence) or len(pair) != 2:
                raise ValueError(f"{name} must be a first and a last value, such as (0, 2).")
            for value in pair:
                check_number(f"Each value in {name}", value)
        check_number("q2", self.q2, above=0)
        check_number("q3", self.q3, above=0)
