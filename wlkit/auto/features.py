"""The features on which AutoLearner tries its linear models.

The scaled columns are weighted by what they hold, and then seen in several representations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from wlkit.training.scaling import LONGEST_REACH, compress

MOST_COLUMNS = 100_000  # beyond this, those that are most often 0 are left out
FEWEST_COUNTS = 20  # fewer such columns are no bag of words
OFTEN, MOSTLY, AS_IN_WORD_COUNTS = 0.1, 0.5, 0.75  # shares of a column that are 0
NEARLY_ALL = 0.9  # of the columns
FEWEST_MEASURES = 50  # beside counts, measurements are scaled as if there were at least this many
TAIL = 6.0  # in standard deviations; beyond it, values are compressed


@dataclass(frozen=True)
class Columns:
    """Counts are weighted by tf-idf, and measurements are standardised.

    A count is replaced by its square root times its inverse document frequency, and each row's
    counts are scaled to length 1. The measurements together get the same mean square length.
    """

    counts: np.ndarray  # positions
    rarity: np.ndarray
    measures: np.ndarray  # positions
    mean: np.ndarray
    deviation: np.ndarray
    seen: np.ndarray  # the least and the greatest standardised value of each measure in training
    reach: np.ndarray  # the room for large values; see `compress`

    @classmethod
    def fit(cls, X: Any, numbers: Sequence[int] = (), share_a_unit: bool = False) -> Self:
        """Learn the weights from a CSR matrix. The columns in `numbers` are never counts.

        Measurements that share a unit are all divided by one deviation.
        """
        n, filled = X.shape[0], X.getnnz(axis=0)
        mean, variance = mean_variance_axis(X.astype(float), axis=0)
        varies = np.flatnonzero(variance > 1e-12 * mean**2)
        kept = np.sort(varies[np.argsort(-filled[varies], kind="stable")[:MOST_COLUMNS]])
        unknown = np.setdiff1d(kept, numbers)
        counts = unknown[_hold_counts(1 - filled[unknown] / n)]
        measures = np.setdiff1d(kept, counts)
        # A word that most rows have is centred on its presence, so its absence is what is stored.
        least, greatest = min_max_axis(X, axis=0)
        is_common = greatest <= 0
        rows_with_word = np.where(is_common, n - filled, filled)
        rarity = 1 + np.log((1 + n) / (1 + rows_with_word[counts]))

        mean, variance = mean[measures], variance[measures]
        if share_a_unit and len(measures):
            variance = np.full_like(variance, variance.mean())
        deviation = np.sqrt(variance)
        seen = (np.stack([least, greatest])[:, measures] - mean) / deviation
        return cls(counts, rarity, measures, mean, deviation, seen, np.array(LONGEST_REACH))

    @property
    def width(self) -> int:
        return len(self.counts) + len(self.measures)

    def scaled(self, X: Any, within_range: bool = False) -> Any:
        """A CSR matrix's rows on the new scale: an array, or sparse if most values are 0.

        `within_range` moves a value beyond those of training to the nearest of them.
        """
        counts = X[:, self.counts]
        if counts.nnz:
            roots = np.sign(counts.data) * np.sqrt(np.abs(counts.data), dtype=float)
            counts.data = roots * self.rarity[counts.indices]
            counts = normalize(counts).astype(np.float32)
        standard = (X[:, self.measures].toarray() - self.mean) / self.deviation
        n_measures = max(len(self.measures), FEWEST_MEASURES if len(self.counts) else 1)
        if within_range:
            standard = standard.clip(*self.seen)
        measures = compress(standard, TAIL, self.reach) / n_measures**0.5
        if counts.nnz + measures.size < 0.2 * X.shape[0] * self.width:
            return sparse.hstack([counts, sparse.csr_matrix(measures)], "csr", np.float32)
        return np.hstack([counts.toarray(), measures], dtype=np.float32)


def _hold_counts(zeros: np.ndarray) -> np.ndarray:
    """Which columns to weight as counts, given each one's share of zeros."""
    often_zero = zeros > OFTEN
    is_a_sparse_table = len(zeros) > 0 and often_zero.sum() >= NEARLY_ALL * len(zeros)
    if not is_a_sparse_table:
        is_count = zeros > MOSTLY
    elif np.median(zeros) < AS_IN_WORD_COUNTS:
        # These are a network's activations. If the few that are seldom 0 were standardised, they
        # would outweigh hundreds of the others.
        is_count = np.ones(len(zeros), bool)
    else:
        is_count = often_zero
    return is_count & (is_count.sum() >= FEWEST_COUNTS)


