"""The representations on which a linear model is tried.

Each view is a linear map of one of four bases. So an average of many fitted models folds into
one set of weights for each base.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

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
    def of(cls, X: Any, axes: np.ndarray) -> Self:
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

    def of(self, X: Any, space: Space) -> Any:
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
