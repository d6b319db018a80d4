"""A column of cells as numbers, under either decimal mark.

Arrow converts a column of plain numbers whole. Only one with currencies, thousands or slips is
read a cell at a time.
"""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

Readings = dict[str, tuple[np.ndarray, np.ndarray]]  # by mark: the values, and a mask of the slips

ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # a spreadsheet's own
EMPTY = ERRORS | {"", "n/a", "n.a.", "-", "--", "–", "—", "?", "\\n"}
GAPS = EMPTY | {"na", "nan", "null", "none", "."}
NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+{lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[-+]?\d+)?|[-+]?inf",
        re.I | re.A,
    )
    for mark, groups, lakhs in ((".", ", '", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (",", ". '", ""))
}
SAME_SIGNS = str.maketrans("\u2212\u2019", "-'")
DOLLARS = re.compile(r"\b[A-Z]{1,2}\$|^Rs\.? ?")  # such as US$, and rupees once they are normalised


def readings_of(column: pd.Series, marks: str) -> Readings:
    """A mark under which a column of plain numbers would have slips is left out."""
    no_slips = np.zeros(len(column), bool)
    held = pd.api.types.infer_dtype(column, skipna=False)
    if held in ("integer", "floating"):
        return dict.fromkeys(marks, (column.to_numpy(float), no_slips))
    for mark in marks if held == "string" else ():
        texts = pyarrow.array(column, pyarrow.large_string())
        if (values := _plain(texts, mark)) is not None:
            other = marks.replace(mark, "")
            if not other or any(_number(cell, other) is None for cell in texts[:20].to_pylist()):
                return {mark: (values, no_slips)}
            if not compute.any(compute.match_substring(texts, mark)).as_py():
                return dict.fromkeys(marks, (values, no_slips))
    return {mark: _cell_by_cell(column.to_numpy(object), mark) for mark in marks}


def _plain(texts: Any, mark: str) -> np.ndarray | None:
    """The values, if every cell is a gap or a number as a program writes it."""
    is_number = compute.match_substring_regex(texts, rf"^-?\d+([{mark}]\d+)?([eE][-+]?\d\d?)?$")
    if not compute.all(is_number).as_py():
        others = compute.unique(texts.filter(compute.invert(is_number)))
        if not all(cell.as_py().lower() in GAPS for cell in others):
            return None
        texts = compute.if_else(is_number, texts, None)
    texts = texts if mark == "." else compute.replace_substring(texts, ",", ".")
    return np.array(texts.cast(pyarrow.float64()))


def _cell_by_cell(cells: np.ndarray, mark: str) -> tuple[np.ndarray, np.ndarray]:
    codes, distinct = pd.factorize(cells)
    values = [_number(cell, mark) for cell in distinct]
    return np.array(values, float)[codes], np.array([value is None for value in values])[codes]


def _number(cell: Any, mark: str) -> float | None:
    if isinstance(cell, float):
        return cell
    if not isinstance(cell, str) or len(cell) > 40:
        return None
    if cell.lower() in GAPS:
        return np.nan
    text = DOLLARS.sub("", unicodedata.normalize("NFKC", cell).translate(SAME_SIGNS))
    text = "".join(sign for sign in text if unicodedata.category(sign) != "Sc")  # any currency's
    text = text.lstrip("'").strip()
    text = f"-{text[1:-1].strip()}" if text[:1] + text[-1:] == "()" else text
    text = f"-{text[:-1]}" if text.endswith("-") else text  # as accounting programs write it
    bare = text.removesuffix("%").rstrip()
    if not NUMBER[mark].fullmatch(bare):
        return None
    digits = re.sub("[, ']" if mark == "." else "[. ']", "", bare).replace(",", ".")
    return float(digits) / (1 if bare == text else 100)


def best_marks(readings: Readings) -> str:
    fewest = min(slips.sum() for _, slips in readings.values())
    return "".join(mark for mark, (_, slips) in readings.items() if slips.sum() == fewest)


def settle(
    column: pd.Series, readings: Readings, usual: str | None, trust_points: bool
) -> np.ndarray:
    """The column's numbers. `usual` is the file's decimal mark, if that is known."""
    marks = best_marks(readings)
    values, slips = readings[usual if usual and usual in marks else marks[0]]
    if (slips := slips | (np.abs(values) > np.finfo(np.float32).max)).any():
        row, cell = column.index[slips.argmax()], column.iloc[slips.argmax()]
        raise ValueError(
            f"Row {row} has {str(cell)[:60]!r} in column {column.name!r}, whose other "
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
