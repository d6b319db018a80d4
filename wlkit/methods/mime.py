"""MIME: Liu, Xu, Lv and Geng, ICML 2023."""

import warnings

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from wlkit import losses
from wlkit._checks import check_number
from wlkit.bottleneck import InformationBottleneck
from wlkit.labels import PRESENT
from wlkit.methods.families import SinglePositiveLearner
from wlkit.pseudo import PseudoLabelUpdater, check_promotion
from wlkit.training import Batch, Terms
from wlkit.training.features import Features


class MIME(SinglePositiveLearner):
    """Assume negative behind a noisy code for each label, and promote confident predictions.

    Parameters
    ----------
    code_size : k, the dimension of each label's code.
    beta : the weight of the KL term, which is a mean over rows, labels and dimensions.
    draws : the code is the mean of this many draws. The paper has 1, its released code 10.
    warmup_epochs : the first promotions come at the end of this epoch.
    promotion_threshold : what a prediction must reach to become a label. None turns that off.
    promotion_rule : "probability", "gain" or "gain-over-prior"; see `PseudoLabelUpdater`.

    See `Learner` for the other settings. Here `network` returns features, not logits.

    Attributes
    ----------
    bottleneck_, updater_ : the `InformationBottleneck` and the `PseudoLabelUpdater`.
    pseudo_labels_ : 1 or 0 for every row given to `fit`, held-out ones too, as of `epoch_`.
        It has the index of the weak labels, or after `load` the rows' positions.
    history_ : also counts the labels `promoted` so far, and the `newly_promoted`.
    """

    code_size: int = 64
    beta: float = 0.001
    draws: int = 1
    warmup_epochs: int = 2
    promotion_threshold: float | None = 0.8
    promotion_rule: str = "probability"

    wants_features = True

    def setup(self, X: Features, weak: np.ndarray) -> None:
        with torch.no_grad():
            shape = self.network_.eval()(X[np.arange(1)]).shape
        self.bottleneck_ = InformationBottleneck(
            shape[-1], weak.shape[1], self.code_size, self.draws, per_label=len(shape) == 3
        )
        self.updater_ = PseudoLabelUpdater(
            weak == PRESENT, self.promotion_threshold, self.promotion_rule
        )

    def loss(self, batch: Batch) -> Terms:
        encoding = self.bottleneck_(self.network_(batch.x))
        return {
            "prediction": losses.assume_negative(
                encoding.logits, self.updater_.labels[batch.index]
            ),
            "kl": self.beta * encoding.kl,
        }

    def end_epoch(self) -> dict[str, float]:
        new = 0
        if self.promotion_threshold is not None and self.epoch_ >= self.warmup_epochs:
            new = self.updater_.update(self.training_logits())
        return {"promoted": int(self.updater_.promoted.sum()), "newly_promoted": new}

    def logits(self, x: Tensor) -> Tensor:
        return self.bottleneck_(self.network_(x)).logits

    @property
    def pseudo_labels_(self) -> pd.DataFrame:
        labels = self.updater_.labels.cpu().numpy().astype(np.int8)
        return pd.DataFrame(labels, self._row_names, self.label_names_)

    def check_settings(self) -> None:
        super().check_settings()
        check_number("beta", self.beta, at_least=0)
        check_number("warmup_epochs", self.warmup_epochs, at_least=0, whole=True)
        if self.promotion_threshold is not None and self.warmup_epochs > self.epochs:
            warnings.warn(
                "warmup_epochs is above epochs, so nothing will be promoted.", stacklevel=5
            )
        check_promotion(self.promotion_threshold, self.promotion_rule)
