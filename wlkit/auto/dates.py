"""Dates as features: the time, and the place in the year, the week and the day."""

import numpy as np
import pandas as pd

PERIODS = (365.2425, 7.0, 1.0)  # in days


def days_since_1970(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_datetime64_any_dtype(column) and column.notna().any():
        raise ValueError(
            f"Column {column.name!r} held dates in training, but now holds {column.dtype}. "
            "Read the table with datasets.read_table, or convert it with pandas.to_datetime."
        )
    local = pd.to_datetime(column).dt.tz_localize(None).dt.as_unit("s")
    return (local - pd.Timestamp(0, unit="s")).dt.total_seconds() / 86_400


def cycles(days: pd.Series) -> np.ndarray:
    """A sine and a cosine for each period, so that December is next to January. A gap gets 0."""
    angles = 2 * np.pi * (days.to_numpy()[:, None] / PERIODS % 1)
    return np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)])).round(6)
