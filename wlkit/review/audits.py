"""An audit: a small random sample, labelled in full, says how good a model is."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import bootstrap

from wlkit import metrics
from wlkit._util.checks import check_number
from wlkit.labels.encoding import as_truth
from wlkit.labels.simulation import Seed
from wlkit.metrics.ranking import by_row

RESAMPLES = 2000


def audit(
    Y: Any,
    scores: Any = None,
    predictions: Any = None,
    level: float = 0.95,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """The cardinality and, given `scores`, the metrics, each with a bootstrap interval.

    `Y` holds the true labels of a random sample of rows. mAP is left out, because a small sample
    overstates it. `predictions` add the Hamming loss, and the precision and recall over all the
    labels together. Below about 30 rows the intervals are too narrow.
    """
    check_number("level", level, above=0, below=1)
    truth = as_truth(Y)
    if len(truth) < 2:
        raise ValueError("An audit needs at least two rows. Label about a hundred.")
    each = {"cardinality": truth.sum(axis=1).astype(float)}
    if scores is not None:
        each |= by_row(Y, scores)
    shares = {}
    if predictions is not None:
        metrics.hamming_loss(Y, predictions)  # checks that they match
        yes = as_truth(predictions)
        each["hamming_loss"] = np.mean(truth != yes, axis=1)
        right = np.sum((truth == 1) & (yes == 1), axis=1)
        shares = {"precision": (right, yes.sum(axis=1)), "recall": (right, truth.sum(axis=1))}
    options: dict[str, Any] = {"n_resamples": RESAMPLES, "confidence_level": level, "batch": 100}
    options |= {"method": "percentile", "random_state": np.random.default_rng(random_state)}
    table: dict[str, tuple] = {}
    for name, values in each.items():
        if len(values := values[~np.isnan(values)]) > 1:
            low, high = bootstrap([values], np.mean, **options).confidence_interval
            table[name] = (values.mean(), low, high, len(values))
    for name, (right, total) in shares.items():
        if total.any():
            resampled = bootstrap([right, total], _share, paired=True, **options)
            table[name] = (_share(right, total), *resampled.confidence_interval, len(truth))
    return pd.DataFrame.from_dict(table, "index", columns=["estimate", "low", "high", "rows"])


def _share(right: np.ndarray, total: np.ndarray, axis: int = -1) -> np.ndarray:
    return right.sum(axis) / np.maximum(total.sum(axis), 1)
