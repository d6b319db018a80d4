"""What a column of cells holds (numbers, dates, text or paths of images), and its values."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from wlkit._util.checks import first_few, warn
from wlkit.datasets.tables import dates, label_studio
from wlkit.datasets.tables.cell_text import as_string
from wlkit.datasets.tables.numbers import EMPTY, GAPS, Numbers, plain_numbers
from wlkit.encoders.images import SUFFIXES, check_suffix

KINDS = ("number", "date", "text", "photo", "ignore")
SAMPLE = 1000


class _Units(dict[str, str]):
    """pandas copies `attrs` for each column that is read, which would take long in a wide table."""

    def __deepcopy__(self, _: Any) -> Self:
        return self


def typed(
    cells: pd.DataFrame,
    kinds: Mapping[str, str],
    folder: Path,
    told: Mapping[str, Any],
    usual: Mapping[str, Any],
) -> pd.DataFrame:
    """Numbers as floats, dates as datetimes, text as strings and images as paths.

    `told` has the user's `decimal` and `dayfirst`, or None. Those in `usual` hold if no column
    shows them. `attrs` of the result has the ones that were used, and the columns' `units`.
    """
    plain = _plain_columns(cells, kinds, told["decimal"] or ".,")
    given = {name: _without_lists(cells[name]) for name in cells if name not in plain}
    kinds = {name: "date" for name, column in given.items() if _are_dates(column)} | {**kinds}
    numbers = {
        name: Numbers.parse(column, told["decimal"] or ".,")
        for name, column in given.items()
        if kinds.get(name, "number") == "number"
    }
    chosen = {name: kinds.get(name) or kind_of(numbers[name]) for name in given}
    if empty := [name for name in given if chosen[name] == "ignore" and name not in kinds]:
        warn(f"Columns that are empty, or hold unsaved formulas, are left out: {first_few(empty)}.")

    # A cell that reads only one way, such as 1,5 or 31/01/2026, settles the rest of the file.
    marks = {numbers[name].marks for name in given if chosen[name] == "number"}
    marks = (marks | {mark for _, mark in plain.values()}) - {".,"}
    decimal = _only_convention(marks, usual.get("decimal"))
    # With no sign either way, 1.500 is taken as a decimal, unless semicolons suggest otherwise.
    trust_points = not marks and cells.attrs.get("separator") != ";"
    days = {name: given[name].map(as_string) for name in given if chosen[name] == "date"}
    orders = {order for texts in days.values() for order in dates.day_comes_first(texts)}
    dayfirst = told["dayfirst"]
    dayfirst = _only_convention(orders, usual.get("dayfirst")) if dayfirst is None else dayfirst

    columns: dict[str, Any] = {name: values for name, (values, _) in plain.items()}
    units = {str(name): "" for name, values in columns.items() if (np.abs(values) > 0).any()}
    for name, column in given.items():
        if chosen[name] == "number":
            columns[name], unit = numbers[name].values_and_unit(decimal, trust_points)
            # A stored number may be a spreadsheet's 10%, and a 0 is the same in any unit.
            if unit or (len(numbers[name].digits) and np.nan_to_num(columns[name]).any()):
                units[str(name)] = unit
        elif chosen[name] == "date":
            columns[name] = dates.dates_of(days[name], dayfirst).to_numpy()
        elif chosen[name] == "photo":
            columns[name] = _image_paths(column, folder).to_numpy()
        elif chosen[name] == "text":
            texts = [None if (text := as_string(c)).lower() in EMPTY else text for c in column]
            columns[name] = pd.array(texts, "string")
    table = pd.DataFrame({name: columns[name] for name in cells if name in columns}, cells.index)
    table.attrs = cells.attrs | {"decimal": told["decimal"] or decimal, "dayfirst": dayfirst}
    table.attrs["units"] = _Units(units)
    return table


def _plain_columns(
    cells: pd.DataFrame, kinds: Mapping[str, str], marks: str
) -> dict[Any, tuple[np.ndarray, str]]:
    """`plain_numbers` of each column of text that has such, if the decimal mark may be a point."""
    texts = cells.loc[:, (cells.dtypes == "object").to_numpy()]
    found = {}
    for name, column in zip(texts, texts.to_numpy().T, strict=True):
        if "." in marks and kinds.get(name, "number") == "number":
            found[name] = plain_numbers(column)
    return {name: numbers for name, numbers in found.items() if numbers}


def _only_convention(shown: set[Any], usual: Any) -> Any:
    if not shown:
        return usual
    return min(shown) if len(shown) == 1 else None


def kind_of(numbers: Numbers) -> str:
    """The kind of most of a column's filled cells. Reading it then refuses any that differ."""
    column, others = numbers.column, numbers.others
    if numbers.count > len(others):
        return "text" if numbers.are_codes() or numbers.are_categories() else "number"
    if not others:
        return "ignore"
    sample = column.iloc[others[:: 1 + len(others) // SAMPLE]]
    cells = [as_string(cell) for cell in sample]
    if _most(cells, _is_an_image) or isinstance(sample.iloc[0], os.PathLike):
        return "photo"
    if _most(cells, lambda cell: _is_an_image(cell.partition("?")[0].replace("://", ""))):
        raise ValueError(
            f"Column {column.name!r} holds the addresses of images. Download them and give their "
            f"paths, or give kinds={{{column.name!r}: 'ignore'}} (--kind {column.name}=ignore)."
        )
    return "date" if _most(cells, dates.DATE.fullmatch) else "text"


def describes_an_item(ids: pd.Series) -> bool:
    """Whether a column of ids holds images or phrases, and not codes."""
    cells = [as_string(cell) for cell in ids[:SAMPLE]]
    return _most(cells, _is_an_image) or _most(cells, _is_a_phrase)


def _are_dates(column: pd.Series) -> bool:
    """Whether every cell of an even sample is one. `kind_of` looks closer at any other column."""
    sample = column.iloc[:: 1 + len(column) // SAMPLE]
    return all(isinstance(cell, str) and dates.DATE.fullmatch(cell) for cell in sample)


def _most(cells: list[str], holds: Callable[[str], Any]) -> bool:
    return 2 * sum(bool(holds(cell)) for cell in cells) > len(cells)


def _is_an_image(cell: str) -> bool:
    return cell.lower().endswith(SUFFIXES) and "://" not in cell


def _is_a_phrase(cell: str) -> bool:
    return " " in cell or (len(cell) > 3 and not cell.isascii())


def _without_lists(column: pd.Series) -> pd.Series:
    """A list among the features, such as one of keywords, is read as their text."""
    if column.dtype != object or {list, dict}.isdisjoint(map(type, column.to_numpy())):
        return column
    texts = [", ".join(map(as_string, c)) if isinstance(c, list) else as_string(c) for c in column]
    return pd.Series(texts, column.index, object, column.name)


def _image_paths(column: pd.Series, folder: Path) -> pd.Series:
    paths = []
    for row, cell in column.map(as_string).items():
        path = None if cell.lower() in GAPS else (folder / cell.replace("\\", "/")).absolute()
        if path is not None and not os.path.isfile(path):
            path = label_studio.local_copy(cell, folder.absolute())
            if path is None:
                raise ValueError(
                    f"Row {row} names the image {cell[:200]!r} in column {column.name!r}, which is "
                    f"not in {folder.absolute()}. Correct or empty the cell, or give kinds="
                    f"{{{column.name!r}: 'ignore'}} (--kind {column.name}=ignore)."
                )
        if path is not None:
            check_suffix(path)
        paths.append(path)
    return pd.Series(paths, column.index, object)