# The representations on which a linear model is tried.
#
# Each view is a linear map of one of four bases. So an average of many fitted models folds into
# one set of weights for each base.

BASES = ("directions", "columns", "direction_kernel", "distance_kernel")  # cheapest first
COMPONENTS, LEADING, LANDMARKS = 512, 200, 1024
SHARPNESS = 2.0  # the kernels' γ, in units of 1 / the mean squared distance
MOST_CELLS, MOST_WEIGHTS = 2**28, 2**23  # of one view's table, and of one model on it
CHUNK_ROWS = 8192


@dataclass(frozen=True)
class Space:
    """The leading principal axes (PCA), and the rows that are Nyström's landmarks along them."""

    axes: np.ndarray
    origin: np.ndarray
    extent: np.ndarray  # the standard deviation along each axis
    landmarks: np.ndarray

    @classmethod
    def fit(cls, X: Any, axes: np.ndarray) -> Self:
        axes = axes[:, :LEADING].copy()
        points = X @ axes
        origin = points.mean(axis=0)
        return cls(axes, origin, points.std(axis=0), points[:LANDMARKS] - origin)

    def base(self, name: str, X: Any) -> Any:
        if name == "columns":
            return X
        points = X @ self.axes - self.origin
        if name == "distance_kernel":
            mean_square = max(2 * float(np.sum(self.extent**2)), 1e-12)
            return rbf_kernel(points, self.landmarks, SHARPNESS / mean_square)
        if name == "direction_kernel":
            return rbf_kernel(self.direction(points), self.direction(self.landmarks), SHARPNESS / 2)
        return self.direction(points)

    def direction(self, points: np.ndarray) -> np.ndarray:
        """Scale each axis by its deviation, so that the penalty favours the leading components."""
        return normalize(points * self.extent)


@dataclass(frozen=True, eq=False)
class View:
    base: str
    matrix: np.ndarray | None = None  # None leaves sparse columns as they are
    centre: np.ndarray | None = None

    def transform(self, X: Any, space: Space) -> Any:
        if self.matrix is None:
            return X
        table = np.empty((X.shape[0], self.matrix.shape[1]), np.float32)
        for start in range(0, len(table), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            table[rows] = space.base(self.base, X[rows]) @ self.matrix - self.centre
        return table

    def folded(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A model on this view, as weights on its base and a bias."""
        if self.matrix is None:
            return weights[:-1], weights[-1]
        return self.matrix @ weights[:-1], weights[-1] - self.centre @ weights[:-1]


def principal_axes(X: Any, seed: int) -> np.ndarray:
    """The directions in which the rows vary most, as columns. `X` is never made dense whole."""
    count = min(COMPONENTS, *X.shape)
    if X.shape[1] > 4 * COMPONENTS:  # not centred, which spends one axis on the mean
        return randomized_svd(X, count, n_iter=3, random_state=seed)[2].T.copy()
    mean = np.asarray(X.mean(axis=0)).ravel()
    chunks = (X[i : i + CHUNK_ROWS] for i in range(0, X.shape[0], CHUNK_ROWS))
    centred = ((x.toarray() if sparse.issparse(x) else x) - mean for x in chunks)
    return np.flip(linalg.eigh(sum(x.T @ x for x in centred), driver="evd")[1], 1)[:, :count].copy()


def views_of(X: Any, axes: np.ndarray, space: Space, n_rows: int, n_labels: int) -> Iterator[View]:
    """A view of each base, narrow enough for memory. `X` is a sample of the `n_rows` rows."""
    room, few = max(16, MOST_CELLS // n_rows), 4 * LANDMARKS
    for name in BASES:
        base = space.base(name, X[:few])
        if name == "directions":
            matrix = np.eye(base.shape[1], dtype=np.float32)[:, :room]
        elif name != "columns":  # Nyström's method
            sizes, vectors = linalg.eigh(base[:LANDMARKS], driver="evd")
            width = min(room, COMPONENTS if n_rows <= few else LEADING)
            kept = np.flatnonzero(sizes > 1e-5 * sizes[-1])[-width:]
            matrix = vectors[:, kept] / np.sqrt(sizes[kept])
        elif sparse.issparse(X) and X.shape[1] * n_labels <= MOST_WEIGHTS:
            yield View(name)
            continue
        else:
            matrix = axes[:, :room]
        table = base @ matrix
        length = max(float(table.var(axis=0).sum()) ** 0.5, 1e-3)  # the root mean square
        yield View(name, matrix / length, table.mean(axis=0) / length)
