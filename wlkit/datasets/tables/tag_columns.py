"""A whole column of tags, whose cells explain each other."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from wlkit._util.checks import first_few
from wlkit._util.limits import LABELS, check_limit
from wlkit.datasets.tables.headers import as_string, fold
from wlkit.datasets.tables.numbers import GAPS
from wlkit.datasets.tables.tags import BARE_LIST, SEPARATORS, is_a_list, split_tags
from wlkit.labels.tags import doubt_about

BIT = r"(?:[01](?:\.0*)?|true|false)"
VECTOR = re.compile(rf"(?:\w*\()?[\[{{]?\s*{BIT}(?:[\s,;]+{BIT})+\s*[\]}}]?\)?", re.I)


def as_vectors(
    column: pd.Series, labels: Sequence[str] | None
) -> tuple[list[list[str]], list[str]] | None:
    """If each cell has a 0 or a 1 for every label: each row's tags, and the labels in order."""
    rows = []
    for cell in column:
        text = ", ".join(map(as_string, cell)) if isinstance(cell, list) else as_string(cell)
        if text.lower() not in GAPS and not VECTOR.fullmatch(text):
            return None
        rows.append([bit[0] in "1tT" for bit in re.findall(BIT, text, re.I)])
    if len(lengths := {len(row) for row in rows} - {0}) != 1:
        return None
    names = list(labels or map(str, range(max(lengths))))
    if len(names) != (length := max(lengths)):
        raise ValueError(
            f"Column {column.name!r} has {length} places of 0 and 1, but there are {len(names)} "
            "labels. Give labels= (--labels) a name for each place, in order."
        )
    return [[name for name, bit in zip(names, row, strict=False) if bit] for row in rows], names


def split_column(column: pd.Series, separators: str, listed: set[str]) -> list[list[str]]:
    """Each row's tags. Without `listed` labels, it refuses a column that has two readings."""
    keys = [cell if isinstance(cell, str) else repr(cell) for cell in column.tolist()]
    cells = dict(zip(keys, column.tolist(), strict=True))  # most cells repeat another
    split: dict[str, list[str]] = {}
    for key in (key for key in cells if is_a_list(cells[key])):
        try:
            split[key] = split_tags(cells[key], separators, listed)
        except ValueError as error:
            row = column.index[keys.index(key)]
            raise ValueError(f"Row {row}, column {column.name!r}: {error}") from None
    in_lists = {fold(tag) for tags in split.values() for tag in tags}

    plain = {key: as_string(cell) for key, cell in cells.items() if key not in split}
    known = listed | in_lists
    if not split and not listed:
        known |= _bracketed_labels([text for text in plain.values() if fold(text) not in GAPS])
    split |= {key: split_tags(text, separators, known) for key, text in plain.items()}
    _drop_full_stops(split, listed)
    if not listed:
        labels = sorted({tag for tags in split.values() for tag in tags})
        check_limit(len(set(map(fold, labels))), LABELS, "different labels")
        # Cells that are already split by a separator have shown that no other sign joins labels.
        shows_separator = any(len(split[key]) > 1 for key in plain)
        _check_labels(labels, in_lists, separators, shows_separator)
        if "NA" in plain.values() and labels and all(map(_is_a_code, labels)):
            raise ValueError(
                f"In column {column.name!r}, NA may be a label like {first_few(labels, 2)}, or no "
                "tag. List the labels, with it or without, as labels= (--labels)."
            )
    return [split[key] for key in keys]


def _bracketed_labels(texts: list[str]) -> set[str]:
    """[P1] is a label of its own, if other cells have no brackets and none is a list of several."""
    bracketed = [text for text in texts if BARE_LIST.fullmatch(text)]
    if len(bracketed) == len(texts) or any(len(split_tags(text)) != 1 for text in bracketed):
        return set()
    return set(map(fold, bracketed))


def _drop_full_stops(split: dict[str, list[str]], listed: set[str]) -> None:
    """Someone typed "soup." where the others typed "soup"."""
    labels = listed or {fold(tag) for tags in split.values() for tag in tags}
    for tags in split.values():
        for i, tag in enumerate(tags):
            if tag[-1:] == "." and fold(tag[:-1]) in labels and fold(tag) not in listed:
                tags[i] = tag[:-1]


def _check_labels(
    labels: list[str], in_lists: set[str], separators: str, shows_separator: bool
) -> None:
    remedy = "If they are, give tag_separators={} (--tag-separators)."
    # Someone who chose the separators has said that no other sign joins labels.
    may_join = separators in (SEPARATORS, "") and not shows_separator
    if doubt := doubt_about(labels, remedy, whole=in_lists, may_join=may_join):
        raise ValueError(f"{doubt} If they are right, list the labels as labels= (--labels).")


def _is_a_code(label: Any) -> bool:
    return label.isupper() and label.isalpha() and len(label) <= 5
