"""Maps of a classifier's answers over the square [-1.5, 1.5]², and the length of their borders.

A map holds one number for each cell: its set of labels, with label j counting 2**j.
"""

import math
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F

from wlkit.plots.label_sets import set_numbers

REACH = 1.5
COARSE, FINE = 64, 192  # cells along a side: where models are asked, and what is drawn


def centres(cells: int) -> np.ndarray:
    return (np.arange(cells) + 0.5) * 2 * REACH / cells - REACH


@cache
def grid(cells: int) -> np.ndarray:
    """The centre of every cell, row by row from the bottom left."""
    x, y = np.meshgrid(centres(cells), centres(cells))
    return np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)


def as_map(answers: np.ndarray) -> np.ndarray:
    """Yes/no answers for the points of `grid`, as a map."""
    side = math.isqrt(len(answers))
    return set_numbers(answers).reshape(side, side)


def refine(values: np.ndarray) -> np.ndarray:
    """Interpolate values from the points of the coarse grid to those of the fine one."""
    planes = torch.from_numpy(values).T.reshape(1, -1, COARSE, COARSE)
    return F.interpolate(planes, (FINE, FINE), mode="bilinear").reshape(-1, FINE**2).T.numpy()


def length(answers: np.ndarray) -> float:
    """The total length of the borders in a map, by Crofton's formula.

    A curve's length is proportional to how often straight lines cross it. With lines in four
    directions, that is exact for a circle and within 6% for any straight piece.
    """
    a, spacing = answers, 2 * REACH / len(answers)
    straight = np.sum(a[1:] != a[:-1]) + np.sum(a[:, 1:] != a[:, :-1])
    diagonal = np.sum(a[1:, 1:] != a[:-1, :-1]) + np.sum(a[1:, :-1] != a[:-1, 1:])
    return float(math.pi / 8 * spacing * (straight + diagonal / math.sqrt(2)))
