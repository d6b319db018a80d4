"""PARD: Hang and Zhang, NeurIPS 2023."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit import losses, networks
from wlkit._util.checks import check_number
from wlkit.methods.families import ComplementaryLearner
from wlkit.networks.dense import check_takes_decimals
from wlkit.training import Batch, Features, Terms


class PARD(ComplementaryLearner):
    """Treat the true labels as hidden causes of the candidates, and infer them while training.

    A stand-in: our reading, from the abstract alone. An inference network guesses the labels from
    x and the candidates, a decoder rebuilds the candidates from a relaxed draw of that guess, and
    the predictor is trained to agree with the guess. Holding the guess at 0 for an absent label is
    our addition; without it nothing ties hidden label j to label j. So is showing those two
    networks only a thumbnail of an image.

    Parameters
    ----------
    alpha : the weight of the KL from the guess to the predictor.
    temperature : of the relaxed draw.
    helper_hidden : the hidden widths of the inference network and of the decoder.

    See `Learner` for the other settings.
    """

    short_name = "pard"

    alpha: float = 1.0
    temperature: float = 2 / 3
    helper_hidden: Sequence[int] = (256, 512, 256)
    optimizer: str = "adam"
    epochs: int = 20
    batch_size: int = 128
    weight_decay: float = 0.0001

    def setup(self, X: Features, weak: np.ndarray) -> None:
        row, n_labels = X.first_row, weak.shape[1]
        check_takes_decimals(self.network_, row, "PARD reads features as amounts", instead="GDF")
        n_features = _flat(row).shape[1]
        self.inference_ = networks.mlp(n_features + n_labels, self.helper_hidden, n_labels)
        self.decoder_ = networks.mlp(n_features + n_labels, self.helper_hidden, n_labels)

    def loss(self, batch: Batch) -> Terms:
        x, candidates = _flat(batch.x), 1 - batch.absent
        guess = self.inference_(torch.cat([x, candidates], 1))
        noise = torch.rand_like(guess).logit(eps=1e-6)
        drawn = ((guess + noise) / self.temperature).sigmoid() * candidates
        rebuilt = self.decoder_(torch.cat([x, drawn], 1))
        error = F.binary_cross_entropy_with_logits(rebuilt, candidates, reduction="none")
        kl = losses.consistency(self.network_(batch.x), guess.sigmoid() * candidates, "kl")
        return {"reconstruction": error.sum(1).mean(), "kl": self.alpha * kl}

    def check_settings(self) -> None:
        super().check_settings()
        check_number("alpha", self.alpha, above=0)
        check_number("temperature", self.temperature, above=0)


def _flat(x: Tensor) -> Tensor:
    if x.ndim != 4:
        return x.flatten(1)
    images = x.cpu() if x.is_mps else x  # Apple's MPS pools only sizes that 8 divides
    return F.interpolate(images.float(), (8, 8), mode="area").flatten(1).to(x.device)
