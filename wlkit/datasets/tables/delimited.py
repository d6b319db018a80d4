"""The cells of a CSV or TSV file.

Python's csv module splits them. pandas would join `"Never" she said` without a word, and cannot say
which rows are short.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from wlkit.datasets import reading
from wlkit.datasets.tables.headers import HEADER_ROWS, Row, limited, named_row, under_header

SEPARATORS = ",;\t|"
LONGEST_CELL = 2**24


def read_cells(
    path: Path, wanted: Sequence[str], encoding: str | None, usual_encoding: str | None
) -> pd.DataFrame:
    """`attrs` has the file's separator and encoding."""
    text, encoding = reading.decode(reading.read_bytes(path), encoding, usual_encoding)

    separator = _separator(text, wanted)
    try:
        rows = _split(text, separator, strict=True)
        rows = _watched(rows, separator, text[:200]) if '"' in text else rows
        cells = under_header(limited(rows), wanted, is_text=True)
    except _QuoteError:
        # TSV has no quoting of its own, so a mark that encloses no cell is just a mark.
        plain = (
            list(limited(_split(text, "\t", quoting=csv.QUOTE_NONE))) if separator == "\t" else []
        )
        if len({len(row) for _, row in plain[named_row(plain, wanted) or 0 :]}) != 1:
            raise
        cells = under_header(plain, wanted, is_text=True)
    cells.attrs |= {"separator": separator, "guessed_encoding": encoding}
    return cells


class _QuoteError(ValueError):
    """A quotation mark is out of place."""


def _split(text: str, separator: str, **dialect: int) -> Iterator[Row]:
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None))
    number = 0
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)  # type: ignore[arg-type]
        for number, row in enumerate(reader, 1):
            if any(cells := list(map(str.strip, row))) and cells != ["```"]:
                yield number, cells
    except csv.Error as error:
        raise _QuoteError(
            f"Row {number + 1} has a quotation mark that is not closed, or has text after it "
            f'({error}). Put the whole cell in quotes, and write a mark inside it as "".'
        ) from None


def _watched(rows: Iterator[Row], separator: str, top: str) -> Iterator[Row]:
    """Two stray quotation marks make one cell of all the rows between them.

    Prose differs from rows in that it has a space or a line break after a comma.
    """
    in_prose = f"{separator} " if f"{separator} " not in top.partition("\n")[0] else "\0"
    for number, row in rows:
        if "\n" in "".join(row):
            for cell in row:
                lines, separators = cell.count("\n"), cell.count(separator)
                is_prose = in_prose in cell or cell.count(f"{separator}\n") == separators
                if separators == lines * (len(row) - 1) and not is_prose:
                    raise _QuoteError(
                        f"Row {number} has a quotation mark that is closed only {lines} rows "
                        'later. Put its cell in quotes, and write a mark inside it as "". If all '
                        "that is one cell, save the table as .xlsx."
                    )
        yield number, row


def _separator(text: str, wanted: Sequence[str]) -> str:
    """The one that gives a header with the wanted names, or else the evenest rows.

    csv.Sniffer does not know the names, and is misled by a title and by tags such as a;b.
    """
    top = "\n".join(text[: 2**23].split("\n", 10 * HEADER_ROWS)[: 10 * HEADER_ROWS])

    def merit(separator: str) -> tuple[int, ...]:
        rows = list(islice(_split(top, separator), HEADER_ROWS))
        if wanted and (header := named_row(rows, wanted)) is not None:
            return 1, len(rows[header][1])
        widths = Counter(len(row) for _, row in reversed(rows))  # in a tie the lower row wins
        width, count = widths.most_common(1)[0] if rows else (0, 0)
        return 0, count if width > 1 else 0, width

    return max(SEPARATORS, key=merit)
