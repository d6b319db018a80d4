"""The most that the readers of users' files take. docs/own-data.md lists these."""

from collections.abc import Iterable

import numpy as np

BYTES, ROWS, LABELS, COLUMNS = 2**31, 5_000_000, 10_000, 10_000_000
CELLS = 4_000_000_000  # rows × labels, at a byte each
TABLE_CELLS = 200_000_000  # rows × columns of a spreadsheet
BREAKS = (ord("\n"), ord("\r"))


class LimitError(ValueError):
    """The input is sound, but too large."""


def check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise LimitError(
            f"It has more than {most:,} {what}, which is wlkit's limit. Give a part of it."
        )


def check_shape(rows: int, labels: int) -> None:
    check_limit(rows, ROWS, "rows")
    check_limit(labels, LABELS, "different labels")
    check_limit(rows * labels, CELLS, "rows × labels")


def check_lines(blocks: Iterable[bytes], header: int = 0, separator: str | None = None) -> None:
    """Count a text file's filled lines as it passes, and with a `separator` its cells too.

    The first `header` lines are no rows. What stands between quotes does not count. The readers
    make the exact check afterwards.
    """
    lines = cells = quotes_before = 0
    for block in blocks:
        codes = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        breaks = np.flatnonzero(codes[1:] <= ord("\r")) + 1
        # A break ends a filled line if no other is just before it. A 0 is half a UTF-16 letter.
        breaks = breaks[np.isin(codes[breaks], BREAKS) & ~np.isin(codes[breaks - 1], (0, *BREAKS))]
        gaps = np.flatnonzero(codes == ord(separator)) if separator else breaks[:0]
        lines += _outside(breaks, quotes, quotes_before)
        cells += _outside(gaps, quotes, quotes_before)
        quotes_before += len(quotes)
        check_limit(lines - header, ROWS, "rows")
        check_limit(cells, TABLE_CELLS, "cells")


def _outside(places: np.ndarray, quotes: np.ndarray, quotes_before: int) -> int:
    """How many places come after an even number of quotes."""
    if not len(quotes):
        return 0 if quotes_before % 2 else len(places)
    return int(np.count_nonzero((quotes.searchsorted(places) + quotes_before) % 2 == 0))
