"""From a sheet's rows to a frame: finding the header, and the rows that belong under it."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util import limits
from wlkit._util.checks import first_few, warn
from wlkit.datasets.tables.cell_text import as_string, fold

Row = tuple[int, list[Any]]  # its number as a spreadsheet shows it, and its cells
HEADER_ROWS = 100  # the header is among this many rows from the top
TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\b:?", re.I)


def limited(rows: Iterator[Row]) -> Iterator[Row]:
    cells = 0
    for number, row in rows:
        cells += len(row)
        if number > limits.ROWS or cells > limits.TABLE_CELLS:
            limits.check_limit(number - HEADER_ROWS, limits.ROWS, "rows")
            limits.check_limit(cells, limits.TABLE_CELLS, "cells")
        yield number, row


def named_row(rows: list[Row], wanted: Sequence[str]) -> int | None:
    """The fullest of the top rows that have all the wanted names: a title may have one too."""
    names, top = set(map(fold, wanted)), [row for _, row in rows[:HEADER_ROWS]]
    able = [i for i, row in enumerate(top) if not names or _has_names(row, names)]
    filled = {i: sum(cell != "" for cell in top[i]) for i in able}
    enough = max(filled.values(), default=0)
    if not names and enough > 2:
        enough -= 1  # the header may lack a name for the first column
    return next((i for i in able if filled[i] >= enough), None)


def _has_names(row: list[Any], names: set[str]) -> bool:
    text = fold(" ".join(map(str, row)))  # which rules most rows out at once
    is_possible = all(name.partition(".")[0] in text for name in names)
    return is_possible and names <= set(map(fold, distinct(_names(row))))


def under_header(rows: Iterable[Row], wanted: Sequence[str], is_text: bool) -> pd.DataFrame:
    """The cells, indexed by their rows' numbers."""
    rows = iter(rows)
    top = list(islice(rows, HEADER_ROWS))
    if (start := named_row(top, wanted)) is None:
        check_names(_names(top[named_row(top, ()) or 0][1]) if top else [], wanted)
        raise ValueError("It has no header. Give the names, then a row an item.")
    header = distinct(_names(top[start][1]))
    width = max(j + 1 for j, name in enumerate(header) if name)

    body = _Body(top[start][1], width)
    below = _under_qualtrics_header(header, top[start + 1 :])
    fitted = map(body.fitted, chain(below, rows))
    table = np.fromiter(chain.from_iterable(fitted), object).reshape(-1, width)
    folded = set(map(fold, wanted))
    totals = _totals(body, table, [j for j, name in enumerate(header) if fold(name) in folded])
    for number in totals:
        warn(f"Row {number} looks like a total, and is left out.")
    body.check(totals, is_text)

    kept = ~np.isin(body.numbers, totals)
    table = table[kept] if totals else table
    if unnamed := [j + 1 for j in range(width) if not header[j] and (table[:, j] != "").any()]:
        warn(f"Columns without a name are left out: {first_few(unnamed)}.")
    cells = pd.DataFrame(table, np.array(body.numbers)[kept], header[:width], object, copy=False)
    cells = cells.drop(columns="") if "" in header[:width] else cells
    cells.attrs["repeats"] = repeats(_names(top[start][1]))
    return cells


def _names(row: list[Any]) -> list[str]:
    return [" ".join(as_string(cell).split()) for cell in row]


