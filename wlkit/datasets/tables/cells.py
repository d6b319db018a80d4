"""What a column of cells holds (numbers, text or paths of photos), and its values."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import warn
from wlkit.datasets.tables import label_studio
from wlkit.datasets.tables.headers import as_string
from wlkit.datasets.tables.numbers import EMPTY, GAPS, Readings, best_marks, readings_of, settle
from wlkit.encoders.photos import SUFFIXES, check_suffix

KINDS = ("number", "text", "photo", "ignore")
DECIDING_SHARE = 0.8  # if this share of a column's cells are of one kind, the rest are slips
WITH_A_UNIT = re.compile(r"[-+]?\d[\d.,]* ?([^\W\d]{1,4}\.?|°\w?)|([A-Z]{3}) \d[\d.,]*")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|{MONTH})[-/. ]\d\d(?:\d\d)?"
    rf"|{MONTH} \d\d?,? \d{{4}})(?:[ T,]+\d\d?:\d\d.*)?",
    re.I,
)


def typed(
    cells: pd.DataFrame,
    kinds: Mapping[str, str],
    decimal: str | None,
    folder: Path,
    usual: str | None = None,
) -> pd.DataFrame:
    """Numbers as floats, text as strings and photos as paths.

    `kinds` and `decimal` overrule the guesses. `usual` is the decimal mark if no column shows it.
    """
    given = {name: _without_lists(column) for name, column in cells.items()}
    readings = {
        name: readings_of(column, decimal or ".,")
        for name, column in given.items()
        if kinds.get(name, "number") == "number"
    }
    chosen = {name: kinds.get(name) or _kind(given[name], readings[name]) for name in cells}
    numeric = [name for name in cells if chosen[name] == "number"]
    # A column that reads only one way, such as 1,5, settles those that read both, such as 1,500.
    marks = {mark for name in numeric if len(mark := best_marks(readings[name])) == 1}
    if marks:
        usual = min(marks) if len(marks) == 1 else None
    # With no sign either way, 1.500 is taken as a decimal, unless semicolons suggest otherwise.
    trust_points = not marks and usual is None and cells.attrs.get("separator") != ";"

    columns: dict[str, Any] = {}
    for name, column in given.items():
        if chosen[name] == "number":
            columns[name] = settle(column, readings[name], usual, trust_points)
        elif chosen[name] == "photo":
            columns[name] = _photos(column, folder).to_numpy()
        elif chosen[name] == "text":
            texts = [None if (text := as_string(c)).lower() in EMPTY else text for c in column]
            columns[name] = pd.array(texts, "string")
    table = pd.DataFrame(columns, cells.index)
    table.attrs = cells.attrs | {"decimal": decimal or usual}
    return table


def describes_an_item(ids: pd.Series) -> bool:
    """Whether a column of ids holds photos or phrases, and not codes."""
    cells = [as_string(cell) for cell in ids[:1000]]
    is_phrase = [" " in cell or (len(cell) > 3 and not cell.isascii()) for cell in cells]
    return _are_photos(cells) or 2 * sum(is_phrase) > len(cells)


def _are_photos(cells: list[str]) -> bool:
    names = (cell.lower().endswith(SUFFIXES) and "://" not in cell for cell in cells)
    return sum(names) >= DECIDING_SHARE * len(cells)


def _kind(column: pd.Series, readings: Readings) -> str:
    name = column.name
    filled = ~np.logical_and.reduce([np.isnan(v) & ~slips for v, slips in readings.values()])
    if not filled.any():
        warn(f"Column {name!r} is empty, or holds unsaved formulas, and is left out.")
        return "ignore"
    numbers = np.logical_or.reduce([~np.isnan(values) for values, _ in readings.values()])
    if numbers.sum() >= DECIDING_SHARE * filled.sum():
        whole = np.logical_or.reduce([values == values.round() for values, _ in readings.values()])
        return "text" if whole.any() and _has_codes(column[whole]) else "number"

    cells = [as_string(cell) for cell in column.to_numpy()[filled]]
    if _are_photos(cells) or isinstance(column.iloc[filled.argmax()], os.PathLike):
        return "photo"
    if sum(map(bool, map(DATE.fullmatch, cells))) >= DECIDING_SHARE * len(cells):
        warn(f"Column {name!r} holds dates, and is left out. Numbers of days would do.")
        return "ignore"
    if numbers.sum() > filled.sum() / 2:
        place = (filled & ~numbers).argmax()
        warn(
            f"Column {name!r} is read as text, because of cells such as "
            f"{str(column.iloc[place])[:60]!r} in row {column.index[place]}. If it holds numbers, "
            "empty those cells."
        )
    _doubt_text(name, cells[:1000])
    return "text"


def _has_codes(column: pd.Series) -> bool:
    """Such as 007."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    return bool(column.astype("string[pyarrow]").str.fullmatch("0[0-9][0-9]+").any())


def _doubt_text(name: Any, cells: list[str]) -> None:
    if _are_photos([cell.partition("?")[0].replace("://", "") for cell in cells]):
        warn(
            f"Column {name!r} holds the addresses of photos, and is read as text. Download them, "
            "and give their paths."
        )
    units = [found[1] or found[2] for found in map(WITH_A_UNIT.fullmatch, cells) if found]
    if len(units) >= DECIDING_SHARE * len(cells) and len(set(units)) < 3 and len(set(cells)) > 10:
        warn(
            f"Column {name!r} is read as text, because its numbers have a unit, as in "
            f"{cells[0]!r}. Remove the unit, or give kinds={{{name!r}: 'text'}} to keep it so."
        )


def _without_lists(column: pd.Series) -> pd.Series:
    """A list among the features, such as one of keywords, is read as their text."""
    if column.dtype != object or {list, dict}.isdisjoint(map(type, column.to_numpy())):
        return column
    texts = [", ".join(map(as_string, c)) if isinstance(c, list) else as_string(c) for c in column]
    return pd.Series(texts, column.index, object, column.name)


def _photos(column: pd.Series, folder: Path) -> pd.Series:
    paths = []
    for row, cell in column.map(as_string).items():
        path = None if cell.lower() in GAPS else (folder / cell.replace("\\", "/")).absolute()
        if path is not None and not os.path.isfile(path):
            path = label_studio.local_copy(cell, folder.absolute())
            if path is None:
                raise ValueError(
                    f"Row {row} names the photo {cell[:200]!r} in column {column.name!r}, which is "
                    f"not in {folder.absolute()}. Correct or empty the cell, or give kinds="
                    f"{{{column.name!r}: 'ignore'}} (--kind {column.name}=ignore)."
                )
        if path is not None:
            check_suffix(path)
        paths.append(path)
    return pd.Series(paths, column.index, object)
