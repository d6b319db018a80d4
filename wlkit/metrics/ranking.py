"""Metrics of a ranking."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from wlkit._util.checks import check_alike
from wlkit.labels.encoding import as_truth
from wlkit.labels.ranking import as_scores, defined_mean, misordered, ranked, ratio


def by_row(Y: Any, scores: Any) -> dict[str, np.ndarray]:
    """Each row's value of the four metrics that are means over rows; NaN where undefined."""
    hits = _hits(Y, scores)
    return {
        "average_precision": precision_along(Y, scores, axis=1),
        "ranking_loss": misordered(hits),
        "one_error": _top_is_wrong(hits),
        "coverage": _depth(hits),
    }


def average_precision(Y: Any, scores: Any) -> float:
    """For each row, the precision at each of its true labels, averaged. Higher is better."""
    return defined_mean(precision_along(Y, scores, axis=1))


def mean_average_precision(Y: Any, scores: Any) -> float:
    """mAP: each label's average precision over the rows, not interpolated. Higher is better."""
    return defined_mean(precision_along(Y, scores, axis=0))


def ranking_loss(Y: Any, scores: Any) -> float:
    """The share of a row's (present, absent) pairs that are in the wrong order. Lower is better."""
    return defined_mean(misordered(_hits(Y, scores)))


def one_error(Y: Any, scores: Any) -> float:
    """The share of rows whose top label is absent. Lower is better."""
    return defined_mean(_top_is_wrong(_hits(Y, scores)))


def coverage(Y: Any, scores: Any) -> float:
    """(depth - 1) / K, where depth is the rank of a row's last true label. Lower is better.

    This is both papers' convention. scikit-learn's `coverage_error` is the depth itself.
    """
    return defined_mean(_depth(_hits(Y, scores)))


def precision_along(Y: Any, scores: Any, axis: int) -> np.ndarray:
    """The average precision of each row (`axis` 1) or of each label (`axis` 0)."""
    truth, values = _checked(Y, scores)
    at_or_above = rankdata(-values, "max", axis=axis)
    true_at_or_above = rankdata(np.where(truth, at_or_above, np.inf), "max", axis=axis)
    return ratio(np.sort(truth * true_at_or_above / at_or_above, axis).sum(axis), truth.sum(axis))


def _top_is_wrong(hits: np.ndarray) -> np.ndarray:
    return np.where(hits.any(axis=1), ~hits[:, 0], np.nan)


def _depth(hits: np.ndarray) -> np.ndarray:
    last_hit = (hits * np.arange(hits.shape[1])).max(axis=1)
    return np.where(hits.any(axis=1), last_hit / hits.shape[1], np.nan)


def _hits(Y: Any, scores: Any) -> np.ndarray:
    """The truth of each row, from its highest score down."""
    return ranked(*_checked(Y, scores))


def _checked(Y: Any, scores: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, values = as_truth(Y), as_scores(scores)
    check_alike("Y", Y, truth, "scores", scores, values)
    return truth, values
