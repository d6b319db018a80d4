"""Several metrics at once."""

from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_alike, check_choice, column_names
from wlkit.labels.encoding import as_truth
from wlkit.labels.ranking import defined_mean, ratio
from wlkit.metrics.ranking import by_row, precision_along


def report(Y: Any, scores: Any, predictions: Any = None) -> pd.Series:
    """Every metric, as a Series; `hamming_loss` needs yes/no `predictions`.

    `attrs["left_out"]` counts, for each metric, the rows (for `mean_average_precision`, the
    labels) on which it is undefined. If there are any, the name of the Series says so.

    Examples
    --------
    >>> figures = report([[1, 0, 1], [0, 1, 0]], [[0.9, 0.5, 0.2], [0.1, 0.8, 0.3]])
    >>> figures[["average_precision", "ranking_loss"]].round(2).tolist()
    [0.92, 0.25]
    """
    rows = by_row(Y, scores)
    parts = {
        "average_precision": rows.pop("average_precision"),
        "mean_average_precision": precision_along(Y, scores, axis=0),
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


def by_label(Y: Any, scores: Any, predictions: Any = None) -> pd.DataFrame:
    """A row for each label: on how many rows it is `true`, and its `average_precision` over rows.

    `predictions` add how often it is `predicted`, and its `precision`, `recall` and `f1`. What is
    undefined is NaN.
    """
    columns = {
        "true": as_truth(Y).sum(axis=0),
        "average_precision": precision_along(Y, scores, axis=0),
    }
    if predictions is not None:
        truth, decided = as_answers(Y, predictions)
        right = np.sum(truth & decided, axis=0)
        columns["predicted"] = decided.sum(axis=0)
        columns["precision"] = ratio(right, columns["predicted"])
        columns["recall"] = ratio(right, columns["true"])
        columns["f1"] = f1_by_label(truth, decided)
    return pd.DataFrame(columns, column_names(Y)).rename_axis("label")


# Metrics of yes/no predictions.


def hamming_loss(Y: Any, predictions: Any) -> float:
    """The share of all yes/no decisions that are wrong. Lower is better."""
    truth, decided = as_answers(Y, predictions)
    return float(np.mean(truth != decided))


def f1(Y: Any, predictions: Any, average: str = "micro") -> float:
    """2 × right yeses / (yeses + true labels). Higher is better.

    "micro" counts all the labels together, so the common ones decide it. "macro" is the mean of
    each label's own F1, so a rare label counts as much; one never true or predicted is left out.
    """
    check_choice("average", average, ("micro", "macro"))
    truth, decided = as_answers(Y, predictions)
    if average == "micro":
        truth, decided = truth.reshape(-1, 1), decided.reshape(-1, 1)
    return defined_mean(f1_by_label(truth, decided))


def as_answers(Y: Any, predictions: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, decided = as_truth(Y), as_truth(predictions, "predictions")
    check_alike("Y", Y, truth, "predictions", predictions, decided)
    return truth, decided


def f1_by_label(truth: np.ndarray, decided: np.ndarray) -> np.ndarray:
    return ratio(2 * np.sum(truth & decided, axis=0), decided.sum(axis=0) + truth.sum(axis=0))
