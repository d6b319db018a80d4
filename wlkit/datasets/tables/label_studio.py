"""What is particular to Label Studio's exports."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pandas as pd

from wlkit.datasets.tables.headers import fold

SIGNS = {"annotation_id", "annotator", "lead_time"}  # of its CSV and JSON-MIN
BOOKKEEPING = SIGNS | {"id", "created_at", "updated_at", "agreement"}


def flattened(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Its full JSON as a row for each task: the data, and a column for each control, by name.

    Several annotators' tags are pooled. Skipped tasks and a model's predictions give none.
    Any other rows are returned as they are.
    """
    is_export = all(
        isinstance(row.get("data"), dict) and isinstance(row.get("annotations"), list)
        for row in rows
    )
    if not is_export:
        return rows
    tasks = []
    for row in rows:
        answers: dict[str, list[Any]] = {}
        try:
            for done in (done for done in row["annotations"] if not done.get("was_cancelled")):
                for result in (result for result in done["result"] if "from_name" in result):
                    answers.setdefault(result["from_name"], []).append(result["value"])
        except (KeyError, TypeError, AttributeError):
            raise ValueError(f"Task {row.get('id')} is damaged. Export it again.") from None
        tasks.append({"id": row.get("id")} | dict.fromkeys(SIGNS) | row["data"] | answers)
    return tasks


def bookkeeping(cells: pd.DataFrame, named: Collection[str]) -> list[Any]:
    """The columns that describe the labelling and not the item, unless the user named them."""
    if not set(map(fold, cells)) >= SIGNS:
        return []
    return [name for name in cells if fold(name) in BOOKKEEPING and fold(name) not in named]


def local_copy(cell: str, folder: Path) -> Path | None:
    """It names a photo by its place on its own server, with a random prefix if it was uploaded."""
    if not cell.startswith(("/data/upload/", "/data/local-files/")):
        return None
    inner = unquote(cell).rpartition("?d=")[2].lstrip("/")
    name = PurePosixPath(inner).name
    names = [inner, name, re.sub("^[0-9a-f]{8}-", "", name)]
    places = (place / each for each in names for place in (folder, folder / "images"))
    return next(filter(Path.is_file, places), None)
