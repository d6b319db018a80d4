"""From cells of tags, as people and their tools write them, to weak labels."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from wlkit._util import limits
from wlkit._util.checks import first_few, warn
from wlkit._util.limits import LABELS, check_limit
from wlkit.datasets.tables.cell_text import as_string, fold
from wlkit.datasets.tables.numbers import EMPTY, GAPS
from wlkit.labels.tag_checks import doubt_about
from wlkit.labels.tags import build

SEPARATORS = ",;|\n"
OTHER_SCRIPTS = "，；、｜،؛"  # these separate too, unless the user chose the separators
QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""  # a string, as Python writes it
STRINGS = re.compile(rf"(?:c|set)?[\[({{](?:\s*(?:{QUOTED})(?:\s*,)?)*\s*[\])}}]")
BARE_LIST = re.compile(r"\[[^][]*\]|\{[^{}:]*\}|\([^()]*,[^()]*\)")
HOLDS_TAGS = re.compile(r"choices|accept|tags?|\w*labels?|taxonomy|name|category|class")
NO_TAG_WORDS = {"na", "nan", "none", "null"}  # unless one is listed as a label
NO_TAG = EMPTY | NO_TAG_WORDS
MOST_PIECES = 12  # of one label that has separators in it

Tags = Mapping[int, Iterable[tuple[int, str]]]  # for each kind, pairs of a position and a tag


def split_tags(cell: Any, separators: str = SEPARATORS, known: Collection[str] = ()) -> list[str]:
    """`known` are labels, folded, which stay whole whatever marks they have in them."""
    if not is_a_list(cell):
        text = as_string(cell)
        text = text[1:-1] if BARE_LIST.fullmatch(text) and fold(text) not in known else text
        parts = _split(text, separators + OTHER_SCRIPTS * (separators == SEPARATORS), known)
    else:
        parts = _inside(cell if isinstance(cell, list | dict) else _parsed(as_string(cell)))
    tags = (unicodedata.normalize("NFC", " ".join(part.split())) for part in parts)
    return [tag for tag in tags if fold(tag) in known or fold(tag) not in NO_TAG]


def is_a_list(cell: Any) -> bool:
    """Whether the cell says itself where each tag ends, as a list or an object does."""
    return isinstance(cell, list | dict) or _parsed(as_string(cell)) is not None


def _split(text: str, separators: str, known: Collection[str]) -> list[str]:
    """At each separator that is neither between brackets nor inside a known label."""
    if not separators:
        return [text]
    bracketed = "" if set(separators) & set("()[]") else r"\([^()]*\)|\[[^][]*\]|（[^（）]*）|"
    pieces = list(re.finditer(f"(?:{bracketed}[^{re.escape(separators)}])+", text))
    parts, first = [], 0
    while first < len(pieces):
        longer = range(min(first + MOST_PIECES, len(pieces)) - 1, first, -1)
        start = pieces[first].start()
        last = next((i for i in longer if fold(text[start : pieces[i].end()]) in known), first)
        parts.append(text[start : pieces[last].end()])
        first = last + 1
    return parts


def _parsed(text: str) -> Any:
    """A list or an object, as JSON, Python, NumPy or R writes it. None for any other text."""
    if text[-1:] not in tuple("])}"):
        return None
    if re.fullmatch(r"\[[\d\s]+\]", text):  # NumPy's numbers
        return text[1:-1].split()
    text = re.sub(rf"np\.str_\(({QUOTED})\)", r"\1", text)
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            if STRINGS.fullmatch(text):  # NumPy writes no commas, which Python would misread
                items = (ast.literal_eval(item) for item in re.findall(QUOTED, text))
                return [item.encode("utf-16", "surrogatepass").decode("utf-16") for item in items]
            if not re.match(r"""\{\s*['"]|\[\s*[\[({]""", text):
                return None
            is_json = re.match(r"""[^'"]*("|$)""", text) and not re.match(r"\[\s*\(", text)
            return json.loads(text) if is_json else ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None


def _inside(value: Any) -> list[str]:
    """The tags in a structure, such as Label Studio's choices or doccano's spans."""
    if isinstance(value, dict):
        keys = [key for key in value if HOLDS_TAGS.fullmatch(fold(key))]
        if all(as_string(mark) in ("", "0", "1", "False", "True") for mark in value.values()):
            return [str(key) for key, mark in value.items() if mark == 1]
        if not keys:
            raise ValueError(
                f"The tags cannot be found in {str(value)[:80]}. Give each cell a list of them."
            )
        if keys[0] == "taxonomy":
            return [" > ".join(_inside(path)) for path in value["taxonomy"]]
        return _inside(value[keys[0]])
    if not pd.api.types.is_list_like(value):
        return [as_string(value)]
    items = list(value)
    if len(items) == 3 and [isinstance(item, str) for item in items] == [False, False, True]:
        return items[2:]  # a span: its start, its end and its label
    return [tag for item in items for tag in _inside(item)]


def weak_labels(tags: Tags, index: pd.Index, names: Iterable[str] | None) -> pd.DataFrame:
    """Tags that differ only in case or spaces are one label, under their commonest spelling.

    A tag that a row has as both present and absent becomes unknown, and is listed in `attrs`.
    """
    pairs = {kind: list(given) for kind, given in tags.items()}
    counts = Counter(tag for given in pairs.values() for _, tag in given)
    merit = {tag: (n, unicodedata.is_normalized("NFKC", tag), tag) for tag, n in counts.items()}
    spelling = {fold(tag): tag for tag in sorted(counts, key=merit.__getitem__)}
    if names is None:
        spelling = dict(sorted(spelling.items()))
    else:
        listed = {fold(name): name for name in names}
        if unknown := [tag for key, tag in spelling.items() if key not in listed]:
            raise ValueError(
                f"These tags are not among the labels: {first_few(unknown)}. Correct their "
                "spelling or the tag_separators; or, if they are new, add them to the labels and "
                "fit again."
            )
        spelling = listed
    limits.check_shape(len(index), len(spelling))
    position = {key: j for j, key in enumerate(spelling)}
    column = {tag: position[fold(tag)] for tag in counts}

    places = {kind: [(row, column[tag]) for row, tag in given] for kind, given in pairs.items()}
    table, both = build(places, index, list(spelling.values()))
    if both:
        table.attrs["contradictions"] = both
        warn(
            "These rows have a tag as both present and absent, so it counts as unknown: "
            f"{first_few(both)}."
        )
    return table


# A whole column of tags, whose cells explain each other.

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
