"""From cells of tags, as people type them, to weak labels."""

import ast
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from wlkit import _limits
from wlkit._checks import first_few, warn
from wlkit.spreadsheets.cells import EMPTY
from wlkit.spreadsheets.sheets import as_string, fold

SEPARATORS = ",;|\n"
QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""  # a string, as Python writes it
DOUBTFUL = {"na", "nan", "none", "null"}  # a label, or the lack of one?


def split_tags(cell: Any, separators: str = SEPARATORS) -> list[str]:
    text = as_string(cell)
    parts = _listed(text)
    if parts is None:
        text = text[1:-1] if re.fullmatch(r"\[[^][]*\]", text) else text
        parts = re.split(f"[{re.escape(separators)}]", text) if separators else [text]
    tags = (" ".join(part.split()) for part in parts)
    return [unicodedata.normalize("NFC", tag) for tag in tags if fold(tag) not in EMPTY]


def _listed(text: str) -> list[str] | None:
    """The items of a list of strings, as Python, NumPy or JSON writes it."""
    if not re.fullmatch(rf"\[(?:\s*(?:{QUOTED})(?:\s*,)?)*\s*\]", text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            items = [ast.literal_eval(item) for item in re.findall(QUOTED, text)]
        return [item.encode("utf-16", "surrogatepass").decode("utf-16") for item in items]
    except (SyntaxError, ValueError):
        return None


def weak_labels(
    tags: Mapping[int, Iterable[tuple[int, str]]], index: pd.Index, names: Iterable[str] | None
) -> pd.DataFrame:
    """`tags` has pairs of a position in `index` and a tag, for each kind of weak label.

    A tag that a row has as both present and absent becomes unknown, and is listed in `attrs`.
    """
    pairs = {kind: list(given) for kind, given in tags.items()}
    counts = Counter(tag for given in pairs.values() for _, tag in given)
    spelling = {fold(tag): tag for tag in sorted(counts, key=lambda tag: (counts[tag], tag))}
    if names is None:
        spelling = dict(sorted(spelling.items()))
        if doubtful := [spelling[key] for key in sorted(DOUBTFUL & set(spelling))]:
            warn(f"{first_few(doubtful)} is read as a label. If it means no tag, empty its cells.")
    else:
        listed = {fold(name): name for name in names}
        if strangers := [tag for key, tag in spelling.items() if key not in listed]:
            raise ValueError(
                f"These tags are not among the labels: {first_few(strangers)}. Correct their "
                "spelling; or, if they are new, add them to the labels and fit again."
            )
        spelling = listed
    _limits.check_shape(len(index), len(spelling))
    position = {key: j for j, key in enumerate(spelling)}
    column = {tag: position[fold(tag)] for tag in counts}

    weak = np.zeros((len(index), len(spelling)), np.int8)
    places = [{(row, column[tag]) for row, tag in given} for given in pairs.values()]
    for kind, cells in zip(pairs, places, strict=True):
        for cell in cells:
            weak[cell] += kind
    table = pd.DataFrame(weak, index, list(spelling.values()), copy=False)
    if len(places) > 1 and (both := sorted(places[0] & places[1])):
        rows = index.tolist()
        table.attrs["contradictions"] = [(rows[row], table.columns[j]) for row, j in both]
        warn(
            "These rows have a tag as both present and absent, so it counts as unknown: "
            f"{first_few(table.attrs['contradictions'])}."
        )
    return table
