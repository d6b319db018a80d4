"""A file that says in words what each label means."""

import json
import os
from collections.abc import Sequence
from typing import Any

from wlkit._util.checks import first_few
from wlkit.datasets import reading
from wlkit.datasets.tables.cell_text import as_string, fold
from wlkit.datasets.tables.sources import read_cells


def read_descriptions(
    source: str | os.PathLike[str], labels: Sequence[Any], encoding: str | None = None
) -> dict[str, str]:
    """A column of labels and one of descriptions, with or without a header; or JSON."""
    path = reading.existing(source)
    try:
        if path.suffix.lower() == ".json":
            found = json.loads(reading.decode(reading.read_bytes(path), encoding).text)
            if not isinstance(found, dict) or not all(isinstance(v, str) for v in found.values()):
                raise ValueError('Write it as {"label": "description", ...}.')
            return found
        cells = read_cells(path, [], encoding=encoding)
        if cells.shape[1] < 2:
            raise ValueError("Give two columns: the label, and its description.")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None

    known = set(map(fold, labels))
    columns = [[as_string(cell) for cell in (name, *column)] for name, column in cells.items()]
    named = max(columns, key=lambda column: len(known.intersection(map(fold, column))))
    others = [column for column in columns if column is not named]
    words = next((column for column in others if "descri" in fold(column[0])), others[0])
    pairs = list(zip(named, words, strict=True))
    if fold(named[0]) not in known:  # which is then a header
        del pairs[0]
    names = [fold(name) for name, _ in pairs]
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise ValueError(f"{path} describes {first_few(twice)} more than once. Keep one of each.")
    return {name: text for name, text in pairs if name}
