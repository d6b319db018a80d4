"""Weak labels that are simulated from true ones."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from wlkit._util.checks import (
    check_choice,
    check_number,
    check_same_order,
    column_names,
    first_few,
    warn,
)
from wlkit.labels.encoding import ABSENT, KIND_NAMES, PRESENT, as_truth

Weights: TypeAlias = (
    Mapping[Any, float] | Sequence[float] | np.ndarray | pd.Series | pd.DataFrame | str | None
)
Seed = int | np.random.Generator | None


def single_positive(
    Y: Any, *, per_row: int = 1, weights: Weights = None, random_state: Seed = None
) -> Any:
    """Keep one of each row's present labels, and hide everything else.

    Parameters
    ----------
    Y : the true labels, a DataFrame or array of 0 and 1. The result is of the same type.
    per_row : how many labels to keep in a row. A row that has fewer gives all it has.
    weights : how much each label attracts the annotator, as a sequence or by name (labels not
        named get 1). A label is chosen in proportion to its weight; None is uniform choice.
        A table like `Y` gives each row its own, and a row whose weights are all 0 chooses
        uniformly. `datasets.object_weights` makes such a table from an image's boxes.
    random_state : a seed.

    A row with no label to give stays all 0. A warning counts such rows.

    Examples
    --------
    >>> single_positive(np.array([[0, 1, 0], [1, 0, 0]])).tolist()
    [[0, 1, 0], [1, 0, 0]]
    >>> int(single_positive(np.array([[1, 1, 0]])).sum())  # one of the two is kept
    1
    """
    return _reveal(Y, PRESENT, per_row, weights, random_state)


def complementary(
    Y: Any,
    *,
    per_row: int = 1,
    weights: Weights = None,
    random_state: Seed = None,
    transition: Any = None,
) -> Any:
    """Keep one of each row's absent labels, as -1, and hide everything else.

    The arguments are those of `single_positive`, with two more kinds of annotator.

    weights="co-occurrence" prefers labels that seldom go with the row's true ones.
    `transition` is a square table: row i has the probability of naming each label as absent when
    label i is true. A row of `Y` uses the mean over its true labels. The diagonal is the
    probability of a wrong answer, which names a true label.

    Examples
    --------
    >>> complementary(np.array([[1, 1, 0], [0, 1, 1]])).tolist()
    [[0, 0, -1], [-1, 0, 0]]
    """
    if transition is not None and weights is not None:
        raise ValueError("Give either weights or transition, not both.")
    if transition is not None:
        return _draw(Y, ABSENT, per_row, by_transition(Y, transition), random_state)
    if isinstance(weights, str):
        check_choice("weights, as a word,", weights, ["co-occurrence"])
        weights = by_cooccurrence(as_truth(Y))
    return _reveal(Y, ABSENT, per_row, weights, random_state)


def full(Y: Any) -> Any:
    """True labels in the weak encoding, with nothing unknown. This is what `Supervised` takes."""
    return _like(Y, np.where(as_truth(Y), PRESENT, ABSENT))


def _reveal(Y: Any, kind: int, per_row: int, weights: Weights, random_state: Seed) -> Any:
    eligible = as_truth(Y) == (kind == PRESENT)
    if np.ndim(weights) == 2:  # type: ignore[arg-type]
        weight = by_row(Y, weights, eligible)
    else:
        weight = eligible * by_label(Y, weights, eligible.shape[1])
    return _draw(Y, kind, per_row, weight, random_state)


def _draw(Y: Any, kind: int, per_row: int, weight: np.ndarray, random_state: Seed) -> Any:
    check_number("per_row", per_row, at_least=1, whole=True)
    eligible = weight > 0

    # A race: each label waits an exponential time with its weight as the rate. The first to
    # arrive are a draw without replacement, in proportion to the weights.
    waits = np.random.default_rng(random_state).exponential(size=eligible.shape)
    waits = np.divide(waits, weight, out=np.full_like(waits, np.inf), where=eligible)
    first = np.zeros_like(eligible)
    np.put_along_axis(first, np.argsort(waits, axis=1)[:, :per_row], True, axis=1)

    available = eligible.sum(axis=1)
    notes, of_all, name = [], f"of {len(eligible):,} rows have", KIND_NAMES[kind]
    if none := np.sum(available == 0):
        notes.append(f"{none:,} {of_all} no {name} label to give, and stay all 0 (unknown).")
    if few := np.sum((available > 0) & (available < per_row)):
        notes.append(f"{few:,} {of_all} fewer than {per_row} {name} labels, and give them all.")
    if notes:
        warn(" ".join(notes))
    return _like(Y, kind * (first & eligible))


def _like(Y: Any, weak: np.ndarray) -> Any:
    weak = weak.astype(np.int8)
    return pd.DataFrame(weak, Y.index, Y.columns) if isinstance(Y, pd.DataFrame) else weak


# How much a simulated annotator is drawn to each label. `labels` then makes the draw.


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
        if unknown := [name for name in by_name if name not in names]:
            raise ValueError(
                f"weights names {first_few(unknown)}, but the labels are {first_few(names)}."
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
