"""What the commands share: reading the user's table, and guarding their other files.

PyTorch takes seconds to import, so the commands import it only once they have read their table.
"""

import hashlib
import os
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

import wlkit
from wlkit._util.files import cache_folder, check_replaceable, check_writable, replacing
from wlkit.datasets import Table, read_table
from wlkit.datasets.reading import existing
from wlkit.datasets.tables.sources import read_cells
from wlkit.datasets.tables.writer import check_name
from wlkit.encoders.images import ImageSet

TAG_OPTIONS = ("present", "absent", "tag_separators", "verdict")


def read_tagged(table: str, kind: list[str], reading: dict[str, Any]) -> Table:
    """`reading` is left as `read_table` takes it."""
    for role in ("present", "absent"):
        if columns := reading.pop(f"{role}_columns"):
            if reading[role]:
                raise ValueError(f"Give either --{role} or --{role}-columns.")
            reading[role] = columns
    if not (Path(table).expanduser().is_dir() or reading["present"] or reading["absent"]):
        raise ValueError(
            "Name the column of tags with --present, --absent or both; or a column for "
            "each label with --present-columns."
        )
    kinds = {name: value for name, _, value in (pair.rpartition("=") for pair in kind)}
    return read_table(table, kinds=kinds, **_given(reading))


def open_model(path: str, backbone: str | None) -> Any:
    """`backbone` is where its encoder is now."""
    model = wlkit.load(path)
    if backbone is not None:
        from wlkit.networks.backbones import is_backbone

        method = model if isinstance(model, wlkit.training.Estimator) else model.model
        if getattr(method, "backbone", None) is None or is_backbone(method.backbone):
            raise ValueError(f"{path} has no encoder that could move. Leave out --backbone.")
        method.set_params(backbone=backbone)
    return model


def read_for(model: Any, table: str, with_tags: bool, reading: dict[str, Any]) -> Table:
    """The table as `model` knows it."""
    if existing(table).is_dir() != (model.input_ != "table"):
        wanted = "a spreadsheet" if model.input_ == "table" else "a folder of images"
        raise ValueError(f"The model was fitted on {wanted}. Give it one.")
    if with_tags and model.input_ == "table":
        first = getattr(model, "read_with_", {})
        if not (first.get("present") or first.get("absent")):
            raise ValueError("--missing needs a model from `wlkit fit`, which names the tags.")
        reading = reading | {key: first.get(key) for key in TAG_OPTIONS}
    labels = model.label_names_ if with_tags else None
    return read_table(table, labels=labels, like=model, **_given(reading))


def take(X: Any, rows: Any) -> Any:
    return X[rows] if isinstance(X, ImageSet) else X.iloc[rows]


def images_in(X: Any) -> list[Any]:
    cells = X.sources if isinstance(X, ImageSet) else X.loc[:, X.dtypes == "object"].to_numpy().flat
    return [cell for cell in cells if isinstance(cell, Path)]


def check_outputs(outputs: list[str], inputs: list[Any], are_tables: bool = False) -> None:
    """Refuse, before the work, an output that could not be written or would lose an input."""
    paths = [Path(output).expanduser().resolve() for output in outputs]
    for path in paths:
        check_writable(path)
        if are_tables:
            check_name(path)
    if len(set(paths)) < len(paths):
        raise ValueError("--out and --missing are the same file. Give each its own name.")
    check_not_inputs(outputs, inputs)


def check_not_inputs(outputs: list[str], inputs: list[Any]) -> None:
    paths = (Path(output).expanduser().resolve() for output in outputs)
    for path in filter(Path.exists, paths):
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder. Give the output a file name.")
        for source in map(os.path.expanduser, filter(None, inputs)):
            if os.path.exists(source) and path.samefile(source):
                raise ValueError(f"{path} is an input, and would be lost. Give another name.")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


# Knowing a command's own earlier output, which is all that it may replace.


def is_a_model(path: Path) -> bool:
    from wlkit.training import saving, tensor_files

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
