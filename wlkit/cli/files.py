"""What the commands for one's own data share: reading the table, and guarding the inputs."""

import os
from pathlib import Path
from typing import Any

from wlkit._util.files import check_writable
from wlkit.datasets import Table, read_table
from wlkit.datasets.reading import existing
from wlkit.datasets.tables.writer import check_name
from wlkit.encoders.image_set import ImageSet
from wlkit.networks.backbones import is_backbone
from wlkit.review.loading import load
from wlkit.training import Estimator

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
    model = load(path)
    if backbone is not None:
        method = model if isinstance(model, Estimator) else model.model
        if getattr(method, "backbone", None) is None or is_backbone(method.backbone):
            raise ValueError(f"{path} has no encoder that could move. Leave out --backbone.")
        method.set_params(backbone=backbone)
    return model


def read_for(model: Any, table: str, with_tags: bool, reading: dict[str, Any]) -> Table:
    """The table as `model` knows it."""
    if existing(table).is_dir() != (model.input_ != "table"):
        wanted = "a spreadsheet" if model.input_ == "table" else "a folder of photos"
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


def photos_in(X: Any) -> list[Any]:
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
