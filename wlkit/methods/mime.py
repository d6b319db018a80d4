"""MIME: Liu, Xu, Lv and Geng, ICML 2023."""

import numpy as np
import pandas as pd
from torch import Tensor

from wlkit import losses
from wlkit._util.checks import check_number, warn
from wlkit.bottleneck import InformationBottleneck
from wlkit.labels import PRESENT
from wlkit.methods.families import SinglePositiveLearner
from wlkit.networks.dense import output_shape
from wlkit.pseudo import PseudoLabelUpdater, check_promotion
from wlkit.training import Batch, Features, Terms


class MIME(SinglePositiveLearner):
    """Predict each label from a noisy code of its own, and turn sure predictions into labels.

    Unknown labels count as absent (AN) until they are promoted in this way.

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
    history_ : also counts the labels `promoted` so far in those rows, and the `newly_promoted`.

    Examples
    --------
    >>> import wlkit
    >>> train, test = wlkit.datasets.discs(300).split(random_state=0)
    >>> weak = wlkit.labels.single_positive(train.Y, random_state=0)
    >>> model = wlkit.MIME(random_state=0).fit(train.X, weak)
    >>> model.predict(test.X).shape
    (60, 3)
    """

    short_name = "mime"

    code_size: int = 64
    beta: float = 0.001
    draws: int = 1
    warmup_epochs: int = 2
    promotion_threshold: float | None = 0.8
    promotion_rule: str = "probability"

    wants_features = True

    def setup(self, X: Features, weak: np.ndarray) -> None:
        """The pseudo-labels start as the observed labels (Algorithm 1, line 1)."""
        shape = output_shape(self.network_, X.first_row)  # (width,); with attention (labels, width)
        self.bottleneck_ = InformationBottleneck(
            shape[-1], weak.shape[1], self.code_size, self.draws, per_label=len(shape) == 2
        )
        observed = weak == PRESENT
        self.updater_ = PseudoLabelUpdater(observed, self.promotion_threshold, self.promotion_rule)
        if self.attention and self.attention_init == "pooling":
            # Start each bias at its label's log-odds, which would take several epochs to learn.
            frequencies = (self.updater_.observed.sum(0) + 0.5) / (len(weak) + 1)
            self.bottleneck_.bias.data = frequencies.logit()

    def loss(self, batch: Batch) -> Terms:
        """Eq. 20: predict the pseudo-labels from noisy codes, and keep the codes near the prior."""
        encoding = self.bottleneck_(self.network_(batch.x))
        pseudo_labels = self.updater_.labels[batch.index]
        return {
            "prediction": losses.assume_negative(encoding.logits, pseudo_labels),
            "kl": self.beta * encoding.kl,  # Eq. 21
        }

    def end_epoch(self) -> dict[str, float]:
        """After the warm-up, promote the confident predictions (Algorithm 1, lines 8 to 16)."""
        new = 0
        if self.promotion_threshold is not None and self.epoch_ >= self.warmup_epochs:
            new = self.updater_.update(self.training_logits())
        return {"promoted": int(self.updater_.promoted.sum()), "newly_promoted": new}

    def logits(self, x: Tensor) -> Tensor:
        return self.bottleneck_(self.network_(x)).logits

    @property
    def pseudo_labels_(self) -> pd.DataFrame:
        labels = self.updater_.labels.cpu().numpy().astype(np.int8)
        return pd.DataFrame(labels, self._state.row_names, self.label_names_)

    def check_settings(self) -> None:
        super().check_settings()
        check_number("beta", self.beta, at_least=0)
        check_number("warmup_epochs", self.warmup_epochs, at_least=0, whole=True)
        if self.promotion_threshold is not None and self.warmup_epochs > self.epochs:
            warn("warmup_epochs is above epochs, so nothing will be promoted.")
        check_promotion(self.promotion_threshold, self.promotion_rule)

    def _values_per_row(self) -> int:
        return self.bottleneck_.weight.numel()  # a row has a code for every label
