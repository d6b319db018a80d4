"""Dividing the rows: into training and held-out ones, and into batches."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from wlkit.labels import ABSENT, PRESENT


@dataclass
class Batch:
    """What a loss is given at each step."""

    x: Tensor  # (batch, features), or for photos (batch, 3, height, width)
    views: tuple[Tensor, ...]  # versions of the same examples, x first; a table has only x
    present: Tensor  # (batch, labels): 1.0 where a label is known to be present
    absent: Tensor  # (batch, labels): 1.0 where it is known to be absent
    index: Tensor  # the position of each example among the rows given to fit
    epoch: int  # counted from 1

    def __len__(self) -> int:
        return len(self.x)

    def parts(self, most: int | None) -> Iterator["Batch"]:
        """The batch in nearly equal pieces of at most `most` rows."""
        if most is None or len(self) <= most:
            yield self
            return
        tensors = (self.present, self.absent, self.index, *self.views)
        pieces = (tensor.tensor_split(math.ceil(len(self) / most)) for tensor in tensors)
        for present, absent, index, *views in zip(*pieces, strict=True):
            yield Batch(views[0], tuple(views), present, absent, index, self.epoch)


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


def grouped(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """`rows` in the order given, `size` at a time."""
    starts = list(range(size, len(rows), size))
    if starts and size > 1 and len(rows) - starts[-1] == 1:
        starts.pop()  # a last row alone cannot be mixed or batch-normalised; it joins the others
    return np.split(rows, starts)


def batches(
    groups: list[np.ndarray], served: Iterable[tuple[Tensor, ...]], weak: np.ndarray, epoch: int
) -> Iterator[Batch]:
    """Join the views of each group of rows to its weak labels."""
    for index, views in zip(groups, served, strict=True):
        known, device = weak[index], views[0].device
        yield Batch(
            x=views[0],
            views=views,
            present=torch.from_numpy(known == PRESENT).to(device, torch.float32),
            absent=torch.from_numpy(known == ABSENT).to(device, torch.float32),
            index=torch.from_numpy(index).to(device),
            epoch=epoch,
        )
