"""Checks of arguments, shared by the whole library so that its errors read alike."""

import inspect
import itertools
import math
import traceback
import warnings
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


def check_number(
    name: str,
    value: Any,
    *,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
    whole: bool = False,
) -> None:
    """Refuse anything but a finite number within the given limits."""
    number: Any = value  # compared as it is: an int may be too large for a float
    fits = (
        isinstance(value, Integral if whole else Real)
        and not isinstance(value, bool)
        and -math.inf < number < math.inf
        and (at_least is None or number >= at_least)
        and (above is None or number > above)
        and (at_most is None or number <= at_most)
        and (below is None or number < below)
    )
    if not fits:
        limits = {"at least": at_least, "above": above, "at most": at_most, "below": below}
        wanted = ["a whole number (an int)" if whole else "a number"]
        wanted += [f"{word} {limit:g}" for word, limit in limits.items() if limit is not None]
        raise ValueError(f"{name} must be {', '.join(wanted)}; got {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def height_and_width(size: Any) -> tuple[int, int]:
    height, width = size if isinstance(size, Sequence) and len(size) == 2 else (size, size)
    for side in (height, width):
        check_number("image_size, or its height and width,", side, at_least=1, whole=True)
    return int(height), int(width)


def warn(message: str) -> None:
    """Give a warning that points at the user's own line, however deep in wlkit it arises."""
    modules = (
        frame.f_globals.get("__name__", "")
        for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    ours = itertools.takewhile(lambda name: name.startswith(("wlkit.", "contextlib")), modules)
    warnings.warn(message, stacklevel=len(list(ours)) + 1)


def first_few(items: Sequence[Any], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def plain_number(value: Any) -> Any:
    """NumPy's numbers as Python's, which JSON and a shared line can hold."""
    return value.item() if isinstance(value, np.generic) else value


def column_names(table: Any) -> list[Any] | None:
    if isinstance(table, pd.DataFrame):
        return table.columns.tolist()
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    return names if isinstance(names, list) else None  # of an Arrow or a polars table


def place(table: Any, row: int, column: int) -> str:
    """Where an entry is, by the table's own names if it has any."""
    if isinstance(table, pd.DataFrame):
        return f"row {table.index.tolist()[row]!r}, column {table.columns.tolist()[column]!r}"
    return f"row {row}, column {column}"


def as_matrix(name: str, table: Any, remedy: str) -> np.ndarray:
    """A non-empty two-dimensional array of numbers, in which a gap is NaN."""
    if np.ma.is_masked(table):
        raise ValueError(
            f"{name} is a masked array, and the values under its mask would be used. Fill those "
            "entries, or leave their rows out. In weak labels, 0 means unknown."
        )
    if sparse.issparse(table):
        table = table.toarray()
    if hasattr(table, "detach"):  # a tensor
        table = table.detach().cpu()
        table = table.float() if table.element_size() <= 2 else table  # NumPy has no bfloat16
    try:
        values = np.asarray(table)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length. {remedy}") from None
    if values.ndim != 2:
        raise ValueError(f"{name} must have rows and columns; got shape {values.shape}. {remedy}")
    if values.size == 0:
        raise ValueError(f"{name} is empty: its shape is {values.shape}.")
    if values.dtype.kind in "biuf":
        return values
    gaps = pd.isna(values)
    for (row, column), value in np.ndenumerate(values):
        if not gaps[row, column] and not _reads_as_number(value):
            raise ValueError(
                f"{name} has {str(value)!r} at {place(table, row, column)}, "
                f"which is not a number. {remedy}"
            )
    return np.where(gaps, np.nan, values.astype(object)).astype(float)


def _reads_as_number(value: Any) -> bool:
    if isinstance(value, complex | np.complexfloating | np.datetime64):
        return False
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def check_same_order(first_name: str, first: Any, second_name: str, second: Any) -> None:
    """Rows are paired by position, so refuse two tables whose indexes show a reshuffle."""
    if not all(isinstance(table, pd.DataFrame | pd.Series) for table in (first, second)):
        return
    a, b = first.index, second.index
    if a.is_unique and len(a) == len(b) and not a.equals(b) and a.isin(b).all():
        raise ValueError(
            f"{first_name} and {second_name} have the same rows in different orders. Align them "
            f"with {second_name}.loc[{first_name}.index], or, if they already match row by row, "
            "reset both indexes."
        )


# Checks that two tables are about the same rows and columns.


def check_same_columns(name: str, given: Sequence[Any], expected: Sequence[Any]) -> None:
    """Refuse columns that are missing, new or in another order."""
    if list(given) == list(expected):
        return
    have, want, faults = set(given), set(expected), []
    if missing := [column for column in expected if column not in have]:
        faults.append(f"lacks {first_few(missing)}")
    if new := [column for column in given if column not in want]:
        faults.append(f"adds {first_few(new)}")
    raise ValueError(
        f"{name} has other columns than expected: it "
        f"{' and '.join(faults) or 'has them in another order'}. "
        f"Give these columns, in this order: {first_few(expected)}."
    )


def check_alike(
    name: str, table: Any, values: np.ndarray, other_name: str, other: Any, others: np.ndarray
) -> None:
    """Refuse two tables, given with their arrays, that do not have the same rows and labels."""
    if values.shape != others.shape:
        raise ValueError(
            f"{name} has shape {values.shape} but {other_name} has shape {others.shape}. "
            "Give the same rows and labels in both."
        )
    check_same_order(name, table, other_name, other)
    if (expected := column_names(table)) and (given := column_names(other)):
        check_same_columns(other_name, given, expected)


def units_of(X: Any) -> dict[str, str]:
    """The unit in each column's cells, as `read_table` notes it. "" is a number with no unit."""
    return dict(getattr(X, "attrs", {}).get("units", {}))


def check_same_units(X: Any, in_training: dict[str, str]) -> None:
    """A bare number is taken to be in the other table's unit, unless that is %: 10% is 0.1."""
    for name, unit in units_of(X).items():
        then = in_training.get(name, unit)
        if unit != then and ((unit and then) or "%" in (unit, then)):
            now, before = (f"the unit {each!r}" if each else "no unit" for each in (unit, then))
            raise ValueError(
                f"Column {name!r} has {now}, but in training it had {before}. Convert its values, "
                "and write them as they were written then."
            )
