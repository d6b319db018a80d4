"""The bookkeeping of a fit. What it learns is in the model's own attributes; see `parts`."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from wlkit.training.batches import Features, TableInput, Terms


@dataclass
class Means:
    """The running mean of each term. Sums stay on the device, so that it need not wait for us."""

    sums: Terms = field(default_factory=dict)
    rows: int = 0
    overflowed: Any = 0  # how many of those rows are left out; a tensor, in float16

    def add(self, terms: Terms, rows: int, in_float16: bool = False) -> None:
        """In float16 a loss that is not finite is left out, since its step is skipped."""
        self.rows += rows
        if in_float16:
            is_finite = torch.stack([term.isfinite().all() for term in terms.values()]).all()
            terms = {name: term.where(is_finite, 0) for name, term in terms.items()}
            self.overflowed = self.overflowed + rows * ~is_finite
        for name, term in terms.items():
            self.sums[name] = self.sums.get(name, 0) + term.detach() * rows

    def counted_rows(self) -> int:
        return self.rows - int(self.overflowed)

    def result(self) -> dict[str, float]:
        rows = self.counted_rows()
        return {name: float(total) / rows for name, total in self.sums.items()} if rows else {}


class Best(NamedTuple):
    epoch: int
    tensors: dict[str, Tensor]


@dataclass
class Run:
    """What is needed only while training, and how far the current epoch has got."""

    X: Features
    weak: np.ndarray
    train_rows: np.ndarray
    held_rows: np.ndarray
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    watch: Any  # looks for weights of a user's own method that are not being trained
    step: int = 0
    means: Means = field(default_factory=Means)
    first_loss: float | None = None
    best: Best | None = None


@dataclass
class State:
    """A new fit starts a new state."""

    settings: dict[str, Any] = field(default_factory=dict)  # as they were when the fit began
    input: TableInput = field(default_factory=TableInput)
    before: frozenset[str] = frozenset()  # the attributes that the model had then
    made: frozenset[str] | None = None  # those that the fit added, once it has ended
    history: list[dict[str, Any]] = field(default_factory=list)
    row_names: Any = None
    device: torch.device = field(default=torch.device("cpu"))
    fitted: bool = False  # a gradient method is, from the end of its first epoch
    run: Any = None  # a Run, while it is fitting
