"""MIME's label-specific variational information bottleneck (Liu et al. 2023, Eqs. 20 and 21).

out = bottleneck(features)
loss = losses.assume_negative(out.logits, pseudo_labels) + beta * out.kl
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from wlkit._util.checks import check_number
from wlkit.labels.encoding import in_full_precision
from wlkit.networks import mlp

__all__ = ["Encoding", "InformationBottleneck", "gaussian_kl"]


def gaussian_kl(mean: Tensor, std: Tensor) -> Tensor:
    """KL(N(mean, std²) || N(0, 1)) for each entry, in nats (one term of Eq. 21)."""
    mean, std = in_full_precision(mean), in_full_precision(std)
    return (mean**2 + std**2 - 1) / 2 - std.log()


class Encoding(NamedTuple):
    """What the bottleneck makes of a batch."""

    logits: Tensor  # (batch, labels)
    mean: Tensor  # (batch, labels, code_size)
    std: Tensor  # (batch, labels, code_size)

    @property
    def kl(self) -> Tensor:
        """The KL term, averaged over the batch, the labels and the code's dimensions."""
        return gaussian_kl(self.mean, self.std).mean()


class InformationBottleneck(nn.Module):
    """Give each label a noisy code of its own, and predict the label from that code alone.

    It maps features of shape (batch, in_features) to an `Encoding`. In training mode the code is
    drawn at random. In evaluation mode it is the mean, which gives exactly the expected logit,
    because the decoder is linear.

    Parameters
    ----------
    in_features, n_labels : the width of the input, and the number of labels.
    code_size : k, the dimension of each label's code.
    draws : the code is the mean of this many draws. The paper has 1, its released code 10.
    per_label : each label has features of its own, in shape (batch, labels, in_features), as from
        `networks.LabelAttention`. One two-layer network then encodes them all.
    """

    def __init__(
        self,
        in_features: int,
        n_labels: int,
        code_size: int = 64,
        draws: int = 1,
        per_label: bool = False,
    ) -> None:
        super().__init__()
        check_number("code_size", code_size, at_least=1, whole=True)
        check_number("draws", draws, at_least=1, whole=True)
        self.draws = draws
        self.encoder: nn.Module = (
            mlp(in_features, [in_features], 2 * code_size)
            if per_label
            else nn.Linear(in_features, 2 * n_labels * code_size)
        )
        # The decoder: one logistic regression for each label, on that label's code.
        bound = 1 / math.sqrt(code_size)
        self.weight = nn.Parameter(torch.empty(n_labels, code_size).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(n_labels).uniform_(-bound, bound))

    def forward(self, features: Tensor) -> Encoding:
        encoded = in_full_precision(self.encoder(features))
        if encoded.ndim == 3:  # per label: (batch, labels, 2 × code_size)
            mean, log_variance = encoded.chunk(2, dim=2)
        else:  # shared features: (batch, 2 × labels × code_size)
            mean, log_variance = encoded.unflatten(1, (2, *self.weight.shape)).unbind(1)
        std = (log_variance / 2).clamp(-6, 6).exp()  # the limits keep std and its logarithm finite
        code = mean
        if self.training:
            code = mean + std * torch.randn_like(std) / math.sqrt(self.draws)
        return Encoding((code * self.weight).sum(2) + self.bias, mean, std)
