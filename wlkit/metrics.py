"""Multi-label metrics.

`Y` holds true labels (0 or 1) and `scores` any numbers that rank them, higher first; both have a
row for each example and a column for each label. A tie is always broken in the worst way. Rows
or labels for which a metric is undefined are left out, and `report` counts them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from wlkit._checks import as_matrix, check_alike, place
from wlkit.labels import ABSENT, PRESENT, as_truth, as_weak

__all__ = [
    "average_precision",
    "coverage",
    "hamming_loss",
    "mean_average_precision",
    "one_error",
    "ranking_loss",
    "report",
    "weak_score",
]


def report(Y: Any, scores: Any, predictions: Any = None) -> pd.Series:
    """Every metric, as a Series; `hamming_loss` needs yes/no `predictions`.

    `attrs["left_out"]` counts, for each metric, the rows (for `mean_average_precision`, the
    labels) on which it is undefined. If there are any, the name of the Series says so.
    """
    truth, values = _truth_and_scores(Y, scores)
    rows = _by_row(_ranked(truth, values))
    parts = {
        "average_precision": rows.pop("average_precision"),
        "mean_average_precision": _precision(_ranked(truth.T, values.T)),
        **rows,
    }
    result = pd.Series({name: _mean(part) for name, part in parts.items()})
    if predictions is not None:
        result["hamming_loss"] = hamming_loss(Y, predictions)
    left_out = {name: int(np.isnan(part).sum()) for name, part in parts.items()}
    result.attrs["left_out"] = left_out
    if any(left_out.values()):
        count, labels = left_out["ranking_loss"], left_out["mean_average_precision"]
        result.name = f"left out where undefined: {count} rows, {labels} labels"
    return result


def by_row(Y: Any, scores: Any) -> dict[str, np.ndarray]:
    """Each row's value of the four metrics that are means over rows; NaN where undefined."""
    return _by_row(_ranked(*_truth_and_scores(Y, scores)))


def _by_row(hits: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "average_precision": _precision(hits),
        "ranking_loss": _misordered(hits),
        "one_error": _top_is_wrong(hits),
        "coverage": _depth(hits),
    }


def average_precision(Y: Any, scores: Any) -> float:
    """For each row, the precision at each of its true labels, averaged. Higher is better."""
    return _over_rows(_precision, Y, scores)


def mean_average_precision(Y: Any, scores: Any) -> float:
    """mAP: each label's average precision over the rows, not interpolated. Higher is better."""
    truth, values = _truth_and_scores(Y, scores)
    return _mean(_precision(_ranked(truth.T, values.T)))


def ranking_loss(Y: Any, scores: Any) -> float:
    """The share of a row's (present, absent) pairs that are in the wrong order. Lower is better."""
    return _over_rows(_misordered, Y, scores)


def one_error(Y: Any, scores: Any) -> float:
    """The share of rows whose top label is absent. Lower is better."""
    return _over_rows(_top_is_wrong, Y, scores)


def coverage(Y: Any, scores: Any) -> float:
    """(depth - 1) / K, where depth is the rank of a row's last true label. Lower is better.

    This is both papers' convention. scikit-learn's `coverage_error` is the depth itself.
    """
    return _over_rows(_depth, Y, scores)


def hamming_loss(Y: Any, predictions: Any) -> float:
    """The share of all yes/no decisions that are wrong. Lower is better."""
    truth, decided = as_truth(Y), as_truth(predictions, "predictions")
    check_alike("Y", Y, truth, "predictions", predictions, decided)
    return float(np.mean(truth != decided))


def weak_score(weak: Any, scores: Any) -> float:
    """How well `scores` agree with weak labels, from 0 to 1. It needs no true label.

    For a present label: the share of the labels not known to be present that rank below it.
    For an absent label: the share of those not known to be absent that rank above it.
    The shares are averaged within each row, then over the rows that have any.
    """
    known, values = as_weak(weak), _as_scores(scores)
    check_alike("weak", weak, known, "scores", scores, values)
    total, count = np.zeros(len(known)), np.zeros(len(known))
    for kind in (PRESENT, ABSENT):
        if (mask := known == kind).any():
            share = 1 - _misordered(_ranked(mask, kind * values))
            weight = mask.sum(axis=1) * ~np.isnan(share)
            total += weight * np.nan_to_num(share)
            count += weight
    return _mean(_ratio(total, count))


def _ranked(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's truth from its highest score down. Within a tie the absent labels come first."""
    return np.take_along_axis(truth, np.lexsort((truth, -scores), axis=1), axis=1)


def _precision(hits: np.ndarray) -> np.ndarray:
    precision_at_rank = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return _ratio((precision_at_rank * hits).sum(axis=1), hits.sum(axis=1))


def _misordered(hits: np.ndarray) -> np.ndarray:
    absent_above = (~hits).cumsum(axis=1)
    return _ratio((absent_above * hits).sum(axis=1), hits.sum(axis=1) * (~hits).sum(axis=1))


def _top_is_wrong(hits: np.ndarray) -> np.ndarray:
    return np.where(hits.any(axis=1), ~hits[:, 0], np.nan)


def _depth(hits: np.ndarray) -> np.ndarray:
    last_hit = (hits * np.arange(hits.shape[1])).max(axis=1)
    return np.where(hits.any(axis=1), last_hit / hits.shape[1], np.nan)


def _over_rows(metric: Callable[[np.ndarray], np.ndarray], Y: Any, scores: Any) -> float:
    return _mean(metric(_ranked(*_truth_and_scores(Y, scores))))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


def _mean(values: np.ndarray) -> float:
    defined = np.sort(values[~np.isnan(values)])  # sorted, so that rounding ignores row order too
    return float(defined.mean()) if len(defined) else float("nan")


def _truth_and_scores(Y: Any, scores: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, values = as_truth(Y), _as_scores(scores)
    check_alike("Y", Y, truth, "scores", scores, values)
    return truth, values


def _as_scores(scores: Any) -> np.ndarray:
    values = as_matrix("scores", scores, "Give the result of decision_function.").astype(float)
    if np.isnan(values).any():
        where = place(scores, *np.argwhere(np.isnan(values))[0])
        raise ValueError(f"scores has NaN at {where}. Check the model that gave them.")
    return values
