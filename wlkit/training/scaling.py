"""Putting a table's columns on one scale, so that no result depends on their units."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy import linalg, sparse
from torch import Tensor, nn

TAIL = 5.0  # in units from the centre; beyond it, values are compressed
LONGEST_REACH = 15.0  # in units: the most that a compressed value lies beyond TAIL
ROW_LENGTH = 3.0  # the papers' learning rates suit rows of about this length
OFTEN = 0.1  # a smallest value that fills this share of a column is its zero
CHUNK_CELLS, BLOCK_CELLS, TINY = 2**22, 2**18, 1e-30
MANY_COLUMNS = 20  # with fewer, the faint ones are too few to drown the rest
MARGIN, RELATIVE_MARGIN = 3.0, 0.05  # the lead that a shared unit needs: in nats, and as a share
SAMPLE_ROWS, SAMPLE_SIDE = 20_000, 1024  # the sample's most rows; the most of its shorter side


class Scaler(NamedTuple):
    """A value x becomes gain × compress((x - centre) / unit).

    Attributes
    ----------
    centre : each column's median. Counts, pixels and the like keep their zero instead, so a sparse
        table stays sparse.
    unit : the distance from the centre within which nine tenths of the column's other values lie.
        A few wild values do not change it. It is 0 for a constant column, which is ignored.
        If the weak labels favour that, all the other columns share the largest unit.
    gain : one factor for all the columns. It gives the rows the same length in every table,
        because a step of gradient descent grows with the square of that length.
    reach : each column's room for large values; see `compress`. It is the number of training
        values in the tail, from 1 to `LONGEST_REACH`, so a single wild value gets little room.
    """

    centre: np.ndarray
    unit: np.ndarray
    gain: float
    reach: np.ndarray

    @classmethod
    def fit(cls, X: Any, weak: np.ndarray | None = None) -> Self:
        """Learn the scales of an array or a CSR matrix. Both give the same result.

        A unit for each column suits a table of metres and kilograms. In principal components or
        pixels it would magnify the faint columns, which are mostly noise. So `weak` chooses.
        """
        centre, unit, variance, in_tail = _column_statistics(X)
        each = cls(centre, unit, _gain(variance), in_tail.clip(1, LONGEST_REACH))
        if weak is None or np.count_nonzero(unit) < MANY_COLUMNS or each.is_shared:
            return each
        gain = _gain(variance * (unit / unit.max()) ** 2)
        shared = each._replace(unit=(unit > 0) * unit.max(), gain=gain)

        rows = np.random.default_rng(0).permutation(np.flatnonzero(weak.any(axis=1)))
        rows = rows[: SAMPLE_ROWS if X.shape[1] <= SAMPLE_SIDE else SAMPLE_SIDE]
        of_shared = log_evidence(shared.transform(X[rows]), weak[rows])
        of_each = log_evidence(each.transform(X[rows]), weak[rows])
        return shared if of_shared > of_each + MARGIN + RELATIVE_MARGIN * abs(of_each) else each

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> Self:
        """The inverse of `as_tensors`. Files of version 3 have no reach: they clip."""
        fields = {name: tensor.numpy()[()] for name, tensor in tensors.items()}
        reach = fields.get("reach", np.zeros_like(fields["unit"]))
        return cls(fields["centre"], fields["unit"], float(fields["gain"]), reach)

    def as_tensors(self) -> dict[str, Tensor]:
        return {name: torch.tensor(v, dtype=torch.float64) for name, v in self._asdict().items()}

    @property
    def is_shared(self) -> bool:
        """Whether the columns keep their sizes relative to each other."""
        return len(np.unique(self.unit[self.unit > 0])) == 1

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
            scaled[rows] = self._scaled(X[rows] - self.centre, slice(None))
        return scaled

    def _sparse_rows(self, X: sparse.csr_matrix) -> sparse.csr_matrix:
        every_row = sparse.csr_matrix(np.ones((X.shape[0], 1)))
        offsets = sparse.csr_matrix(X, dtype=float) - every_row @ sparse.csr_matrix(self.centre)
        offsets.data = self._scaled(offsets.data, offsets.indices)
        return offsets

    def _scaled(self, offsets: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        unit = self.unit[columns]
        in_units = np.divide(offsets, unit, out=np.zeros_like(offsets), where=unit > 0)
        return (self.gain * compress(in_units, TAIL, self.reach[columns])).astype(np.float32)


class ScalerModule(nn.Module):
    """`Scaler.transform` in PyTorch, for an exported model. It gives float32."""

    centre: Tensor | None
    unit: Tensor
    reach: Tensor

    def __init__(self, scaler: Scaler | None) -> None:
        super().__init__()
        self.register_buffer("centre", torch.tensor(scaler.centre) if scaler else None)
        if scaler:  # an infinite unit ignores a constant column
            self.register_buffer("unit", torch.tensor(np.where(scaler.unit, scaler.unit, np.inf)))
            self.register_buffer("reach", torch.tensor(scaler.reach))
            self.gain = float(scaler.gain)

    def forward(self, x: Tensor) -> Tensor:
        if self.centre is not None:
            x = self.gain * compress((x - self.centre) / self.unit, TAIL, self.reach)
        return x.float()


def compress(values: Any, tail: float, reach: Any) -> Any:
    """Leave values within ±`tail` as they are, and squeeze the rest into `reach` beyond that.

    Large values keep their order, and do little harm. It takes arrays or tensors.
    """
    inside = values.clip(-tail, tail)
    excess = values - inside
    return inside + excess * reach / (reach + abs(excess) + TINY)


def _column_statistics(X: Any) -> np.ndarray:
    """Four rows: each column's centre, unit, variance if clipped, and count in the tail."""
    statistics = np.zeros((4, X.shape[1]))
    for columns, values in _columns_in_blocks(X):
        statistics[:, columns] = _block_statistics(values, X.shape[0])
    return statistics


