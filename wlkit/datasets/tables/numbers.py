"""A column of cells as numbers, with either decimal mark and with a unit or a currency."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # a spreadsheet's own
EMPTY = ERRORS | {"", "n/a", "n.a.", "-", "--", "–", "—", "?", "\\n"}
GAPS = EMPTY | {"na", "nan", "null", "none", "."}

PLAIN = r"-?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9][0-9]?)?"  # as a program writes a number
WITH_MARK = {
    ".": r"-?(\d*|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][-+]?\d+)?",
    ",": r"-?(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?([eE][-+]?\d+)?",
}
CURRENCY = r"[A-Z]{0,2}\$|[¢-¥฿\u20a0-\u20c0]|Rs\.?|[A-Z]{3} "
UNIT = r"%|°[CF]?|[^\W\d_]{1,7}[23]?(?:/[^\W\d_]+[23]?)?\.?"
AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{CURRENCY})? ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<after> ?(?:{CURRENCY}|{UNIT}))?(?P<last_sign>-?)"
)
MOST_CATEGORIES, LARGEST = 20, float(np.finfo(np.float32).max)
SAME_SIGNS = str.maketrans("\u2212\u2019", "-'")


@dataclass(frozen=True)
class Numbers:
    """A column's cells, sorted into those that are numbers, gaps, and others.

    Attributes
    ----------
    stored : the value of each cell that was stored as a number, and NaN for the rest.
    digits : by position, the text of each number that was written out, without its unit.
    units : by position, the unit or currency of those that have one.
    others : the positions of the cells that are neither a number nor a gap.
    marks : the decimal marks with which the most cells can be read.
    count : of the cells that are numbers, with one mark or the other.
    """

    column: pd.Series
    stored: np.ndarray
    digits: pd.Series
    units: dict[int, str]
    others: list[int]
    marks: str
    count: int

    @classmethod
    def parse(cls, column: pd.Series, marks: str = ".,") -> Self:
        cells = pd.Series(column.array, dtype=column.dtype)  # attrs would slow each step
        is_stored = np.full(len(cells), pd.api.types.is_numeric_dtype(cells))
        if cells.dtype == object:
            is_stored = np.array([isinstance(cell, float) for cell in cells])
        stored = np.full(len(cells), np.nan)
        stored[is_stored] = cells[is_stored].to_numpy(float)
        digits = (cells[~is_stored] if is_stored.any() else cells).astype("string")

        units: dict[int, str] = {}
        others: list[int] = []
        if (is_odd := ~digits.str.fullmatch(PLAIN)).any():
            odd = digits[is_odd & ~digits.str.lower().isin(GAPS)]
            parsed = {cell: _digits_and_unit(cell) for cell in odd.unique()}
            found = {place: parsed[cell] for place, cell in odd.items() if parsed[cell]}
            others = [place for place in odd.index if place not in found]
            units = {place: pair[1] for place, pair in found.items() if pair and pair[1]}
            bare = {place: pair[0] for place, pair in found.items() if pair}
            digits = pd.concat([digits[~is_odd], pd.Series(bare, dtype=digits.dtype)]).sort_index()

        fits = {mark: digits.str.fullmatch(WITH_MARK[mark]).to_numpy(bool) for mark in marks}
        most = max(fit.sum() for fit in fits.values())
        marks = "".join(mark for mark in marks if fits[mark].sum() == most)
        count = int(np.sum(~np.isnan(stored)) + np.logical_or.reduce([*fits.values()]).sum())
        if most < len(digits):
            others = sorted([*others, *digits.index[~fits[marks[0]]]])
            digits = digits[fits[marks[0]]]
        return cls(column, stored, digits, units, others, marks, count)

    def are_codes(self) -> bool:
        """Such as 007; or 12A and 14B, whose letters are no unit."""
        units = {unit.strip() for unit in self.units.values()}
        is_attached = all(unit.isalpha() for unit in self.units.values())
        if len(units) > (1 if is_attached else 4):
            return True
        return bool(self.digits.str.fullmatch("0[0-9][0-9]+").any())

    def are_categories(self) -> bool:
        """Such as 1, 2, 3 and 4+: a few values, and too many that are no number to be slips."""
        filled = len(self.digits) + np.sum(~np.isnan(self.stored)) + len(self.others)
        return self.count < 0.8 * filled and self.column.nunique() <= MOST_CATEGORIES

    def values_and_unit(self, usual: str | None, trust_points: bool) -> tuple[np.ndarray, str]:
        """The floats and their unit. `usual` is the file's decimal mark, if that is known."""
        if self.others:
            raise self._slip(self.others[0])
        if len(self.marks) == 2 and usual is None:
            # No one format of decimals writes both 1.500 and 900.
            is_padded = self.digits.str.contains(r"\.\d\d0$").any()
            trust_points &= not is_padded or bool(self.digits.str.contains(".", regex=False).all())
            doubtful = self.digits[self.digits.str.contains("," if trust_points else "[.,]")]
            if len(doubtful):
                raise ValueError(
                    f"{describe(self.column, doubtful.index[0])}, where the mark may be for "
                    "decimals or for thousands. Say which with decimal='.' or ',' (--decimal)."
                )
        mark = usual if usual and usual in self.marks else self.marks[0]
        thousands = "[, ']" if mark == "." else "[. ']"
        numbers = self.digits.str.replace(thousands, "", regex=True).str.replace(",", ".")
        values = self.stored.copy()
        values[self.digits.index] = numbers.to_numpy(object).astype(float)
        if (too_large := np.abs(values) > LARGEST).any():
            raise self._slip(int(too_large.argmax()))
        unit = self._one_unit(values)
        return values / 100 if unit == "%" else values, unit

    def _one_unit(self, values: np.ndarray) -> str:
        """A bare number shares a currency. Beside 10% or 5k, though, it has two readings."""
        first = {unit.strip(): place for place, unit in reversed(self.units.items())}
        if first and not any(unicodedata.category(unit[-1]) == "Sc" for unit in first):
            bare = set(np.flatnonzero(np.abs(values) > 0).tolist()) - self.units.keys()
            first |= {"": min(bare)} if bare else {}
        if len(first) > 1:
            one, other = sorted(first.values())[:2]
            raise ValueError(
                f"{describe(self.column, other)}, in another unit than "
                f"{self.column.iloc[one]!r}. Convert them to one, or {as_text(self.column.name)}."
            )
        return next(iter(first), "")

    def _slip(self, place: int) -> ValueError:
        return ValueError(
            f"{describe(self.column, place)}, whose other cells are ordinary numbers. Correct or "
            f"empty it, or {as_text(self.column.name)}."
        )


