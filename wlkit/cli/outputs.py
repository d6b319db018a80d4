"""Knowing a command's own earlier output, which is all that it may replace."""

import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from wlkit.datasets.tables.sources import read_cells
from wlkit.training import saving, tensor_files


def is_a_model(path: Path) -> bool:
    return bool(tensor_files.read(path, "model", saving.FORMAT_VERSION))


def is_a_table(path: Path, has_our_columns: Callable[[pd.DataFrame], bool]) -> bool:
    """wlkit writes one sheet, so a workbook with more is someone's work."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            if sum(name.startswith("xl/worksheets/sheet") for name in book.namelist()) != 1:
                return False
    with warnings.catch_warnings(action="ignore"):
        return has_our_columns(read_cells(path, []))
