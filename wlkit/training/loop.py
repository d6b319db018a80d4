"""The one training loop. Every gradient method runs through `train_epoch`."""

import math
from collections.abc import Callable, Iterable

from torch import Tensor
from torch.optim import Optimizer

from wlkit.training.batches import Batch

Terms = dict[str, Tensor]
"""A loss, as named terms. The loop minimises their sum and records each."""

GROWTH_LIMIT = 1e6  # a loss that grows by this factor will not come back


class DivergenceError(FloatingPointError, ValueError):
    """Training blew up."""


def train_epoch(
    loss: Callable[[Batch], Terms], optimizer: Optimizer, batches: Iterable[Batch]
) -> dict[str, float]:
    """Take one step for each batch, and return the mean of each term of the loss."""
    totals: Terms = {}
    rows = 0
    for batch in batches:
        terms = loss(batch)
        optimizer.zero_grad()
        sum(terms.values()).backward()  # type: ignore[union-attr]
        optimizer.step()

        rows += len(batch.x)
        for name, term in terms.items():
            totals[name] = totals.get(name, 0) + term.detach() * len(batch.x)
    return {name: float(total) / rows for name, total in totals.items()}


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
