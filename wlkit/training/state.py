"""The one object that holds what a fit makes. Saving and checkpoints take it whole."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wlkit.training.batches import Features, TableInput, Terms


def check_device(name: Any) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"device={name!r} cannot be used here ({reason}). Use 'auto'.") from None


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


class Best(NamedTuple):
    score: float
    epoch: int
    tensors: dict[str, Tensor]


@dataclass
class State:
    """A model's `network_`, `epoch_` and so on are the `attributes` of its state."""

    settings: dict[str, Any] = field(default_factory=dict)  # as they were when the fit began
    input: TableInput = field(default_factory=TableInput)
    attributes: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)
    row_names: Any = None
    device: torch.device = field(default=torch.device("cpu"))
    fitting: bool = False
    fitted: bool = False  # a gradient method is, from the end of its first epoch
    run: Any = None  # a Run, while it is fitting
    best: Best | None = None

    def parts(self) -> dict[str, nn.Module | Tensor]:
        """What is trained and kept with the best epoch: the modules and tensors that end in _."""
        return {
            name: value
            for name, value in self.attributes.items()
            if name.endswith("_") and isinstance(value, nn.Module | Tensor)
        }

    def tensors(self) -> dict[str, Tensor]:
        """Every tensor in those parts, by name. These are the live tensors, not copies."""
        tensors: dict[str, Tensor] = {}
        for name, part in self.parts().items():
            if isinstance(part, Tensor):
                tensors[name] = part
            else:
                tensors |= part.state_dict(prefix=f"{name}.")
        return tensors

    def parameters(self) -> Iterator[Tensor]:
        found: list[Tensor] = []
        for part in self.parts().values():
            found += part.parameters() if isinstance(part, nn.Module) else [part]
        return (tensor for tensor in dict.fromkeys(found) if tensor.requires_grad)  # each once

    @torch.no_grad()
    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Go back to a copy of `tensors()`. One outside a module may have been replaced since."""
        live = self.tensors()
        for name, kept in tensors.items():
            now = live.get(name)
            alike = now is not None and now.shape == kept.shape and now.dtype == kept.dtype
            if alike or "." in name:
                live[name].copy_(kept)
            else:
                self.attributes[name] = kept.to(self.device, copy=True)

    def keep_if_best(self, score: float, epoch: int) -> None:
        """The later epoch wins a tie. With nothing held out the score is NaN, and the last wins."""
        if self.best is None or np.isnan(score) or score >= self.best.score:
            self.best = None  # so that memory never holds two
            copies = {name: t.detach().to("cpu", copy=True) for name, t in self.tensors().items()}
            self.best = Best(score, epoch, copies)

    def finish(self) -> None:
        """Go back to the best epoch, and let go of what only training needs."""
        self.set_training(False)
        if self.best:
            self.restore(self.best.tensors)
            self.attributes["epoch_"] = self.best.epoch
        self.fitting, self.run, self.best = False, None, None

    def set_training(self, mode: bool) -> None:
        for part in self.parts().values():
            if isinstance(part, nn.Module):
                part.train(mode)

    def move(self, device: torch.device) -> None:
        self.device = device
        for name, part in self.parts().items():
            if isinstance(part, nn.Module):
                part.to(device)
            elif part.device != device:
                self.attributes[name] = part.detach().to(device).requires_grad_(part.requires_grad)