def plain_numbers(cells: np.ndarray) -> tuple[np.ndarray, str] | None:
    """The values and possible decimal marks of the usual column, such as 1.5, -2 and 0.25.

    It is much quicker than `Numbers`. It gives None for any column that needs a closer look.
    """
    try:
        text = "\n" + "\n".join(cells)
        if text.encode().translate(None, b"0123456789.eE+-\n") or re.search("\n0[0-9]", text):
            return None
        values = (np.where(cells == "", "nan", cells) if "\n\n" in f"{text}\n" else cells).astype(
            float
        )
    except (TypeError, ValueError):  # a cell is no text, or no number
        return None
    if np.isnan(values).all() or np.nanmax(np.abs(values)) > LARGEST:
        return None
    if "." not in text:
        return values, ".,"
    shows_the_mark = not all(re.fullmatch(WITH_MARK[","], cell) for cell in cells[:20])
    return (values, ".") if shows_the_mark else None


def _digits_and_unit(cell: str) -> tuple[str, str] | None:
    if len(cell) > 40:
        return None
    text = unicodedata.normalize("NFKC", cell).translate(SAME_SIGNS).lstrip("'").strip()
    text = f"-{text[1:-1].strip()}" if text[:1] + text[-1:] == "()" else text
    if re.fullmatch(r"[-+]?inf(inity)?", text, re.I):
        return "1e999", ""
    if not (parts := AMOUNT.fullmatch(text)) or re.fullmatch(r"\d+-", text):  # such as the grade 2-
        return None
    sign = "-" if "-" in parts.group("sign", "inner_sign", "last_sign") else ""
    unit = ((parts["before"] or "") + (parts["after"] or "")).lower()
    return sign + parts["digits"], re.sub(r"(?<=\w\w)s?\.?$", "", unit)  # 1 day and 2 days


def describe(column: pd.Series, place: int) -> str:
    cell = str(column.iloc[place])[:60]
    return f"Row {column.index[place]} has {cell!r} in column {column.name!r}"


def as_text(name: Any) -> str:
    return f"give kinds={{{name!r}: 'text'}} (--kind {name}=text)"
