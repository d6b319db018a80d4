"""Checks that two tables are about the same rows and columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wlkit._util.checks import check_same_order, column_names, first_few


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
