"""An audit's sheet: drawing it, reading it back, and finding its rows in the table."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_number, first_few, warn
from wlkit.datasets import reading
from wlkit.datasets.tables.headers import as_string, fold
from wlkit.datasets.tables.numbers import EMPTY
from wlkit.datasets.tables.sources import read_cells
from wlkit.datasets.tables.tags import SEPARATORS, split_tags, weak_labels
from wlkit.datasets.tables.writer import write_csv
from wlkit.encoders.image_set import ImageSet
from wlkit.labels import PRESENT
from wlkit.labels.simulation import Seed
from wlkit.review import image_copies, row_matching

POSITION, ANSWER, NO_LABEL = "audit position", "all true labels", "none"


def draw_audit(
    X: Any, path: str | os.PathLike[str], size: int = 100, random_state: Seed = None
) -> np.ndarray:
    """Write `size` random rows to a new CSV file, and return their positions in `X`.

    Fill its column "all true labels" from the top, with "none" for a row that has no label. It
    shows no tags or predictions, which would sway you. Leave these rows out of training.
    Images are copied to the folder "audit-images" beside it, under names that hide their tags.
    """
    if not isinstance(X, pd.DataFrame | ImageSet):
        raise ValueError("X must be a DataFrame or an image set, so that you can see the items.")
    check_number("size", size, at_least=2, at_most=len(X), whole=True)
    if Path(path).expanduser().exists():
        raise FileExistsError(f"{path} exists, and may hold your work. Give a new name.")
    rows = np.random.default_rng(random_state).permutation(len(X))[:size]
    drawn = X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]
    sheet = image_copies.renamed(drawn)
    sheet.insert(0, ANSWER, "")
    sheet.insert(0, POSITION, rows)
    image_copies.write(drawn, Path(path).expanduser().parent)
    write_csv(sheet, path)
    return rows


def read_audit(
    path: str | os.PathLike[str],
    names: Iterable[str],
    tag_separators: str = SEPARATORS,
    X: Any = None,
) -> pd.DataFrame:
    """The filled rows of that file as 0 and 1 for each of `names`, indexed by position in `X`.

    Given `X`, rows are matched to it by id, or else by content. So it may have been sorted or cut.
    """
    path, names = _filled_copy(reading.existing(path)), list(names)
    try:
        cells = _read_sheet(path)
        is_done = _is_done(cells)
        if not is_done.any():
            raise ValueError(f"No row is labelled yet. Fill the column {ANSWER!r}.")
        positions = _positions(cells) if X is None else _positions_in(X, cells)
        kept, known = is_done & (positions >= 0), set(map(fold, names))
        tags = [
            (row, tag)
            for row, cell in enumerate(cells[ANSWER][kept])
            for tag in split_tags(cell, tag_separators, known)
        ]
        Y = weak_labels({PRESENT: tags}, pd.Index(positions[kept], name="position"), names)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if blank := np.sum(~is_done):
        warn(
            f"{blank} of {len(cells)} rows are blank, and are left out. Skipping hard rows biases "
            f"the audit; write {NO_LABEL!r} for a row with no label."
        )
    return Y


def drawn_rows(path: str | os.PathLike[str], X: Any) -> np.ndarray:
    """The positions in `X` of that file's rows, filled or not."""
    path = reading.existing(path)
    try:
        cells = _read_sheet(path)
        rows, as_drawn = _positions_in(X, cells), _positions(cells)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if not np.array_equal(rows, as_drawn):
        gone = cells.index[rows < 0].tolist()
        warn(
            f"The table has changed since {path.name} was drawn, so their rows were matched "
            "again. read_audit does the same if it is given X."
            + (f" Its rows {first_few(gone)} are no longer in the table." if gone else "")
        )
    return rows[rows >= 0]


def _read_sheet(path: Path) -> pd.DataFrame:
    cells = read_cells(path, [POSITION, ANSWER]).rename(columns=fold)
    return cells[_is_done(cells) | (cells[POSITION].map(as_string) != "")]  # and not a note


def _is_done(cells: pd.DataFrame) -> np.ndarray:
    return ~cells[ANSWER].map(as_string).map(fold).isin(EMPTY).to_numpy()


def _filled_copy(path: Path) -> Path:
    """Excel offers to save a CSV file as a workbook, which leaves the first one as it was."""
    workbook = path.with_suffix(".xlsx")
    if path == workbook or not workbook.is_file():
        return path
    answers = {}
    for file in (path, workbook):
        with suppress(ValueError):  # another table of that name; or our caller reports the fault
            cells = _read_sheet(file)
            done = cells[_is_done(cells)]
            answers[file] = set(zip(_positions(done), done[ANSWER].map(as_string), strict=True))
    if len(answers) < 2 or answers[workbook] <= answers[path]:
        return path
    if answers[path] <= answers[workbook]:
        return workbook
    raise ValueError(f"{path} and {workbook.name} hold different answers. Rename the older one.")


def _positions_in(X: Any, cells: pd.DataFrame) -> np.ndarray:
    """Where each of the sheet's rows is in `X` now, or -1 if it has gone."""
    as_drawn = _positions(cells)
    if image_copies.are_named_in(cells):  # an older sheet has the images' own paths
        X = image_copies.renamed(X)
    ids = X.index if isinstance(X, pd.DataFrame) else pd.Index(X.sources, name="photo")
    has_ids = ids.name not in (None, "row") and fold(ids.name) in cells and ids.is_unique
    if has_ids:
        place = {_plain_id(name): i for i, name in enumerate(ids)}
        place |= {as_string(name): i for i, name in enumerate(ids)}
        typed = cells[fold(ids.name)].map(as_string)
        rows = np.array([place.get(name, place.get(_plain_id(name), -1)) for name in typed])
        if np.mean(rows >= 0) > 0.5:
            return rows
    # A spreadsheet may have spoiled the ids. But a row with another id, elsewhere, is another item.
    may_have_moved = not has_ids or isinstance(X, ImageSet)
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame({"photo": X.sources})
    rows = row_matching.find(cells, table, as_drawn, may_have_moved)
    if not np.mean(rows >= 0) > 0.5:
        raise ValueError(
            "Its rows cannot be found in this table. Give the table that it was drawn from, with "
            "the same id= (--id), and with its rows in the order that they had."
        )
    return rows


def _plain_id(name: Any) -> str:
    """A spreadsheet turns 007 into 7."""
    return as_string(name).lstrip("0")


def _positions(cells: pd.DataFrame) -> np.ndarray:
    positions = cells[POSITION].map(as_string).astype(str).str.replace("[.,]0$", "", regex=True)
    if (bad := ~positions.str.fullmatch("[0-9]{1,9}") | positions.duplicated()).any():
        raise ValueError(f"The {POSITION} of row {bad.idxmax()} has been changed. Restore it.")
    return positions.to_numpy().astype(int)