def distinct(names: Sequence[Any]) -> list[Any]:
    """A name that is repeated becomes name.1, name.2 and so on, as in pandas."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        result.append(f"{name}.{seen[fold(name)]}" if name != "" and seen[fold(name)] else name)
        seen[fold(name)] += 1
    return result


def repeats(names: Sequence[Any]) -> list[list[Any]]:
    """The distinct names of each group of columns that share a name."""
    groups: dict[str, list[Any]] = {}
    for name, own in zip(names, distinct(names), strict=True):
        groups.setdefault(fold(name), []).append(own)
    return [group for key, group in groups.items() if key and len(group) > 1]


def _under_qualtrics_header(header: list[Any], rows: list[Row]) -> list[Row]:
    """Under the names it has the questions, and in a text file also a row of its own ids."""
    first = [[str(cell) for cell in row] for _, row in rows[:2]]
    for skipped, cells in enumerate(first, 1):
        if re.match(r"""\{['"]ImportId""", cells[0]):
            return rows[skipped:]
    # Its workbooks have no such row. There the questions begin with the same names in words.
    names = dict(zip(map(str, header), first[0], strict=False)) if first else {}
    is_questions = (
        names.get("ResponseId") == "Response ID" or names.get("StartDate") == "Start Date"
    )
    return rows[1:] if is_questions else rows


class _Body:
    """The rows under a header, which pass once. It notes what is wrong with them."""

    def __init__(self, header: list[Any], width: int) -> None:
        self.header, self.width = [str(cell).lower() for cell in header], width
        self.numbers: list[int] = []
        self.short: dict[int, int] = {}  # the number of cells
        self.long: list[int] = []
        self.last: deque[Row] = deque(maxlen=3)

    def check(self, totals: list[int], is_text: bool) -> None:
        if not self.numbers:
            raise ValueError("It has no rows under its header. Give the names, then a row an item.")
        if long := [number for number in self.long if number not in totals]:
            raise ValueError(
                f"Row {long[0]} has more cells than the header has names. Name every column, and "
                "put quotes round a cell that holds the separator."
            )
        short = [(number, n) for number, n in self.short.items() if number not in totals]
        if is_text and short and self._are_broken_rows(short):
            raise ValueError(
                f"Rows {short[0][0]} and {short[1][0]} are short, and together make one row. Put "
                "quotes round a cell that has a line break; or end each row with its separators."
            )

    def _are_broken_rows(self, short: list[tuple[int, int]]) -> bool:
        """Whether the short rows are all pairs that a line break inside a cell has split.

        A row may also be short because its program leaves out the last empty cells.
        """
        if len(short) % 2:
            return False
        for (row, cells), (next_row, next_cells) in zip(short[::2], short[1::2], strict=True):
            together = cells + next_cells - 1  # the broken cell is in both
            if next_row != row + 1 or together != self.width:
                return False
        return True

    def fitted(self, numbered: Row) -> list[Any]:
        """The row, with as many cells as the header has."""
        number, row = numbered
        if str(row[0]).lower() == self.header[0] and [str(c).lower() for c in row] == self.header:
            return []  # the header again
        self.numbers.append(number)
        self.last.append(numbered)
        if len(row) == self.width:
            return row
        limits.check_limit(len(self.numbers) * self.width, limits.TABLE_CELLS, "cells")
        if len(row) < self.width:
            self.short[number] = len(row)
        elif any(cell != "" for cell in row[self.width :]):
            self.long.append(number)
        return row[: self.width] + [""] * (self.width - len(row))


def check_names(header: Sequence[Any], wanted: Iterable[Any]) -> None:
    names = Counter(map(fold, header))
    if lacking := [name for name in wanted if fold(name) not in names]:
        raise ValueError(
            f"It has no column {first_few(lacking)}. Its columns are {first_few(header, 20)}."
        )
    if twice := [name for name, count in names.items() if name and count > 1]:
        raise ValueError(f"More than one column is named {first_few(twice)}. Rename them.")


def _totals(body: _Body, table: np.ndarray, tag_columns: list[int]) -> list[int]:
    """The numbers of the last rows that have a word such as Total, and otherwise only numbers.

    In a column of tags that word may be a real tag. Then the numbers must be their columns' sums.
    """
    totals = []
    for number, row in body.last:
        place, word = next((j, str(cell)) for j, cell in enumerate(row) if cell != "")
        others = [j for j in range(len(row)) if j != place and row[j] != ""]
        has_words = any(re.search(r"[^\W\d]", str(row[j])) for j in others)
        if number == body.numbers[0] or not TOTAL.fullmatch(word) or has_words:
            continue
        above = table[: body.numbers.index(number)]
        if place not in tag_columns or all(
            j < body.width and _adds_up(above[:, j], row[j]) for j in others
        ):
            totals.append(number)
    return totals


def _adds_up(cells: Any, total: Any) -> bool:
    written = pd.Series([*cells, total]).astype(str).str.replace(",", ".")
    numbers = pd.to_numeric(written.str.replace(r"[^-\d.]", "", regex=True), errors="coerce")
    return bool(np.isclose(numbers.iloc[:-1].sum(), numbers.iloc[-1], rtol=1e-4))
