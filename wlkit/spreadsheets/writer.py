"""Writing a table that a spreadsheet opens safely."""

import csv
import os
import re
from numbers import Number
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit._files import replacing

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 for Excel. Text that could be taken for a formula gets an apostrophe before it.

    A named index is written as the first column.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give a file name that ends in .csv.")
    table = table.reset_index(allow_duplicates=True) if any(table.index.names) else table
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(disarmed, table.columns))
        writer.writerows(map(disarmed, row) for row in table.itertuples(index=False, name=None))


def disarmed(cell: Any) -> Any:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, Number):
        return cell
    return f"'{cell}" if FORMULA.match(str(cell)) else str(cell)
