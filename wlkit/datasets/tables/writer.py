"""Writing a table in the format that its name asks for, so that a spreadsheet opens it safely."""

import csv
import os
import re
from collections.abc import Iterator
from numbers import Number
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit._util.files import replacing
from wlkit.datasets import reading

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
UNWRITTEN = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".feather", ".arff", ".pkl", ".zip"),
    *(".html", ".xml", ".pdf", ".md", ".tex"),
)
EXCEL_ROWS, EXCEL_COLUMNS = 2**20, 2**14


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 for Excel. Text that could be taken for a formula gets an apostrophe before it.

    A named index is written as the first column. If the name ends in .tsv, .xlsx, .parquet, .json
    or .jsonl, that format is written instead.
    """
    path = Path(path).expanduser()
    check_name(path)
    table = table.reset_index(allow_duplicates=True) if any(table.index.names) else table
    suffix = reading.suffix_of(path)
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(table, scratch)
        elif suffix == ".parquet":
            _for_programs(table).to_parquet(scratch, index=False)
        elif suffix in (".json", ".jsonl", ".ndjson"):
            as_json = {"lines": suffix != ".json", "force_ascii": False, "double_precision": 15}
            _for_programs(table).to_json(scratch, orient="records", **as_json)
        else:
            opener = reading.UNPACK.get(path.suffix.lower(), open)
            with opener(scratch, "wt", encoding="utf-8-sig", newline="") as file:
                dialect = "excel-tab" if suffix == ".tsv" else "excel"
                writer = csv.writer(file, dialect, quoting=csv.QUOTE_NONNUMERIC)
                writer.writerows(map(disarmed, row) for row in _rows(table))


def check_name(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give a file name that ends in .csv.")
    suffix, is_packed = reading.suffix_of(path), path.suffix.lower() in reading.UNPACK
    if suffix in UNWRITTEN or (is_packed and suffix in (".xlsx", ".parquet")):
        raise ValueError(
            f"wlkit cannot write {path.name}. End the name in .csv, .tsv, .xlsx, .parquet, .json "
            "or .jsonl."
        )


def disarmed(cell: Any) -> Any:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, Number):
        return cell
    return f"'{cell}" if FORMULA.match(str(cell)) else str(cell)


def _rows(table: pd.DataFrame) -> Iterator[tuple]:
    yield tuple(table.columns)
    yield from table.itertuples(index=False, name=None)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(table) >= EXCEL_ROWS or table.shape[1] > EXCEL_COLUMNS:
        raise ValueError(f"A table of shape {table.shape} does not fit Excel. Write it as .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell_of(value: Any) -> Any:
        if isinstance(value, Number) or pd.isna(value) is True:
            return None if pd.isna(value) else value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        cell.data_type = "s"  # text, even if it begins with =
        return cell

    for row in _rows(table):
        sheet.append(list(map(cell_of, row)))
    book.save(path)


def _for_programs(table: pd.DataFrame) -> pd.DataFrame:
    """These formats need distinct names, and know no paths."""
    names: list[str] = []
    for name in map(str, table.columns):
        while name in names:
            name += "_"
        names.append(name)
    table = table.set_axis(names, axis=1)
    return table.astype({name: "string" for name in names if table[name].dtype == object})
