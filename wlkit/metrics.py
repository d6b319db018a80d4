"""Multi-label metrics.

`Y` holds true labels (0 or 1) and `scores` any numbers that rank them, higher first; both have a
row for each example and a column for each label. Tied scores are treated as in scikit-learn: each
takes the lowest rank of its group. Rows or labels for which a metric is undefined are left out,
and `report` counts them.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from wlkit._checks import check_choice, column_names
from wlkit._encoding import as_truth
from wlkit._matching import check_alike
from wlkit._ranking import as_scores, defined_mean, misordered, ranked, ratio, weak_score

__all__ = [
    "average_precision",
    "by_label",
    "coverage",
    "f1",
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
    rows = by_row(Y, scores)
    parts = {
        "average_precision": rows.pop("average_precision"),
        "mean_average_precision": _precision(Y, scores, axis=0),
        **rows,
    }
    result = pd.Series({name: defined_mean(part) for name, part in parts.items()})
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
    hits = _hits(Y, scores)
    return {
        "average_precision": _precision(Y, scores, axis=1),
        "ranking_loss": misordered(hits),
        "one_error": _top_is_wrong(hits),
        "coverage": _depth(hits),
    }


def average_precision(Y: Any, scores: Any) -> float:
    """For each row, the precision at each of its true labels, averaged. Higher is better."""
    return defined_mean(_precision(Y, scores, axis=1))


def mean_average_precision(Y: Any, scores: Any) -> float:
    """mAP: each label's average precision over the rows, not interpolated. Higher is better."""
    return defined_mean(_precision(Y, scores, axis=0))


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


def hamming_loss(Y: Any, predictions: Any) -> float:
    """The share of all yes/no decisions that are wrong. Lower is better."""
    truth, decided = _answers(Y, predictions)
    return float(np.mean(truth != decided))


def f1(Y: Any, predictions: Any, average: str = "micro") -> float:
    """2 × right yeses / (yeses + true labels). Higher is better.

    "micro" counts all the labels together, so the common ones decide it. "macro" is the mean of
    each label's own F1, so a rare label counts as much; one never true or predicted is left out.
    """
    check_choice("average", average, ("micro", "macro"))
    truth, decided = _answers(Y, predictions)
    if average == "micro":
        truth, decided = truth.reshape(-1, 1), decided.reshape(-1, 1)
    return defined_mean(_f1(truth, decided))


def by_label(Y: Any, scores: Any, predictions: Any = None) -> pd.DataFrame:
    """A row for each label: on how many rows it is `true`, and its `average_precision` over rows.

    `predictions` add how often it is `predicted`, and its `precision`, `recall` and `f1`. What is
    undefined is NaN.
    """
    columns = {"true": as_truth(Y).sum(axis=0), "average_precision": _precision(Y, scores, axis=0)}
    if predictions is not None:
        truth, decided = _answers(Y, predictions)
        right = np.sum(truth & decided, axis=0)
        columns["predicted"] = decided.sum(axis=0)
        columns["precision"] = ratio(right, columns["predicted"])
        columns["recall"] = ratio(right, columns["true"])
        columns["f1"] = _f1(truth, decided)
    return pd.DataFrame(columns, column_names(Y)).rename_axis("label")


def _answers(Y: Any, predictions: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, decided = as_truth(Y), as_truth(predictions, "predictions")
    check_alike("Y", Y, truth, "predictions", predictions, decided)
    return truth, decided


def _f1(truth: np.ndarray, decided: np.ndarray) -> np.ndarray:
    return ratio(2 * np.sum(truth & decided, axis=0), decided.sum(axis=0) + truth.sum(axis=0))


def _precision(Y: Any, scores: Any, axis: int) -> np.ndarray:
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
