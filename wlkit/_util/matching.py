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
