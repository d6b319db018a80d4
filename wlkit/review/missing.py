"""The tags that a model thinks are missing."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from wlkit._util.checks import (
    check_alike,
    check_number,
    check_same_columns,
    check_same_order,
    column_names,
)
from wlkit.labels import UNKNOWN
from wlkit.labels.encoding import as_weak
from wlkit.training.pipelines import method_in

BLOCK = 2**21


def missing_tags(
    model: Any, X: Any, weak: Any, top: int = 100, *, per_label: bool = False
) -> pd.DataFrame:
    """The `top` pairs of a row and a label that are unknown and score highest, best first.

    With `per_label`, it lists the `top` rows of each label in turn, so that a label which is seldom
    tagged is not crowded out. `score` runs from 0 to 1. It is a probability only if the model is
    calibrated, and does not then count the row's own tags as evidence.
    """
    check_number("top", top, at_least=1, whole=True)
    check_same_order("X", X, "weak", weak)
    known, logits = as_weak(weak), model.decision_function(X)
    check_alike("weak", weak, known, "the scores of X", logits, logits)
    learned = method_in(model).label_names_
    names = column_names(weak) or learned
    if learned != list(range(len(names))):
        check_same_columns("weak", names, learned)

    if per_label:
        lists = [_best(logits[:, j], known[:, j], top) for j in range(len(names))]
        rows = np.concatenate(lists)
        labels = np.repeat(np.arange(len(names)), [len(found) for found in lists])
    else:
        rows, labels = np.divmod(_best(logits.ravel(), known.ravel(), top), len(names))
    index = weak.index if isinstance(weak, pd.DataFrame) else pd.RangeIndex(len(known))
    index = index if any(index.names) else index.to_flat_index().rename("row")
    scores = expit(logits[rows, labels].astype(float))
    return pd.DataFrame({"label": [names[j] for j in labels], "score": scores}, index[rows])


def _best(logits: np.ndarray, known: np.ndarray, top: int) -> np.ndarray:
    """The positions of the highest unknown entries, best first. A block is searched at a time."""
    best = np.zeros(0, int)
    for start in range(0, len(logits), BLOCK):
        best = np.concatenate(
            [best, start + np.flatnonzero(known[start : start + BLOCK] == UNKNOWN)]
        )
        if len(best) > top:
            best = np.sort(best[np.argpartition(-logits[best], top - 1)[:top]])
    return best[np.argsort(-logits[best], kind="stable")]
