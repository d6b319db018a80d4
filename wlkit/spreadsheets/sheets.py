"""From a CSV, TSV or Excel file to its cells: the separator, the header and the rows under it."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit import _limits, _reading
from wlkit._checks import first_few, warn

Row = tuple[int, list[Any]]  # its number as a spreadsheet shows it, and its cells
SEPARATORS = ",;\t|"
HEADER_ROWS = 100  # the header is among this many rows from the top
LONGEST_CELL, MOST_CELLS = 2**24, 200_000_000
PLAIN = str.maketrans("\u2018\u2019", "''", "\u200b\ufeff")  # apostrophes; invisible marks
TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\b:?", re.I)


def fold(text: Any) -> str:
    """The form in which names that differ only in case or spaces are equal."""
    text = unicodedata.normalize("NFKC", str(text)).translate(PLAIN)
    return " ".join(text.casefold().split())


def read_cells(
    path: Path,
    wanted: Sequence[str],
    sheet: str | None = None,
    encoding: str | None = None,
    usual_encoding: str | None = None,
) -> pd.DataFrame:
    """The cells under the header that has the `wanted` names, indexed by their row numbers.

    A cell is a stripped string, or a float if Excel stored a number. `attrs` has the separator.
    """
    content, separator = _reading.read_bytes(path), None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("It is an old or locked Excel file. Save it as .xlsx or CSV, unlocked.")
    if content.startswith(b"PK\3\4"):
        rows = _choose_sheet(_workbook(content), wanted, sheet)
    elif sheet is not None:
        raise ValueError("Only an Excel file has sheets. Leave out sheet=.")
    else:
        text = _reading.as_text(content, encoding, usual_encoding)
        separator = _separator(text, wanted)
        rows = list(_limited(_split(text, separator, strict=True)))
        _warn_of_swallowed_rows(rows, separator)
    cells = _under_header(rows, wanted, ragged=separator is None)
    cells.attrs["separator"] = separator
    return cells


def _limited(rows: Iterator[Row]) -> Iterator[Row]:
    cells = 0
    for number, row in rows:
        cells += len(row)
        _limits.check_limit(number, _limits.ROWS + HEADER_ROWS, "rows")
        _limits.check_limit(cells, MOST_CELLS, "cells")
        yield number, row


def _split(text: str, separator: str, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None))
    number = 0
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        for number, row in enumerate(reader, 1):
            if any(cells := [cell.strip() for cell in row]) and cells != ["```"]:
                yield number, cells
    except csv.Error as error:
        raise ValueError(
            f"Row {number + 1} has a quotation mark that is not closed, or has text after it "
            f'({error}). Put the whole cell in quotes, and write a mark inside it as "".'
        ) from None


def _warn_of_swallowed_rows(rows: list[Row], separator: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    if suspects := [
        number
        for number, row in rows
        for cell in row
        if "\n" in cell and 0 < cell.count(separator) == cell.count("\n") * (len(row) - 1)
    ]:
        warn(
            f"A quoted cell in row {first_few(suspects)} seems to hold whole rows. If so, "
            "remove the stray quotation marks."
        )


def _separator(text: str, wanted: Sequence[str]) -> str:
    def merit(separator: str) -> tuple[int, ...]:
        rows = list(islice(_split(text[: 2**23], separator, strict=False), HEADER_ROWS))
        if wanted and (header := _named_row(rows, wanted)) is not None:
            return 1, len(rows[header][1])
        widths = Counter(len(row) for _, row in reversed(rows))  # in a tie the lower row wins
        width, count = widths.most_common(1)[0] if rows else (0, 0)
        return 0, count if width > 1 else 0, width

    return max(SEPARATORS, key=merit)


def _workbook(content: bytes) -> dict[str, list[Row]]:
    from openpyxl import load_workbook  # slow to import

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) <= _limits.BYTES:
            merged = any(b"mergeCell " in archive.read(name) for name in archive.namelist())
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not use
                book = load_workbook(io.BytesIO(content), read_only=not merged, data_only=True)
                shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                return {sheet.title: list(_limited(_sheet_rows(sheet))) for sheet in shown}
    except _limits.LimitError:
        raise
    except Exception as error:  # openpyxl raises many kinds on a damaged file
        raise ValueError(
            f"It is damaged, or is not an Excel workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    raise ValueError(f"Unpacked it is over wlkit's limit of {_limits.BYTES:,} bytes. Give a part.")


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    if sheet.parent.read_only:
        sheet.reset_dimensions()  # some programs record them wrongly
    else:  # a cell that is merged down several rows belongs to each
        _limits.check_limit(sheet.max_row * sheet.max_column, MOST_CELLS, "cells")
        for block in list(sheet.merged_cells.ranges):
            sheet.unmerge_cells(block.coord)
            for below in range(block.min_row + 1, block.max_row + 1):
                sheet.cell(below, block.min_col, sheet.cell(block.min_row, block.min_col).value)
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [
            float(c) if type(c) in (int, float) else "" if c is None else str(c).strip()
            for c in row
        ]
        if any(cell != "" for cell in cells):
            yield number, cells


def _choose_sheet(book: dict[str, list[Row]], wanted: Sequence[str], name: str | None) -> list[Row]:
    if name is not None:
        found = [title for title in book if fold(title) == fold(name)]
    else:
        filled = [title for title, rows in book.items() if rows]
        found = [t for t in filled if _named_row(book[t], wanted) is not None] or filled[:1]
    if len(found) != 1:
        raise ValueError(
            f"Its sheets are {first_few(list(book))}. Choose a filled one with sheet=."
        )
    return book[found[0]]


def _named_row(rows: list[Row], wanted: Sequence[str]) -> int | None:
    """The fullest of the top rows that have all the wanted names: a title may have one too."""
    names, top = set(map(fold, wanted)), [row for _, row in rows[:HEADER_ROWS]]
    able = [i for i, row in enumerate(top) if names <= {fold(as_string(cell)) for cell in row}]
    filled = {i: sum(cell != "" for cell in top[i]) for i in able}
    enough = max(filled.values(), default=0)
    if not names and enough > 2:
        enough -= 1  # the header may lack a name for the first column
    return next((i for i in able if filled[i] >= enough), None)


def _under_header(rows: list[Row], wanted: Sequence[str], ragged: bool) -> pd.DataFrame:
    if (start := _named_row(rows, wanted)) is None:
        names = [as_string(cell) for cell in rows[_named_row(rows, ()) or 0][1]] if rows else []
        lacking = [name for name in wanted if fold(name) not in map(fold, names)]
        raise ValueError(
            f"It has no column {first_few(lacking)}. Its columns are {first_few(names, 20)}."
        )
    header = [" ".join(as_string(cell).split()) for cell in rows[start][1]]
    if twice := [name for name, count in Counter(map(fold, header)).items() if name and count > 1]:
        raise ValueError(f"More than one column is named {first_few(twice)}. Rename them.")
    again = [str(cell).lower() for cell in rows[start][1]]
    body = [(n, row) for n, row in rows[start + 1 :] if [str(c).lower() for c in row] != again]
    width = max(j + 1 for j, name in enumerate(header) if name)
    for total in [row for row in body[1:][-3:] if _is_total(row[1])]:
        warn(f"Row {total[0]} looks like a total, and is left out.")
        body.remove(total)
    if not body:
        raise ValueError("It has no rows under its header. Give the names, then a row an item.")
    _limits.check_limit(len(body) * len(header), MOST_CELLS, "cells")
    for number, row in body:
        if any(cell != "" for cell in row[width:]):
            raise ValueError(
                f"Row {number} has more cells than the header has names. Name every column, and "
                "put quotes round a cell that holds the separator."
            )
    if short := [number for number, row in body if len(row) < width and not ragged]:
        warn(f"These rows are short, so their last cells count as empty: {first_few(short)}.")
    padded = [row[:width] + [""] * (width - len(row)) for _, row in body]
    cells = pd.DataFrame(padded, [number for number, _ in body], header[:width], dtype=object)
    if unnamed := [j + 1 for j in range(width) if not header[j] and (cells.iloc[:, j] != "").any()]:
        warn(f"Columns without a name are left out: {first_few(unnamed)}.")
    return cells.loc[:, cells.columns != ""]


def _is_total(row: list[Any]) -> bool:
    """The word, and after it nothing but numbers."""
    first, *rest = (str(cell) for cell in row if cell != "")
    return bool(TOTAL.fullmatch(first)) and not re.search(r"[^\W\d]", "".join(rest))


def as_string(cell: Any) -> str:
    """Excel stores 12 as 12.0. An apostrophe that only disarms a formula is dropped."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell)
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell
