"""From tags to a table of weak labels, and doubts about the labels that come out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_same_order, first_few
from wlkit.labels.encoding import ABSENT, KIND_NAMES, PRESENT
from wlkit.labels.tag_checks import doubt_about

Places = Mapping[int, Iterable[tuple[int, int]]]  # for each kind, pairs of a row and a column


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
    weak, both = build(places, index, list(position))
    if both:
        raise ValueError(
            f"Row {both[0][0]!r} has {both[0][1]!r} as both present and absent. "
            "Remove the one that is wrong."
        )
    # A cell that is a list has said where each of its tags ends.
    lists = (cell for column in given.values() for cell in column if isinstance(cell, list | tuple))
    whole = {str(tag).strip().casefold() for cell in lists for tag in cell}
    remedy = "If they are, give lists, by column.str.split({})."
    if names is None and (doubt := doubt_about(position, remedy, whole)):
        raise ValueError(f"{doubt} If each is one label, list the labels as names.")
    return weak


def build(places: Places, index: Any, names: Sequence[Any]) -> tuple[pd.DataFrame, list[tuple]]:
    """The weak labels, and each row and label that is both present and absent, and so unknown."""
    weak = np.zeros((len(index), len(names)), np.int8)
    present, absent = (
        np.array(list(places.get(kind, ())), int).reshape(-1, 2) for kind in (PRESENT, ABSENT)
    )
    weak[*present.T] = PRESENT
    both = np.unique(absent[weak[*absent.T] == PRESENT], axis=0)
    weak[*absent.T] = ABSENT
    weak[*both.T] = 0
    table = pd.DataFrame(weak, index, list(names), copy=False)
    rows = table.index[both[:, 0]].tolist()
    return table, [(row, names[j]) for row, j in zip(rows, both[:, 1], strict=True)]


def _tag_column(name: str, column: Any) -> list[list[Any]]:
    if isinstance(column, str | pd.DataFrame | Mapping) or not isinstance(column, Iterable):
        raise ValueError(
            f"{name} must be one column with a cell for each row, such as table['tag'] or "
            f"['cat', 'dog']; got a {type(column).__name__}."
        )
    cells = (cell if pd.api.types.is_list_like(cell) else [cell] for cell in map(_plain, column))
    return [[tag for tag in map(_tidy_tag, cell) if tag != ""] for cell in cells]


def _plain(value: Any) -> Any:
    """NumPy's and PyTorch's numbers as Python's. Two equal tensors would be two labels."""
    return value.tolist() if hasattr(value, "tolist") else value


def _tidy_tag(tag: Any) -> Any:
    tag = _plain(tag)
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
    if unknown := seen.difference(listed):
        raise ValueError(
            f"These tags are not in names: {first_few([t for t in in_order if t in unknown])}. "
            "Add them to names, or correct their spelling."
        )
    return listed
