"""A file that says in words what each label means."""

import json
import os
from collections.abc import Sequence
from typing import Any

from wlkit import _reading
from wlkit._checks import first_few
from wlkit.spreadsheets.cells import as_string
from wlkit.spreadsheets.sheets import fold, read_cells


def read_descriptions(
    source: str | os.PathLike[str], labels: Sequence[Any], encoding: str | None = None
) -> dict[str, str]:
    """Two columns, the label and then its description, with or without a header; or JSON."""
    path = _reading.existing(source)
    try:
        if path.suffix.lower() == ".json":
            found = json.loads(_reading.as_text(_reading.read_bytes(path), encoding))
            if not isinstance(found, dict) or not all(isinstance(v, str) for v in found.values()):
                raise ValueError('Write it as {"label": "description", ...}.')
            return found
        cells = read_cells(path, [], encoding=encoding)
        if cells.shape[1] != 2:
            raise ValueError(
                "Give two columns, the label and then its description. A description with a comma "
                "needs quotes."
            )
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None

    pairs = [tuple(map(as_string, row)) for row in cells.fillna("").itertuples(index=False)]
    if fold(cells.columns[0]) in map(fold, labels):  # it has no header
        pairs.insert(0, tuple(cells.columns))
    names = [fold(name) for name, _ in pairs]
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise ValueError(f"{path} describes {first_few(twice)} more than once. Keep one of each.")
    return {name: text for name, text in pairs if name}
