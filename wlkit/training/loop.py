"""The one training loop. Every gradient method runs through `train_epoch`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce

import torch
from torch import Tensor
from torch.amp import GradScaler
from torch.optim import Optimizer

from wlkit.training.batches import Batch

Terms = dict[str, Tensor]
"""A loss, as named terms. The loop minimises their sum and records each."""

GROWTH_LIMIT = 1e6  # a loss that grows by this factor will not come back


class DivergenceError(FloatingPointError, ValueError):
    """Training blew up."""


@dataclass
class Means:
    """The running mean of each term. Sums stay on the device, so that it need not wait for us."""

    sums: Terms = field(default_factory=dict)
    rows: int = 0

    def add(self, terms: Terms, rows: int) -> None:
        self.rows += rows
        for name, term in terms.items():
            self.sums[name] = self.sums.get(name, 0) + term.detach() * rows

    def result(self) -> dict[str, float]:
        return {name: float(total) / self.rows for name, total in self.sums.items()}


def train_epoch(
    loss: Callable[[Batch], Terms],
    optimizer: Optimizer,
    batches: Iterable[Batch],
    *,
    micro_batch: int | None = None,
    scaler: GradScaler | None = None,
    means: Means | None = None,
) -> dict[str, float]:
    """Take one step for each batch, and return the mean of each term of the loss.

    A batch too large for memory is taken `micro_batch` rows at a time, and the gradients add up.
    `scaler` keeps float16 gradients from underflowing; by default it does nothing. `means` is for
    wlkit's own use, to resume in the middle of an epoch.
    """
    scaler, means = scaler or GradScaler("cpu", enabled=False), means or Means()
    for batch in batches:
        optimizer.zero_grad()
        for part in batch.parts(micro_batch):
            terms = loss(part)
            total = reduce(torch.add, terms.values())
            scaler.scale(total if part is batch else total * len(part) / len(batch)).backward()
            means.add(terms, len(part))
        scaler.step(optimizer)
        scaler.update()
    return means.result()


def divergence(terms: dict[str, float], first: float, weights: Iterable[Tensor]) -> str | None:
    """Say how training has blown up, if it has. `first` is the loss at the very first step."""
    for name, value in terms.items():
        if not math.isfinite(value):
            return f"the loss term {name!r} became {value}"
        if abs(value) > GROWTH_LIMIT * max(1, abs(first)):
            return f"the loss term {name!r} grew to {value:.2g}"
    if not all(math.isfinite(weight.detach().sum()) for weight in weights):
        return "its weights are no longer finite"
    return None
