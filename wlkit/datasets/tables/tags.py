"""From cells of tags, as people and their tools write them, to weak labels."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import pandas as pd

from wlkit._util import limits
from wlkit._util.checks import first_few, warn
from wlkit.datasets.tables.headers import as_string, fold
from wlkit.datasets.tables.numbers import EMPTY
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
        if strangers := [tag for key, tag in spelling.items() if key not in listed]:
            raise ValueError(
                f"These tags are not among the labels: {first_few(strangers)}. Correct their "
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
