"""Weighting the scaled columns by what they hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from wlkit.training.scaling import LONGEST_REACH, compress

MOST_COLUMNS = 100_000  # beyond this, those that are most often 0 are left out
FEWEST_COUNTS = 20  # fewer such columns are no bag of words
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
    def of(cls, X: Any, numbers: Sequence[int] = (), share_a_unit: bool = False) -> Self:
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
    """The columns that are mostly 0, given each one's share of zeros.

    If nearly all the columns are often 0, those that are often 0 count too. A network's
    activations are 0 less often than word counts, and a few seldom are. Those few count as well,
    because standardised they would outweigh hundreds.
    """
    is_count = zeros > 0.5
    if np.sum(zeros > 0.1) >= 0.9 * len(zeros) > 0:
        is_count = (zeros > 0.1) | (np.median(zeros) < 0.75)
    return is_count & (is_count.sum() >= FEWEST_COUNTS)
