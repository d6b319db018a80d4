"""Dividing the rows: into training and held-out ones, and into batches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from wlkit.labels import ABSENT, PRESENT
from wlkit.training.features import Features


@dataclass
class Batch:
    """What a loss is given at each step."""

    x: Tensor  # (batch, features)
    views: tuple[Tensor, ...]  # versions of the same examples; a table has only x itself
    present: Tensor  # (batch, labels): 1.0 where a label is known to be present
    absent: Tensor  # (batch, labels): 1.0 where it is known to be absent
    index: Tensor  # the position of each example among the rows given to fit
    epoch: int  # counted from 1


def hold_out(
    rows: np.ndarray, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Split `rows` at random into those to train on and those to validate on."""
    held = max(1, round(fraction * len(rows))) if fraction else 0
    if held >= len(rows):
        raise ValueError(
            f"validation_fraction={fraction} leaves none of the {len(rows)} labelled rows to "
            "train on. Give more rows, or set validation_fraction=0."
        )
    shuffled = rng.permutation(rows)
    return np.sort(shuffled[held:]), np.sort(shuffled[:held])


def batches(
    X: Features, weak: np.ndarray, rows: np.ndarray, size: int, epoch: int, device: torch.device
) -> Iterator[Batch]:
    """Serve `rows` in the order given, `size` at a time."""
    starts = list(range(size, len(rows), size))
    if starts and size > 1 and len(rows) - starts[-1] == 1:
        starts.pop()  # a last row alone cannot be mixed or batch-normalised; it joins the others
    for index in np.split(rows, starts):
        x, known = X[index].to(device), weak[index]
        yield Batch(
            x=x,
            views=(x,),
            present=torch.from_numpy(known == PRESENT).to(device, torch.float32),
            absent=torch.from_numpy(known == ABSENT).to(device, torch.float32),
            index=torch.from_numpy(index).to(device),
            epoch=epoch,
        )
