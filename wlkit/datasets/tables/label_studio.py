"""What is particular to Label Studio's exports."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pandas as pd

from wlkit.datasets.tables.cell_text import as_string, fold

SIGNS = {"annotation_id", "annotator", "lead_time"}  # of its CSV and JSON-MIN
BOOKKEEPING = SIGNS | {"id", "created_at", "updated_at", "agreement"}
MOST_CHOICES = 30


def flattened(rows: list[dict[str, Any]], wanted: Sequence[Any]) -> list[dict[str, Any]]:
    """Its full JSON as a row for each task: the data, and a column for each `wanted` control.

    Several annotators' tags are pooled. Skipped tasks and a model's predictions give none.
    Any other rows are returned as they are.
    """
    is_full_export = all(
        isinstance(row.get("data"), dict) and isinstance(row.get("annotations"), list)
        for row in rows
    )
    if not is_full_export:
        return rows
    tasks, annotated = [], []
    for row in rows:
        answers: dict[str, list[Any]] = {}
        try:
            for done in (done for done in row["annotations"] if not done.get("was_cancelled")):
                for result in (result for result in done["result"] if "from_name" in result):
                    answers.setdefault(result["from_name"], []).append(result["value"])
        except (KeyError, TypeError, AttributeError):
            raise ValueError(f"Task {row.get('id')} is damaged. Export it again.") from None
        tasks.append({"id": row.get("id")} | dict.fromkeys(SIGNS) | row["data"])
        annotated.append(answers)
    controls = list(dict.fromkeys(name for answers in annotated for name in answers))
    names = set(map(fold, wanted))
    if names <= {fold(name) for task in (controls, *tasks) for name in task}:
        controls = [name for name in controls if fold(name) in names]  # else the error lists all
    return [
        task | {name: answers.get(name) for name in controls}
        for task, answers in zip(tasks, annotated, strict=True)
    ]


def is_export(cells: pd.DataFrame) -> bool:
    return set(map(fold, cells)) >= SIGNS


def check_other_controls(cells: pd.DataFrame, X: pd.DataFrame, named: Collection[str]) -> None:
    """Its CSV and JSON-MIN do not say which columns are data, and which an annotator's choices."""
    if not is_export(cells) or (cells["annotator"].map(as_string) == "").all():
        return
    texts = [name for name, column in X.items() if column.dtype == "string"]
    if texts and not (X.dtypes == "object").any():  # with no image, the longest text is the item
        texts.remove(max(texts, key=lambda name: X[name].str.len().sum()))
    for name in texts:
        if name not in named and X[name].nunique() <= MOST_CHOICES:
            raise ValueError(
                f"Column {name!r} may hold an annotator's answers, which new tasks will lack. "
                f"Give kinds={{{name!r}: 'ignore'}} if it does, or 'text' if not (--kind)."
            )


def bookkeeping(cells: pd.DataFrame, named: Collection[str]) -> list[Any]:
    """The columns that describe the labelling and not the item, unless the user named them."""
    if not is_export(cells):
        return []
    return [name for name in cells if fold(name) in BOOKKEEPING and fold(name) not in named]


def local_copy(cell: str, folder: Path) -> Path | None:
    """It names an image by its place on its own server, with a random prefix if it was uploaded."""
    if not cell.startswith(("/data/upload/", "/data/local-files/")):
        return None
    inner = unquote(cell).rpartition("?d=")[2].lstrip("/")
    name = PurePosixPath(inner).name
    names = [inner, name, re.sub("^[0-9a-f]{8}-", "", name)]
    places = (place / each for each in names for place in (folder, folder / "images"))
    return next(filter(Path.is_file, places), None)
