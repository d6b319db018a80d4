"""Metrics of yes/no predictions."""

from typing import Any

import numpy as np

from wlkit._util.checks import check_alike, check_choice
from wlkit.labels.encoding import as_truth
from wlkit.labels.ranking import defined_mean, ratio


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
