"""How much a simulated annotator is drawn to each label. `labels` then makes the draw."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_same_order, column_names, first_few
from wlkit.labels.encoding import as_truth


def by_label(Y: Any, weights: Any, n_labels: int) -> np.ndarray:
    """A checked weight for each column of `Y`."""
    names = column_names(Y) or list(range(n_labels))
    if weights is None:
        return np.ones(len(names))
    if isinstance(weights, str):
        raise ValueError(
            f"weights cannot be {weights!r} here. For an object's size or location, give "
            "datasets.object_weights(data, 'size'), or 'location'."
        )
    if isinstance(weights, Mapping | pd.Series):
        by_name = dict(weights.items())
        if strangers := [name for name in by_name if name not in names]:
            raise ValueError(
                f"weights names {first_few(strangers)}, but the labels are {first_few(names)}."
            )
        weights = [by_name.get(name, 1.0) for name in names]
    vector = np.asarray(weights, dtype=float)
    if vector.shape != (len(names),):
        raise ValueError(f"Give one weight for each of the {len(names)} labels; got {vector.size}.")
    if not (np.isfinite(vector).all() and vector.min() >= 0 and vector.max() > 0):
        raise ValueError(f"weights must be finite, 0 or more, and not all 0; got {vector}.")
    return vector


def by_row(Y: Any, weights: Any, eligible: np.ndarray) -> np.ndarray:
    """The weights of the eligible entries. Where a row's are all 0, they are all 1."""
    table = _checked("weights", _in_order_of(Y, "weights", weights), eligible.shape)
    check_same_order("Y", Y, "weights", weights)
    table = table * eligible
    return np.where(table.any(axis=1, keepdims=True), table, eligible)


def by_cooccurrence(truth: np.ndarray) -> np.ndarray:
    """1 / how often each label goes with the row's true ones. Our reading of Zhu et al. 2025."""
    counts = truth.T.astype(float) @ truth
    given = (counts + 1) / (counts.diagonal()[:, None] + 2)  # P(j | i), which is never 0
    return 1 / _mean_over_true(truth, given)


def by_transition(Y: Any, transition: Any) -> np.ndarray:
    """The mean of the true labels' rows. A true label is named only by its own diagonal entry."""
    truth = as_truth(Y)
    if isinstance(transition, pd.DataFrame):
        transition = _in_order_of(Y, "transition", transition)
        if not isinstance(transition.index, pd.RangeIndex) or set(transition) == {
            *transition.index
        }:
            transition = _in_order_of(Y, "transition", transition.T).T
    matrix = _checked("transition", transition, (truth.shape[1],) * 2)
    if not matrix.any(axis=1).all():
        raise ValueError(f"Row {matrix.any(axis=1).argmin()} of transition is all 0. Give chances.")
    matrix = matrix / matrix.sum(axis=1, keepdims=True)
    wrong = matrix.diagonal() / truth.sum(axis=1, keepdims=True).clip(1)
    return np.where(truth, wrong, _mean_over_true(truth, matrix))


def _mean_over_true(truth: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """For each row, the mean of its true labels' rows of `matrix`; of all, if it has none."""
    chosen = truth | ~truth.any(axis=1, keepdims=True)
    return chosen @ matrix / chosen.sum(axis=1, keepdims=True)


def _in_order_of(Y: Any, name: str, table: Any) -> Any:
    """If both have named columns, the table's are matched to the labels by name."""
    names, given = column_names(Y), column_names(table)
    if not names or not given or names == list(range(len(names))):
        return table
    if given == list(range(len(given))):
        return table
    if len(given) != len(names) or set(given) != set(names):
        raise ValueError(f"{name} has {first_few(given)}, but the labels are {first_few(names)}.")
    return table[names]


def _checked(name: str, table: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        values = np.asarray(table, dtype=float)
    except (ValueError, TypeError):
        raise ValueError(f"{name} must hold numbers alone. Keep any names in its index.") from None
    if values.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}; got {values.shape}.")
    if not (np.isfinite(values).all() and values.min() >= 0):
        raise ValueError(f"{name} must be finite and 0 or more. Fill its gaps with 0.")
    return values
