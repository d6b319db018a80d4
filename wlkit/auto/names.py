"""Each row's likeness to each label's name: the z of `trust`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import normalize

from wlkit.auto.representations import CHUNK_ROWS


@dataclass(frozen=True)
class Names:
    """The cosine of a row's embedding to each name, standardised for each label.

    A table may hold several embeddings in a row, such as a title's and an image's. Their cosines
    are added up, and an embedding of zeros, which stands for a gap, adds nothing.
    """

    name_starts: np.ndarray  # each embedding's first column
    name_vectors: np.ndarray  # (embeddings, labels, width)
    name_means: np.ndarray  # (embeddings, labels)
    name_deviations: np.ndarray  # of the sum, for each label

    @classmethod
    def of(cls, X: Any, vectors_by_start: dict[int, np.ndarray]) -> Self:
        """Learn the scales from a CSR matrix. Rows without a weak label serve as well as any."""
        starts = np.array(list(vectors_by_start))
        vectors = np.stack([_contrasted(each) for each in vectors_by_start.values()])
        means = np.zeros(vectors.shape[:2], np.float32)
        for i, start in enumerate(starts):
            rows = X[:, start : start + vectors.shape[2]]
            if filled := np.count_nonzero(rows.getnnz(axis=1)):
                means[i] = vectors[i] @ np.ravel(normalize(rows).sum(axis=0)) / filled
        unscaled = cls(starts, vectors, means, np.ones(vectors.shape[1], np.float32))
        return cls(starts, vectors, means, unscaled.scores(X).std(axis=0).clip(1e-6))

    def scores(self, X: Any) -> np.ndarray:
        z = np.zeros((X.shape[0], len(self.name_deviations)), np.float32)
        for first in range(0, len(z), CHUNK_ROWS):
            rows = slice(first, first + CHUNK_ROWS)
            for i, start in enumerate(self.name_starts):
                vectors = self.name_vectors[i]
                units = normalize(X[rows, start : start + vectors.shape[1]].toarray())
                z[rows] += (units @ vectors.T - self.name_means[i]) * units.any(axis=1)[:, None]
        return z / self.name_deviations


def _contrasted(vectors: np.ndarray) -> np.ndarray:
    """Take away most of what the names share, since some rows are near to every name.

    With two labels nothing is taken, or a row could never be high for both.
    """
    is_named = np.abs(vectors).sum(axis=1) > 0
    share = max(0, 1 - 2 / is_named.sum())
    return ((vectors - share * vectors[is_named].mean(axis=0)) * is_named[:, None]).astype("f4")
