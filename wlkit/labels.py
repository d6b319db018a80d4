"""Weak labels: building them from tags, and simulating them from true labels.

Weak labels are a table of int8 with a row for each example and a column for each label:
1 is known to be present, -1 is known to be absent, and 0 is unknown.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from wlkit import _annotators, _tagging
from wlkit._checks import check_choice, check_number, check_same_order, first_few, warn
from wlkit._encoding import ABSENT, KIND_NAMES, PRESENT, UNKNOWN, as_truth

__all__ = ["ABSENT", "PRESENT", "UNKNOWN", "complementary", "from_tags", "full", "single_positive"]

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
        uniformly. `datasets.object_weights` makes such a table from a photo's boxes.
    random_state : a seed.

    A row with no label to give stays all 0. A warning counts such rows.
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
    `transition` is a square table: row i has the chance of naming each label as absent when label
    i is true. A row of `Y` uses the mean over its true labels. The diagonal is the chance of a
    wrong answer, which names a true label.
    """
    if transition is not None and weights is not None:
        raise ValueError("Give either weights or transition, not both.")
    if transition is not None:
        return _draw(Y, ABSENT, per_row, _annotators.by_transition(Y, transition), random_state)
    if isinstance(weights, str):
        check_choice("weights, as a word,", weights, ["co-occurrence"])
        weights = _annotators.by_cooccurrence(as_truth(Y))
    return _reveal(Y, ABSENT, per_row, weights, random_state)


def full(Y: Any) -> Any:
    """True labels in the weak encoding, with nothing unknown. This is what `Supervised` takes."""
    return _like(Y, np.where(as_truth(Y), PRESENT, ABSENT))


def from_tags(
    present: Iterable[Any] | None = None,
    absent: Iterable[Any] | None = None,
    names: Iterable[Any] | None = None,
) -> pd.DataFrame:
    """Build weak labels from a column of tags known to be present, to be absent, or both.

    A cell is one tag, a list of tags, or empty (None, NaN or ""). Spaces round a tag are dropped;
    a string is never split. `names` fixes the columns; by default they are the tags seen, sorted.

    >>> from_tags(present=["cat", ["cat", "dog"]], absent=["dog", None])
       cat  dog
    0    1   -1
    1    1    1
    """
    given = {kind: c for kind, c in ((PRESENT, present), (ABSENT, absent)) if c is not None}
    if not given:
        raise ValueError("Give tags as present=..., absent=..., or both.")
    cells = {kind: _tag_column(KIND_NAMES[kind], column) for kind, column in given.items()}
    lengths = [len(column) for column in cells.values()]
    if len(set(lengths)) > 1:
        raise ValueError(
            f"present has {lengths[0]} rows but absent has {lengths[1]}. Give both a cell for "
            "every row, with None where there is no tag."
        )
    check_same_order("present", present, "absent", absent)
    index = next((c.index for c in given.values() if isinstance(c, pd.Series)), range(lengths[0]))

    seen = {tag for column in cells.values() for cell in column for tag in cell}
    position = {name: j for j, name in enumerate(_label_names(names, seen))}
    places = {
        kind: [(i, position[tag]) for i, cell in enumerate(column) for tag in cell]
        for kind, column in cells.items()
    }
    weak, both = _tagging.build(places, index, list(position))
    if both:
        raise ValueError(
            f"Row {both[0][0]!r} has {both[0][1]!r} as both present and absent. "
            "Remove the one that is wrong."
        )
    if names is None:
        remedy = "If they are, give lists, by column.str.split({}); if not, give names."
        _tagging.doubt_labels(position, remedy)
    return weak


def _reveal(Y: Any, kind: int, per_row: int, weights: Weights, random_state: Seed) -> Any:
    eligible = as_truth(Y) == (kind == PRESENT)
    if np.ndim(weights) == 2:  # type: ignore[arg-type]
        weight = _annotators.by_row(Y, weights, eligible)
    else:
        weight = eligible * _annotators.by_label(Y, weights, eligible.shape[1])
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


def _tag_column(name: str, column: Any) -> list[list[Any]]:
    if isinstance(column, str | pd.DataFrame | Mapping) or not isinstance(column, Iterable):
        raise ValueError(
            f"{name} must be one column with a cell for each row, such as table['tag'] or "
            f"['cat', 'dog']; got a {type(column).__name__}."
        )
    cells = (cell if pd.api.types.is_list_like(cell) else [cell] for cell in column)
    return [[tag for tag in map(_tidy_tag, cell) if tag != ""] for cell in cells]


def _tidy_tag(tag: Any) -> Any:
    tag = tag.item() if isinstance(tag, np.generic) else tag
    if pd.api.types.is_list_like(tag):
        raise ValueError(f"A tag must be a string or a number; got {tag!r}. Flatten that cell.")
    if pd.isna(tag):
        return ""
    if isinstance(tag, float) and tag.is_integer():  # pandas stores integers with gaps as floats
        return int(tag)
    return tag.strip() if isinstance(tag, str) else tag


def _label_names(names: Iterable[Any] | None, seen: set[Any]) -> list[Any]:
    in_order = sorted(seen, key=lambda tag: (isinstance(tag, str), tag))
    if names is None:
        if not seen:
            raise ValueError("Every cell is empty. Check that this is the column of tags.")
        return in_order
    listed = [_tidy_tag(name) for name in names]
    if len(set(listed)) < len(listed):
        twice = next(name for name in listed if listed.count(name) > 1)
        raise ValueError(f"names lists {twice!r} twice. List each label once.")
    if strangers := seen.difference(listed):
        raise ValueError(
            f"These tags are not in names: {first_few([t for t in in_order if t in strangers])}. "
            "Add them to names, or correct their spelling."
        )
    return listed
