"""Finding an audit sheet's rows in a table that has no ids.

A spreadsheet may have rewritten some of the sheet's columns, such as dates, so those are not used.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit.datasets.tables.headers import as_string, fold
from wlkit.datasets.tables.numbers import GAPS

INTACT = 0.9  # the share of a column's cells that must be recognised, for it to be used


def find(
    cells: pd.DataFrame, table: pd.DataFrame, as_drawn: np.ndarray, may_have_moved: bool
) -> np.ndarray:
    """The position in `table` of each row of the sheet, or -1 if that is not known."""
    if table.index.name not in (None, "row"):  # row numbers would match in any table
        table = table.reset_index(allow_duplicates=True)
    pairs = [(cells[fold(name)], column) for name, column in table.items() if fold(name) in cells]
    rows = np.where(_are_in_place(pairs, as_drawn, len(table)), as_drawn, -1)
    if (rows >= 0).all() or not may_have_moved:
        return rows

    keys = [(_keys(typed, column), _keys(column, column)) for typed, column in pairs]
    intact = [(typed, own) for typed, own in keys if pd.Series(typed).isin(own).mean() > INTACT]
    places, taken = defaultdict(list), set(rows.tolist())
    for place, key in enumerate(zip(*(own for _, own in intact), strict=True)):
        places[key].append(place)
    for i, key in enumerate(zip(*(typed for typed, _ in intact), strict=True)):
        # Rows that agree in every column are the same item, so any of them will do.
        is_known = len(places[key]) == 1 or len(intact) == table.shape[1]
        free = [place for place in places[key] if place not in taken]
        if rows[i] < 0 and is_known and free:
            rows[i] = free[0]
            taken.add(free[0])
    return rows


def _are_in_place(pairs: list[tuple[Any, Any]], as_drawn: np.ndarray, length: int) -> np.ndarray:
    """Which rows are where they were. The columns that show it must tell the rows apart."""
    there = as_drawn.clip(max=length - 1)
    agreements = [_agrees(typed, column.iloc[there]) for typed, column in pairs]
    intact = [j for j, agrees in enumerate(agreements) if agrees.mean() > INTACT]
    distinct = set(zip(*(pairs[j][0].map(as_string) for j in intact), strict=True))
    if not intact or (len(intact) < len(pairs) and len(distinct) <= len(as_drawn) / 2):
        return np.zeros(len(as_drawn), bool)
    return np.all([agreements[j] for j in intact], axis=0) & (as_drawn < length)


def _agrees(typed: pd.Series, column: pd.Series) -> np.ndarray:
    """Numbers may have been saved with fewer decimals."""
    theirs, ours = _keys(typed, column), _keys(column, column)
    if not pd.api.types.is_numeric_dtype(column):
        return np.array(theirs) == np.array(ours)
    theirs_as_numbers = pd.to_numeric(pd.Series(theirs), errors="coerce")
    tolerance = np.nan_to_num(column.astype(float).std() / 20)
    is_close = np.isclose(theirs_as_numbers, column.astype(float), rtol=0, atol=tolerance)
    return is_close | (np.array(theirs) == np.array(ours))


def _keys(cells: pd.Series, like: pd.Series) -> list[str]:
    """Each cell in a form that survives being saved by a spreadsheet."""
    texts = pd.Series([fold(as_string(cell)) for cell in cells], dtype=object)
    if pd.api.types.is_bool_dtype(like):
        return texts.tolist()
    if pd.api.types.is_numeric_dtype(like):
        numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
        return [f"{number:.9g}" for number in numbers]
    if any(isinstance(cell, Path) for cell in like[:100]):  # the folder may have moved
        return [text.replace("\\", "/").rpartition("/")[2] for text in texts]
    return ["" if text in GAPS else text for text in texts]
