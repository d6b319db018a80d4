"""The label-wise attention encoder of LAGC (Xie et al. 2022), which MIME also uses."""

import math
from typing import Any

import torch
from torch import Tensor, nn

HEADS, DROPOUT = 4, 0.1


class LabelAttention(nn.Module):
    """Give each label features of its own, gathered from the places that it attends to.

    It maps (batch, channels, h, w) to (batch, labels, channels). One block lets the places attend
    to each other, and two let a learned query for each label attend to the places.
    """

    def __init__(self, channels: int, n_labels: int) -> None:
        super().__init__()
        if channels % HEADS:
            raise ValueError(f"Attention needs a multiple of {HEADS} channels; got {channels}.")
        self.among_places = _Block(channels)
        self.from_labels: Any = nn.ModuleList([_Block(channels), _Block(channels)])
        self.norm = nn.LayerNorm(channels)
        self.queries = nn.Parameter(torch.randn(n_labels, channels))

    @torch.no_grad()
    def start_as_pooling(self) -> None:
        """Let the features pass through unchanged, so that each label gets a weighted average.

        From random weights, a few hundred images are too few to learn even that.
        """
        for block in (self.among_places, *self.from_labels):
            block.add_nothing()
        for block in self.from_labels:
            _, _, values = block.attention.in_proj_weight.chunk(3)
            nn.init.eye_(values)
            nn.init.eye_(block.attention.out_proj.weight)

    def forward(self, features: Tensor) -> Tensor:
        return self._attend(features, False)[0]

    def maps(self, features: Tensor) -> Tensor:
        """Where each label looks in the last block: (batch, labels, h, w), each summing to 1."""
        return self._attend(features, True)[1].unflatten(2, features.shape[2:])

    def _attend(self, features: Tensor, weigh: bool) -> tuple[Tensor, Tensor]:
        places = features.flatten(2).mT
        _, channels, height, width = features.shape
        where = position_codes(channels, height, width, features.device)
        places, _ = self.among_places(places, where, places, where, False)
        found = places.new_zeros(places.shape[0], *self.queries.shape)
        for block in self.from_labels:
            found, weights = block(found, self.queries, places, where, weigh)
        return self.norm(found), weights


class LabelwiseLinear(nn.Module):
    """Read each label's logit from that label's features: (batch, labels, width) to logits."""

    def __init__(self, width: int, n_labels: int) -> None:
        super().__init__()
        bound = 1 / math.sqrt(width)
        self.weight = nn.Parameter(torch.empty(n_labels, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(n_labels).uniform_(-bound, bound))

    def forward(self, features: Tensor) -> Tensor:
        return (features * self.weight).sum(2) + self.bias


def position_codes(channels: int, height: int, width: int, device: Any = None) -> Tensor:
    """Sines and cosines of each place's row and column, of shape (height · width, channels)."""
    rates = 10_000 ** -(torch.arange(channels // 4, device=device) / (channels // 4))
    axes = (torch.arange(1, n + 1, device=device) * 2 * math.pi / n for n in (height, width))
    angles = torch.cartesian_prod(*axes)[:, :, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=3).flatten(1)


class _Block(nn.Module):
    """Attention and a feed-forward layer. The codes join the queries and keys, not the values."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, HEADS, DROPOUT)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.dropout = nn.Dropout(DROPOUT)
        for parameter in self.parameters():
            if parameter.ndim > 1:
                nn.init.xavier_uniform_(parameter)

    def add_nothing(self) -> None:
        """Set the last layer of both residual branches to zero."""
        for weight in (*self.attention.out_proj.parameters(), *self.feed[-1].parameters()):
            nn.init.zeros_(weight)

    def forward(
        self, x: Tensor, code: Tensor, source: Tensor, source_code: Tensor, weigh: bool
    ) -> tuple[Tensor, Tensor]:
        # PyTorch's attention works with the batch second. Unless that is also the order in memory,
        # scoring in mixed precision makes a matrix product for each place, and is far slower.
        parts = (x + code, source + source_code, source)
        query, key, value = (part.transpose(0, 1).contiguous() for part in parts)
        heard, weights = self.attention(query, key, value, need_weights=weigh)
        x = self.norms[0](x + self.dropout(heard.transpose(0, 1)))
        return self.norms[1](x + self.dropout(self.feed(x))), weights
