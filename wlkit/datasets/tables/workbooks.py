"""The rows of an Excel sheet. pandas would lose a tag that is merged down several rows."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from wlkit._util import limits
from wlkit._util.checks import first_few
from wlkit.datasets.tables.cell_text import fold
from wlkit.datasets.tables.headers import Row, limited, named_row


def read_rows(content: bytes, wanted: Sequence[str], name: str | None) -> list[Row]:
    """Those of the sheet called `name`, or else of the one that has the `wanted` columns."""
    book = _workbook(content)
    if name is not None:
        found = [title for title in book if fold(title) == fold(name)]
    else:
        filled = [title for title, rows in book.items() if rows]
        found = [t for t in filled if named_row(book[t], wanted) is not None] or filled[:1]
    if len(found) != 1:
        raise ValueError(
            f"Its sheets are {first_few(list(book))}. Choose a filled one with sheet=."
        )
    return book[found[0]]


def _workbook(content: bytes) -> dict[str, list[Row]]:
    from openpyxl import load_workbook  # slow to import

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) <= limits.BYTES:
            merged = any(b"mergeCell " in archive.read(name) for name in archive.namelist())
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not use
                book = load_workbook(io.BytesIO(content), read_only=not merged, data_only=True)
                shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                return {sheet.title: list(limited(_sheet_rows(sheet))) for sheet in shown}
    except limits.LimitError:
        raise
    except Exception as error:  # openpyxl raises many kinds on a damaged file
        raise ValueError(
            f"It is damaged, or is not an Excel workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    raise ValueError(f"Unpacked it is over wlkit's limit of {limits.BYTES:,} bytes. Give a part.")


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    if sheet.parent.read_only:
        sheet.reset_dimensions()  # some programs record them wrongly
    else:  # a cell that is merged down several rows belongs to each
        limits.check_limit(sheet.max_row * sheet.max_column, limits.TABLE_CELLS, "cells")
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
