"""The most that the readers of users' files take. docs/own-data.md lists these."""

BYTES, ROWS, LABELS, COLUMNS = 2**31, 5_000_000, 10_000, 10_000_000
CELLS = 4_000_000_000  # rows × labels, at a byte each
TABLE_CELLS = 200_000_000  # rows × columns of a spreadsheet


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