def _block_statistics(values: np.ndarray, n_rows: int) -> list[np.ndarray]:
    """`values` has a row for each column of the table. Any values that it leaves out are 0."""
    is_mostly_zero = values.shape[1] < n_rows  # and then so is its median
    centre = np.zeros(len(values)) if is_mostly_zero else _centres(values)
    offsets = values - centre[:, None]

    # The unit is the 0.9 quantile of the distances that are not 0, which come last when sorted.
    distances, count = np.sort(np.abs(offsets), axis=1), np.count_nonzero(offsets, axis=1)
    position = values.shape[1] - count + (0.9 * (count - 1)).astype(int)
    unit = distances[np.arange(len(values)), position.clip(max=values.shape[1] - 1)]

    scaled = (offsets / np.where(unit > 0, unit, 1)[:, None]).clip(-TAIL, TAIL)
    variance = np.sum(scaled**2, axis=1) / n_rows - (np.sum(scaled, axis=1) / n_rows) ** 2
    return [centre, unit, variance, np.count_nonzero(np.abs(scaled) == TAIL, axis=1)]


def _gain(variances: np.ndarray) -> float:
    total = variances.sum()
    return float(ROW_LENGTH / np.sqrt(total)) if total > 0 else 1.0


def _centres(values: np.ndarray) -> np.ndarray:
    """Each row's median, or its smallest value if that is commoner and fills enough of it."""
    middle = (values.shape[1] - 1) // 2
    median, smallest = np.partition(values, middle, axis=1)[:, middle], values.min(axis=1)
    at_median = np.mean(values == median[:, None], axis=1)
    at_smallest = np.mean(values == smallest[:, None], axis=1)
    return np.where(at_smallest > np.maximum(OFTEN, at_median), smallest, median)


def _columns_in_blocks(X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The positions of some columns, and their values with a row for each.

    A column that is mostly 0 gives only its other values, beside the columns that have as many.
    """
    n_rows = X.shape[0]
    if sparse.issparse(X):
        X = sparse.csc_matrix(X, copy=True)
        X.eliminate_zeros()
    counts = np.diff(X.indptr) if sparse.issparse(X) else np.count_nonzero(X, axis=0)
    lengths = np.where(2 * counts >= n_rows, n_rows, counts)
    for length in np.unique(lengths[lengths > 0]):
        alike = np.flatnonzero(lengths == length)
        size = max(1, BLOCK_CELLS // (length if sparse.issparse(X) else n_rows))
        for start in range(0, len(alike), size):
            columns = alike[start : start + size]
            if not sparse.issparse(X):
                values = X[:, columns].T
                values = values if length == n_rows else values[values != 0]
            elif length == n_rows:
                values = X[:, columns].toarray().T
            else:
                values = X.data[X.indptr[columns, None] + np.arange(length)]
            yield columns, np.ascontiguousarray(values, float).reshape(len(columns), length)


# How well a table's columns explain the weak labels, found without any training.

PRIOR_VARIANCES = np.logspace(-5, 2, 29)  # of a weight, as a multiple of the noise's variance


def log_evidence(X: Any, weak: np.ndarray) -> float:
    """The log marginal likelihood of ridge regression at its best penalty, minus that of no model.

    Each column t of the standardised weak labels is taken to be normal, with the covariance
    σ²(I + aXXᵀ), where a is the weights' prior variance (Bishop 2006, Section 3.5). With the
    eigenvalues λ and the eigenvectors u of XXᵀ, and the best σ², twice its log-likelihood is

        -n log(1 - Σ (uᵀt)² / n × aλ / (1 + aλ)) - Σ log(1 + aλ).
    """
    n, d = X.shape
    targets = weak[:, weak.std(axis=0) > 0].astype(np.float32)
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)

    if d <= n:  # XᵀX has the same eigenvalues, and is smaller
        X = (X.toarray() if sparse.issparse(X) else X).astype(float)
        X -= X.mean(axis=0)
        eigenvalues, vectors = linalg.eigh(X.T @ X, driver="evd")
        explained = (vectors.T @ (X.T @ targets)) ** 2  # λ(uᵀt)²
    else:
        gram = X @ X.T
        gram = (gram.toarray() if sparse.issparse(gram) else gram).astype(float)
        gram -= gram.mean(axis=0)  # these two lines centre the columns of X
        gram -= gram.mean(axis=1, keepdims=True)
        eigenvalues, vectors = linalg.eigh(gram, driver="evd")
        explained = eigenvalues[:, None] * (vectors.T @ targets) ** 2

    a, eigenvalues = PRIOR_VARIANCES[:, None], eigenvalues.clip(min=0)
    unexplained = 1 - (a / (1 + a * eigenvalues)) @ explained / n  # for each a and each label
    complexity = np.log1p(a * eigenvalues).sum(axis=1, keepdims=True)
    return float((-n * np.log(unexplained.clip(min=1e-12)) - complexity).sum(axis=1).max() / 2)
