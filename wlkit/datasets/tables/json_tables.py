"""A table in JSON or JSON Lines. pandas.read_json would turn an id such as "007" into a number."""

import json
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from wlkit.datasets.tables import label_studio

FILLED = re.compile(r"\S")


def parse(text: str, by_line: bool, wanted: Sequence[Any]) -> pd.DataFrame:
    """A file with several values is JSON Lines, whatever it is called."""
    decoder, values, end = json.JSONDecoder(), [], 0
    try:
        while start := FILLED.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"It is not valid JSON ({error}). Correct it, or export again.") from None
    found = values[0] if len(values) == 1 else values
    rows = _rows_of(found) if isinstance(found, dict) and not by_line else found
    rows = [rows] if isinstance(rows, dict) else rows
    if not are_objects(rows):
        raise ValueError('It holds no rows. Write a list such as [{"text": "…", "tags": ["a"]}].')
    return pd.DataFrame(label_studio.flattened(rows, wanted), dtype=object)


def are_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _rows_of(found: dict[str, Any]) -> list[Any]:
    """The rows of one object: under a key, in a layout that pandas writes, or the object itself."""
    if {"images", "annotations"} <= found.keys():
        raise ValueError("It is in COCO's format, which has true labels. Use datasets.read.")
    if isinstance(found.get("columns"), list) and isinstance(found.get("data"), list):
        rows = [row for row in found["data"] if isinstance(row, list)]
        return [dict(zip(map(str, found["columns"]), row, strict=False)) for row in rows]
    if "schema" in found and are_objects(found.get("data")):
        return [{k: v for k, v in row.items() if k != "index"} for row in found["data"]]
    values = list(found.values())
    if len(lists := list(filter(are_objects, values))) == 1 and "annotations" not in found:
        return lists[0]
    if are_objects(values):
        if all(key.isdigit() for column in values for key in column):  # by column, then by row
            return pd.DataFrame(found, dtype=object).to_dict("records")
        if list(found) == list(map(str, range(len(found)))):  # by row number
            return values
        return [{"id": key} | row for key, row in found.items()]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [dict(zip(found, row, strict=True)) for row in zip(*values, strict=True)]
    return [found]
