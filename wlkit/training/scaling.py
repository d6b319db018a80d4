"""Putting a table's columns on one scale, so that no result depends on their units."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

CLIP = 5.0  # in units from the centre; anything further out counts as this far
ROW_LENGTH = 3.0  # the papers' learning rates suit rows of about this length
OFTEN = 0.1  # a smallest value that fills this share of a column is its zero
CHUNK_CELLS = 2**22


class Scaler(NamedTuple):
    """A value x becomes gain × clip((x - centre) / unit).

    Attributes
    ----------
    centre : each column's median. Counts, pixels and the like keep their zero instead, so a sparse
        table stays sparse.
    unit : the distance from the centre within which nine tenths of the column's other values lie.
        A few wild values do not change it. It is 0 for a constant column, which is ignored.
    gain : one factor for all the columns. It gives the rows the same length in every table,
        because a step of gradient descent grows with the square of that length.
    """

    centre: np.ndarray
    unit: np.ndarray
    gain: float

    @classmethod
    def fit(cls, X: Any) -> Self:
        """Learn the scales of an array or a CSR matrix. Both give the same result."""
        n_rows, n_columns = X.shape
        (centre, unit), variance = np.zeros((2, n_columns)), 0.0
        for j, values in _nonzero_values(X):
            if 2 * len(values) >= n_rows:  # otherwise most are 0, and so is the median
                values = np.append(values, np.zeros(n_rows - len(values)))
                centre[j] = _centre_of(values)
            offsets = values[values != centre[j]] - centre[j]
            if len(offsets):
                unit[j] = _quantile(np.abs(offsets), 0.9)
                scaled = (offsets / unit[j]).clip(-CLIP, CLIP)
                variance += np.sum(scaled**2) / n_rows - (np.sum(scaled) / n_rows) ** 2
        gain = float(ROW_LENGTH / np.sqrt(variance)) if variance > 0 else 1.0
        return cls(centre, unit, gain)

    def transform(self, X: Any) -> Any:
        """The scaled rows as float32: a CSR matrix if `X` is sparse, and otherwise an array."""
        if sparse.issparse(X):
            X = sparse.csr_matrix(X)
            size = max(1, CHUNK_CELLS * X.shape[0] // max(X.nnz, 1))  # only stored values count
            starts = range(0, max(X.shape[0], 1), size)  # vstack needs at least one piece
            return sparse.vstack([self._sparse_rows(X[start : start + size]) for start in starts])
        X = np.asarray(X)
        scaled, size = np.empty(X.shape, np.float32), max(1, CHUNK_CELLS // X.shape[1])
        for start in range(0, len(X), size):
            rows = slice(start, start + size)
            scaled[rows] = self._scaled(X[rows] - self.centre, self.unit)
        return scaled

    def _sparse_rows(self, X: sparse.csr_matrix) -> sparse.csr_matrix:
        every_row = sparse.csr_matrix(np.ones((X.shape[0], 1)))
        offsets = sparse.csr_matrix(X, dtype=float) - every_row @ sparse.csr_matrix(self.centre)
        offsets.data = self._scaled(offsets.data, self.unit[offsets.indices])
        return offsets

    def _scaled(self, offsets: np.ndarray, unit: np.ndarray) -> np.ndarray:
        in_units = np.divide(offsets, unit, out=np.zeros_like(offsets), where=unit > 0)
        return (self.gain * in_units.clip(-CLIP, CLIP)).astype(np.float32)


class ScalerModule(nn.Module):
    """`Scaler.transform` in PyTorch, for an exported model. It gives float32."""

    centre: Tensor | None
    unit: Tensor

    def __init__(self, scaler: Scaler | None) -> None:
        super().__init__()
        self.register_buffer("centre", torch.tensor(scaler.centre) if scaler else None)
        if scaler:  # an infinite unit ignores a constant column
            self.register_buffer("unit", torch.tensor(np.where(scaler.unit, scaler.unit, np.inf)))
            self.gain = float(scaler.gain)

    def forward(self, x: Tensor) -> Tensor:
        if self.centre is not None:
            x = self.gain * ((x - self.centre) / self.unit).clamp(-CLIP, CLIP)
        return x.float()


def _centre_of(values: np.ndarray) -> float:
    median, smallest = _quantile(values, 0.5), values.min()
    at_median, at_smallest = np.mean(values == median), np.mean(values == smallest)
    return smallest if at_smallest > max(OFTEN, at_median) else median


def _quantile(values: np.ndarray, share: float) -> float:
    """One of the values themselves. For a short column this is far quicker than `np.quantile`."""
    place = int(share * (len(values) - 1))
    return np.partition(values, place)[place]


def _nonzero_values(X: Any) -> Iterator[tuple[int, np.ndarray]]:
    """The position and the nonzero values of each column that has any."""
    if sparse.issparse(X):
        X = X.tocsc()
        filled = np.flatnonzero(np.diff(X.indptr)).tolist()
        columns = ((j, X.data[X.indptr[j] : X.indptr[j + 1]]) for j in filled)
    else:
        columns = ((j, X[:, j]) for j in range(X.shape[1]))
    for j, values in columns:
        values = values.astype(float)
        yield j, values[values != 0]
