"""The examples that a method is given, checked once and then served a few rows at a time."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from wlkit._checks import as_matrix, column_names, place

CHUNK_ROWS, CHUNK_CELLS = 1024, 2**24  # the most that is made dense at once for scoring


class Features:
    """An array, DataFrame or sparse matrix; `features[rows]` is a dense float32 tensor."""

    def __init__(self, X: Any, kind: str = "table") -> None:
        self.names, self.kind = column_names(X), kind
        with np.errstate(over="ignore"):  # what overflows becomes infinite, and is reported below
            self._values = _as_float32(X)
        self.shape: tuple[int, int] = self._values.shape
        self._check_finite(X)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        chosen = self._values[rows]
        return torch.from_numpy(chosen.toarray() if sparse.issparse(chosen) else chosen)

    def as_sparse(self) -> Any:
        """All the rows as one CSR matrix, the same whichever container they came in."""
        matrix = sparse.csr_matrix(self._values, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def digest(self) -> str:
        """A hash of the values, the same whichever container they came in."""
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk.numpy().tobytes())
        return digest.hexdigest()

    def serve(
        self, groups: list[np.ndarray], device: torch.device, how: Any = None
    ) -> Iterator[tuple[Tensor, ...]]:
        """The one view of each group of rows. A table is never augmented."""
        return ((self[rows].to(device),) for rows in groups)

    def chunks(self, rows: np.ndarray | None = None, device: Any = "cpu") -> Iterator[Tensor]:
        rows = np.arange(len(self)) if rows is None else rows
        size = max(1, min(CHUNK_ROWS, CHUNK_CELLS // self.shape[1]))
        for start in range(0, len(rows), size):
            yield self[rows[start : start + size]].to(device)

    def _check_finite(self, X: Any) -> None:
        values = self._values
        if np.isfinite(values.data if sparse.issparse(values) else values).all():
            return
        if sparse.issparse(values):
            entries = values.tocoo()
            first = np.argmin(np.isfinite(entries.data))
            row, column = entries.row[first], entries.col[first]
        else:
            row, column = np.argwhere(~np.isfinite(values))[0]
        if np.isnan(values[row, column]):
            raise ValueError(
                f"X has NaN at {place(X, row, column)}. Fill the gaps, for instance with "
                "wlkit.TableEncoder or scikit-learn's SimpleImputer, or drop those rows."
            )
        raise ValueError(
            f"X has a value that is infinite, or too large for float32, at "
            f"{place(X, row, column)}. Correct it or rescale that column."
        )


def _as_float32(X: Any) -> Any:
    if isinstance(X, pd.DataFrame) and any(isinstance(t, pd.SparseDtype) for t in X.dtypes):
        X = sparse.hstack([_sparse_column(X.iloc[:, [j]]) for j in range(X.shape[1])])
    if not sparse.issparse(X):
        # Row by row in memory: pandas often gives columns, which slice several times slower.
        return np.ascontiguousarray(_dense(X), dtype=np.float32)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must have rows and columns; got shape {X.shape}.")
    return sparse.csr_matrix(X, dtype=np.float32)


def _sparse_column(column: pd.DataFrame) -> Any:
    return sparse.csc_matrix(_dense(column), dtype=np.float32)


def _dense(X: Any) -> np.ndarray:
    return as_matrix(
        "X", X, "Give a row of numbers for each example; wlkit.TableEncoder encodes text."
    )
