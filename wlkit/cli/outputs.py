"""Knowing a command's own earlier output, which is all that it may replace."""

import hashlib
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from wlkit._util.files import cache_folder, check_replaceable, replacing
from wlkit.datasets.tables.sources import read_cells
from wlkit.training import saving, tensor_files


def is_a_model(path: Path) -> bool:
    return bool(tensor_files.read(path, "model", saving.FORMAT_VERSION))


def note_as_written(name: str, kind: str) -> None:
    """Keep a hash of the file in the cache. Its columns would not show that a cell was edited."""
    with suppress(OSError), replacing(_marker(Path(name).expanduser(), kind)) as scratch:
        scratch.touch()


def check_is_untouched(name: str, kind: str) -> None:
    check_replaceable(name, f"{kind} as wlkit wrote it", lambda path: _marker(path, kind).exists())


def _marker(path: Path, kind: str) -> Path:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(kind.encode()))
    return cache_folder() / "written" / digest.hexdigest()[:32]


def is_a_table(path: Path, has_our_columns: Callable[[pd.DataFrame], bool]) -> bool:
    """wlkit writes one sheet, so a workbook with more is someone's work."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            if sum(name.startswith("xl/worksheets/sheet") for name in book.namelist()) != 1:
                return False
    with warnings.catch_warnings(action="ignore"):
        return has_our_columns(read_cells(path, []))
