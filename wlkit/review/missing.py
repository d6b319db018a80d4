"""The tags that a model thinks are missing."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from wlkit._checks import (
    check_alike,
    check_number,
    check_same_columns,
    check_same_order,
    column_names,
)
from wlkit._encoding import as_weak
from wlkit._trials import method_in
from wlkit.labels import UNKNOWN


def missing_tags(model: Any, X: Any, weak: Any, top: int = 100) -> pd.DataFrame:
    """The `top` pairs of a row and a label that are unknown and score highest, best first.

    `score` runs from 0 to 1. It is for ranking, and is not a calibrated probability.
    """
    check_number("top", top, at_least=1, whole=True)
    check_same_order("X", X, "weak", weak)
    known, logits = as_weak(weak), model.decision_function(X)
    check_alike("weak", weak, known, "the scores of X", logits, logits)
    learned = method_in(model).label_names_
    names = column_names(weak) or learned
    if learned != list(range(len(names))):
        check_same_columns("weak", names, learned)
    scores = np.where(known == UNKNOWN, logits, -np.inf).ravel()
    top = min(top, int(np.sum(known == UNKNOWN)))
    best = np.sort(np.argpartition(-scores, top - 1)[:top])
    best = best[np.argsort(-scores[best], kind="stable")]
    rows, labels = np.divmod(best, known.shape[1])
    index = weak.index if isinstance(weak, pd.DataFrame) else pd.RangeIndex(len(known))
    index = index if any(index.names) else index.to_flat_index().rename("row")
    columns = {"label": [names[j] for j in labels], "score": expit(scores[best].astype(float))}
    return pd.DataFrame(columns, index[rows])
