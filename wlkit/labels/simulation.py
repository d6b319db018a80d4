"""Weak labels that are simulated from true ones."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from wlkit._util.checks import check_choice, check_number, warn
from wlkit.labels import annotators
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
        return _draw(Y, ABSENT, per_row, annotators.by_transition(Y, transition), random_state)
    if isinstance(weights, str):
        check_choice("weights, as a word,", weights, ["co-occurrence"])
        weights = annotators.by_cooccurrence(as_truth(Y))
    return _reveal(Y, ABSENT, per_row, weights, random_state)


def full(Y: Any) -> Any:
    """True labels in the weak encoding, with nothing unknown. This is what `Supervised` takes."""
    return _like(Y, np.where(as_truth(Y), PRESENT, ABSENT))


def _reveal(Y: Any, kind: int, per_row: int, weights: Weights, random_state: Seed) -> Any:
    eligible = as_truth(Y) == (kind == PRESENT)
    if np.ndim(weights) == 2:  # type: ignore[arg-type]
        weight = annotators.by_row(Y, weights, eligible)
    else:
        weight = eligible * annotators.by_label(Y, weights, eligible.shape[1])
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
