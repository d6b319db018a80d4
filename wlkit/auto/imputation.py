"""Cells that say nothing: an empty text, a text with no known word, or a missing image.

Zeros in their place would be a row unlike any in training, with confident and wrong scores. So a
sample of training rows stands in for such a cell, and the results are averaged.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_expit, logsumexp

SAMPLE_ROWS = 100
COMMON = 0.1  # if this share of the training cells were blank, the model has learned from them
CHUNK_ROWS = 64


class Encoded(NamedTuple):
    """A table as numbers. Each column of the table has a block of the matrix's columns."""

    matrix: Any
    starts: list[int]  # where each block begins
    blank: np.ndarray  # (rows, blocks)
    sample: Any  # the training sample, in the blocks that have one

    def filled_with_means(self) -> Any:
        """The matrix, with the sample's mean in each blank block."""
        if not self.blank.any():
            return self.matrix
        means = sparse.csr_matrix(self.sample.mean(axis=0))
        return self._filled(np.arange(len(self.blank)), means, np.zeros(len(self.blank), int))

    def averaged(self, logits_of: Callable[[Any], np.ndarray]) -> np.ndarray:
        """The logits. A row with a blank gets its mean probabilities over the sample."""
        logits, rows = logits_of(self.matrix), np.flatnonzero(self.blank.any(axis=1))
        count = self.sample.shape[0]
        for start in range(0, len(rows), CHUNK_ROWS):
            chunk = rows[start : start + CHUNK_ROWS]
            pairs = self._filled(
                chunk.repeat(count), self.sample, np.tile(range(count), len(chunk))
            )
            each = logits_of(pairs).reshape(len(chunk), count, -1)
            logits[chunk] = logsumexp(log_expit(each), axis=1) - logsumexp(log_expit(-each), axis=1)
        return logits

    def _filled(self, rows: np.ndarray, source: Any, source_rows: np.ndarray) -> Any:
        """These rows, each with its blank blocks taken from its own row of `source`."""
        blocks = []
        for j, (start, end) in enumerate(zip(self.starts, [*self.starts[1:], None], strict=True)):
            is_blank = self.blank[rows, j]
            own, other = self.matrix[rows, start:end], source[:, start:end]
            if is_blank.any():
                choice = (
                    np.ones(is_blank.sum()),
                    (np.flatnonzero(is_blank), source_rows[is_blank]),
                )
                chooser = sparse.csr_matrix(choice, (len(rows), other.shape[0]))
                own = sparse.diags(1.0 - is_blank) @ own + chooser @ other
            blocks.append(own)
        return sparse.hstack(blocks, "csr")


def sample_rows(n_rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n_rows)[:SAMPLE_ROWS]


def as_lists(block: Any) -> list[list[Any]]:
    """A block of the sample in the types that JSON has."""
    block = sparse.csr_matrix(block, dtype=float)
    return [block.data.round(4).tolist(), block.indices.tolist(), block.indptr.tolist()]


def from_lists(lists: list[list[Any]], width: int) -> Any:
    return sparse.csr_matrix(tuple(lists), (len(lists[2]) - 1, width), float)
