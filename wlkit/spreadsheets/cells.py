"""What a column of cells holds (numbers, text or paths of photos), and its values."""

import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit._checks import warn
from wlkit.spreadsheets.sheets import as_string

Readings = dict[str, tuple[np.ndarray, np.ndarray]]  # what `_numbers` gives, by decimal mark

KINDS = ("number", "text", "photo", "ignore")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp")
ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # a spreadsheet's own
EMPTY = ERRORS | {"", "n/a", "n.a.", "-", "--", "–", "—", "?", "\\n"}
GAPS = EMPTY | {"na", "nan", "null", "none", "."}
DECIDING_SHARE = 0.8  # if this share of a column's cells are of one kind, the rest are slips
NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[-+]?\d+)?|[-+]?inf",
        re.I | re.A,
    )
    for mark, groups in ((".", ", '"), (",", ". '"))
}
SAME_SIGNS = str.maketrans("\u2212\u2019", "-'", "$€£¥")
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
    readings = {
        name: {mark: _numbers(column, mark) for mark in decimal or ".,"}
        for name, column in cells.items()
        if kinds.get(name, "number") == "number"
    }
    chosen = {name: kinds.get(name) or _kind(cells[name], readings[name]) for name in cells}
    numeric = [name for name in cells if chosen[name] == "number"]
    # A column that reads only one way, such as 1,5, settles those that read both, such as 1,500.
    marks = {mark for name in numeric if len(mark := _best_marks(readings[name])) == 1}
    if marks:
        usual = min(marks) if len(marks) == 1 else None
    # With no sign either way, 1.500 is taken as a decimal, unless semicolons suggest otherwise.
    trust_points = not marks and usual is None and cells.attrs.get("separator") != ";"

    columns: dict[str, Any] = {}
    for name, column in cells.items():
        if chosen[name] == "number":
            columns[name] = _settle(column, readings[name], usual, trust_points)
        elif chosen[name] == "photo":
            columns[name] = _photos(column, folder)
        elif chosen[name] == "text":
            text = column.map(as_string)
            columns[name] = text.mask(text.str.lower().isin(EMPTY)).astype("string")
    table = pd.DataFrame(columns, cells.index)
    table.attrs = cells.attrs | {"decimal": decimal or usual}
    return table


def _numbers(column: pd.Series, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, and a mask of the cells that are neither numbers nor gaps."""
    codes, distinct = pd.factorize(column.to_numpy())
    values = [_number(cell, mark) for cell in distinct]
    return np.array(values, float)[codes], np.array([value is None for value in values])[codes]


def _number(cell: Any, mark: str) -> float | None:
    if isinstance(cell, float):
        return cell
    if len(cell) > 40:
        return None
    if cell.lower() in GAPS:
        return np.nan
    text = unicodedata.normalize("NFKC", cell).translate(SAME_SIGNS).lstrip("'").strip()
    text = f"-{text[1:-1].strip()}" if text[:1] + text[-1:] == "()" else text
    bare = text.removesuffix("%").rstrip()
    if not NUMBER[mark].fullmatch(bare):
        return None
    digits = re.sub("[, ']" if mark == "." else "[. ']", "", bare).replace(",", ".")
    return float(digits) / (1 if bare == text else 100)


def _best_marks(readings: Readings) -> str:
    fewest = min(slips.sum() for _, slips in readings.values())
    return "".join(mark for mark, (_, slips) in readings.items() if slips.sum() == fewest)


def _kind(column: pd.Series, readings: Readings) -> str:
    filled = ~np.logical_and.reduce([np.isnan(v) & ~slips for v, slips in readings.values()])
    if not filled.any():
        warn(f"Column {column.name!r} is empty, or holds unsaved formulas, and is left out.")
        return "ignore"
    numbers = np.logical_or.reduce([~np.isnan(values) for values, _ in readings.values()])
    text = column[filled].map(as_string).astype(object)
    if numbers.sum() >= DECIDING_SHARE * filled.sum():
        return "text" if text.str.fullmatch(r"0\d\d+").any() else "number"  # codes, such as 007
    names_a_photo = text.str.lower().str.endswith(PHOTO_SUFFIXES) & ~text.str.contains("://")
    if names_a_photo.mean() >= DECIDING_SHARE:
        return "photo"
    if text.str.fullmatch(DATE).mean() >= DECIDING_SHARE:
        warn(f"Column {column.name!r} holds dates, and is left out. Numbers of days would do.")
        return "ignore"
    if numbers.sum() > filled.sum() / 2:
        row = column.index[(filled & ~numbers).argmax()]
        warn(
            f"Column {column.name!r} is read as text, because of cells such as "
            f"{str(column[row])[:60]!r} in row {row}. If it holds numbers, empty those cells."
        )
    return "text"


def _settle(
    column: pd.Series, readings: Readings, usual: str | None, trust_points: bool
) -> np.ndarray:
    """The column's numbers. `usual` is the file's decimal mark, if that is known."""
    marks = _best_marks(readings)
    values, slips = readings[usual if usual and usual in marks else marks[0]]
    if (slips := slips | (np.abs(values) > np.finfo(np.float32).max)).any():
        row = column.index[slips.argmax()]
        raise ValueError(
            f"Row {row} has {str(column[row])[:60]!r} in column {column.name!r}, whose other "
            f"cells are ordinary numbers. Correct or empty it, or give kinds="
            f"{{{column.name!r}: 'text'}} (--kind {column.name}=text)."
        )
    if len(marks) == 2 and usual is None:
        for row, cell in column[~np.isnan(values) & (values != readings[","][0])].items():
            if "," in cell or not trust_points:
                raise ValueError(
                    f"Row {row} has {cell!r} in column {column.name!r}, where the mark may be for "
                    "decimals or for thousands. Say which with decimal='.' or ',' (--decimal)."
                )
    return values


def _photos(column: pd.Series, folder: Path) -> pd.Series:
    paths = []
    for row, cell in column.map(as_string).items():
        path = None if cell.lower() in GAPS else (folder / cell.replace("\\", "/")).absolute()
        if path is not None and not os.path.isfile(path):
            raise ValueError(
                f"Row {row} names the photo {cell[:200]!r} in column {column.name!r}, which is not "
                f"in {folder.absolute()}. Correct or empty the cell, or give kinds="
                f"{{{column.name!r}: 'ignore'}} (--kind {column.name}=ignore)."
            )
        paths.append(path)
    return pd.Series(paths, column.index, object)
