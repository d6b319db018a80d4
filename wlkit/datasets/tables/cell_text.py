"""A cell or a name as text, in the form in which it is compared."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

PLAIN = str.maketrans("\u2018\u2019", "''", "\u200b\ufeff")  # apostrophes; invisible marks


def fold(text: Any) -> str:
    """The form in which names that differ only in case or spaces are equal."""
    if not (text := str(text)).isascii():
        text = unicodedata.normalize("NFKC", text).translate(PLAIN)
    return " ".join(text.casefold().split())


def as_string(cell: Any) -> str:
    """Excel stores 12 as 12.0. An apostrophe that only disarms a formula is dropped."""
    if isinstance(cell, str):
        return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) is True else str(cell)
