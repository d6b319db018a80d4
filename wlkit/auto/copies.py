"""Finding rows that are copies. On both sides of a fold, they would reward learning by heart."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

FEWEST_DISTINCT = 100  # a table with fewer different rows is one of categories
AGREEMENT = 0.9  # of the rows that are repeated, the share whose tags must be repeated too


def are_copies(X: Any, weak: np.ndarray) -> np.ndarray:
    """Which rows of a CSR matrix repeat both the features and the tags of an earlier row.

    Different examples can have the same features, and then each is evidence. So no row is a copy if
    the repeats often differ in their tags, or if the features are little more than a category.
    """
    rows = pd.DataFrame({"features": _hashes(X), "tags": _hashes(sparse.csr_matrix(weak))})
    rows = rows[weak.any(axis=1)]
    groups = rows.groupby("features")["tags"].agg(["size", "nunique"])
    agreement = (groups.loc[groups["size"] > 1, "nunique"] == 1).mean()

    is_copy = np.zeros(len(weak), bool)
    if agreement >= AGREEMENT and not _are_categories(X[rows.drop_duplicates("features").index]):
        is_copy[rows.index] = rows.duplicated()
    return is_copy


def _hashes(X: Any) -> np.ndarray:
    """A number for each row, which only equal rows share: a random projection."""
    return X @ np.random.default_rng(0).normal(size=X.shape[1])


def _are_categories(distinct: Any) -> bool:
    """Whether the rows are few, or half of their values are in columns that no other row has."""
    in_one_row = np.sum(distinct.getnnz(axis=0) == 1)
    return distinct.shape[0] < FEWEST_DISTINCT or 2 * in_one_row >= distinct.nnz
