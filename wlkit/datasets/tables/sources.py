"""Any table as one frame of cells, whatever held it."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util import limits
from wlkit.datasets import reading
from wlkit.datasets.tables import delimited, json_tables, workbooks
from wlkit.datasets.tables.cell_text import fold
from wlkit.datasets.tables.headers import check_names, distinct, repeats, under_header

JSON_LINES = (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON_LINES)  # add a new format here too
NOT_TABLES = (".arff", ".mat", ".svm")


def read_cells(
    source: Any,
    wanted: Sequence[Any],
    sheet: str | None = None,
    encoding: str | None = None,
    usual_encoding: str | None = None,
) -> pd.DataFrame:
    """The cells of a frame or a `Path`, which must have the `wanted` columns.

    A column holds numbers, or else stripped strings, floats, paths and lists, with "" for a gap.
    A file's rows are indexed by their numbers. `attrs` has a text file's separator and encoding,
    and as `repeats` the columns that shared a name.
    """
    if not isinstance(source, Path):
        return _tidied(source, wanted)
    suffix, start = reading.suffix_of(source), next(reading.blocks_of(source), b"")[:4]
    if suffix in NOT_TABLES:
        raise ValueError("Use datasets.read for this format, with weak=True if labels are unknown.")
    if suffix in (".xml", ".html") or start == b"<?xm":
        raise ValueError("Give a table as CSV, TSV, .xlsx, Parquet, JSON or JSON Lines.")
    if start == b"\xd0\xcf\x11\xe0":
        raise ValueError("It is an old or locked Excel file. Save it as .xlsx or CSV, unlocked.")
    if start == b"PK\3\4":
        rows = workbooks.read_rows(reading.read_bytes(source), wanted, sheet)
        cells = under_header(rows, wanted, is_text=False)
        cells.attrs["separator"] = None
        return cells
    if sheet is not None:
        raise ValueError("Only an Excel file has sheets. Leave out sheet=.")

    notes: dict[Any, Any] = {}
    if start == b"PAR1" or suffix == ".parquet":
        frame = _parquet(source)
    elif suffix in (".json", *JSON_LINES) or start.startswith((b'{"', b'[{"')):
        frame, notes = _json(source, wanted, encoding, usual_encoding)
    else:
        cells = delimited.read_cells(source, wanted, encoding, usual_encoding)
        _check_size(*cells.shape)
        return cells
    if frame.index.name is not None:
        frame = frame.reset_index(allow_duplicates=True)
    cells = _tidied(frame.set_axis(range(1, len(frame) + 1)), wanted)
    cells.attrs |= notes
    return cells


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet  # slow to import

    try:
        with pyarrow.parquet.ParquetFile(io.BytesIO(reading.read_bytes(path))) as file:
            _check_size(file.metadata.num_rows, file.metadata.num_columns)
            return file.read().to_pandas(integer_object_nulls=True)  # floats would round a long id
    except (pyarrow.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise ValueError(f"It is damaged, or is not Parquet ({error}). Save it again.") from None


def _json(
    path: Path, wanted: Sequence[Any], encoding: str | None, usual: str | None
) -> tuple[pd.DataFrame, dict]:
    by_line = reading.suffix_of(path) in JSON_LINES
    text, encoding = reading.decode(reading.read_bytes(path), encoding, usual)
    return json_tables.parse(text, by_line, wanted), {"guessed_encoding": encoding}


def _tidied(frame: Any, wanted: Sequence[Any]) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        if not hasattr(frame, "to_pandas"):  # polars, Arrow and Hugging Face's tables have it
            raise ValueError(f"Give a DataFrame, a file or a folder; got {type(frame).__name__}.")
        frame = frame.to_pandas()
    if not len(frame):
        raise ValueError("It has no rows.")
    _check_size(*frame.shape)
    names = set(map(fold, wanted))
    if fold(frame.index.name) in names - set(map(fold, frame)):
        frame = frame.reset_index()
    repeated = repeats(frame.columns)
    frame = frame.set_axis(distinct(frame.columns), axis=1)

    columns: dict[Any, Any] = {}
    for name, column in frame.items():
        name = " ".join(name.split()) if isinstance(name, str) else name
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
            columns[name] = column.to_numpy()
        elif column.dtype.kind == "m":
            columns[name] = column.dt.total_seconds().to_numpy()
        else:
            values = np.fromiter(map(_cell, column.astype(object)), object, len(column))
            columns |= {name: values} if fold(name) in names else _spread(name, values)
    check_names(list(columns), wanted)
    series = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    cells = pd.DataFrame(series).set_axis(frame.index)
    cells.attrs["repeats"] = [group for group in repeated if set(group) <= set(cells)]
    return cells


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode(errors="replace").decode().strip()  # JSON can hold half an emoji
    if isinstance(value, dict | os.PathLike):
        return value
    if pd.api.types.is_list_like(value):
        return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)
    if pd.isna(value):
        return ""
    return float(value) if isinstance(value, float | np.floating) else str(value)


def _spread(name: Any, cells: np.ndarray) -> dict[Any, np.ndarray]:
    """Objects give a column for each key, and vectors of one length a column for each place."""
    filled = [cell for cell in cells if cell != ""]
    if json_tables.are_objects(filled):
        parts = pd.DataFrame([cell or {} for cell in cells], dtype=object)
    elif filled and all(map(_is_a_vector, filled)) and len(set(map(len, filled))) == 1:
        parts = pd.DataFrame([cell or [] for cell in cells], dtype=float)
    else:
        return {name: cells}
    columns: dict[Any, np.ndarray] = {}
    for key, part in parts.items():
        columns |= _spread(f"{name}.{key}", np.fromiter(map(_cell, part), object, len(part)))
    return columns


def _is_a_vector(cell: Any) -> bool:
    return isinstance(cell, list) and len(cell) > 1 and all(map(pd.api.types.is_number, cell))


def _check_size(rows: int, columns: int) -> None:
    limits.check_limit(rows, limits.ROWS, "rows")
    limits.check_limit(rows * columns, limits.TABLE_CELLS, "cells")
