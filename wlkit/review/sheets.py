"""An audit's sheet: drawing it, reading it back, and finding its rows in the table."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_number, first_few, warn
from wlkit._util.files import replacing
from wlkit.datasets import reading
from wlkit.datasets.tables.cell_text import as_string, fold
from wlkit.datasets.tables.folders import AUDIT_IMAGES
from wlkit.datasets.tables.numbers import EMPTY, GAPS
from wlkit.datasets.tables.sources import read_cells
from wlkit.datasets.tables.tags import SEPARATORS, split_tags, weak_labels
from wlkit.datasets.tables.writer import write_csv
from wlkit.encoders.images import SUFFIXES, ImageSet
from wlkit.labels import PRESENT
from wlkit.labels.simulation import Seed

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
    sheet = _with_neutral_names(drawn)
    sheet.insert(0, ANSWER, "")
    sheet.insert(0, POSITION, rows)
    _write_copies(drawn, Path(path).expanduser().parent)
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
    if _names_copies(cells):  # an older sheet has the images' own paths
        X = _with_neutral_names(X)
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
    rows = _find_rows(cells, table, as_drawn, may_have_moved)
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


# Finding an audit sheet's rows in a table that has no ids.
#
# A spreadsheet may have rewritten some columns, such as dates, so those are not used.

INTACT = 0.9  # the share of a column's cells that must be recognised, for it to be used


def _find_rows(
    cells: pd.DataFrame, table: pd.DataFrame, as_drawn: np.ndarray, may_have_moved: bool
) -> np.ndarray:
    """The position in `table` of each row of the sheet, or -1 if that is not known."""
    if table.index.name not in (None, "row"):  # row numbers would match in any table
        table = table.reset_index(allow_duplicates=True)
    pairs = [(cells[fold(name)], column) for name, column in table.items() if fold(name) in cells]
    rows = np.where(_are_in_place(pairs, as_drawn, len(table)), as_drawn, -1)
    if (rows >= 0).all() or not may_have_moved:
        return rows

    keys = [(_keys(typed, column), _keys(column, column)) for typed, column in pairs]
    intact = [(typed, own) for typed, own in keys if pd.Series(typed).isin(own).mean() > INTACT]
    places, taken = defaultdict(list), set(rows.tolist())
    for place, key in enumerate(zip(*(own for _, own in intact), strict=True)):
        places[key].append(place)
    for i, key in enumerate(zip(*(typed for typed, _ in intact), strict=True)):
        # Rows that agree in every column are the same item, so any of them will do.
        is_known = len(places[key]) == 1 or len(intact) == table.shape[1]
        free = [place for place in places[key] if place not in taken]
        if rows[i] < 0 and is_known and free:
            rows[i] = free[0]
            taken.add(free[0])
    return rows


def _are_in_place(pairs: list[tuple[Any, Any]], as_drawn: np.ndarray, length: int) -> np.ndarray:
    """Which rows are where they were. The columns that show it must tell the rows apart."""
    there = as_drawn.clip(max=length - 1)
    agreements = [_agrees(typed, column.iloc[there]) for typed, column in pairs]
    intact = [j for j, agrees in enumerate(agreements) if agrees.mean() > INTACT]
    distinct = set(zip(*(pairs[j][0].map(as_string) for j in intact), strict=True))
    if not intact or (len(intact) < len(pairs) and len(distinct) <= len(as_drawn) / 2):
        return np.zeros(len(as_drawn), bool)
    return np.all([agreements[j] for j in intact], axis=0) & (as_drawn < length)


def _agrees(typed: pd.Series, column: pd.Series) -> np.ndarray:
    """Numbers may have been saved with fewer decimals."""
    theirs, ours = _keys(typed, column), _keys(column, column)
    if not pd.api.types.is_numeric_dtype(column):
        return np.array(theirs) == np.array(ours)
    theirs_as_numbers = pd.to_numeric(pd.Series(theirs), errors="coerce")
    tolerance = np.nan_to_num(column.astype(float).std() / 20)
    is_close = np.isclose(theirs_as_numbers, column.astype(float), rtol=0, atol=tolerance)
    return is_close | (np.array(theirs) == np.array(ours))


def _keys(cells: pd.Series, like: pd.Series) -> list[str]:
    """Each cell in a form that survives being saved by a spreadsheet."""
    texts = pd.Series([fold(as_string(cell)) for cell in cells], dtype=object)
    if pd.api.types.is_bool_dtype(like):
        return texts.tolist()
    if pd.api.types.is_numeric_dtype(like):
        numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
        return [f"{number:.9g}" for number in numbers]
    if any(isinstance(cell, Path) for cell in like[:100]):  # the folder may have moved
        return [text.replace("\\", "/").rpartition("/")[2] for text in texts]
    return ["" if text in GAPS else text for text in texts]


# Copies of an audit's images, under names that say nothing. A path often shows the tag.

SIZE = 1024  # pixels on the longer side, at most


def _with_neutral_names(X: pd.DataFrame | ImageSet) -> pd.DataFrame:
    """The table with each image as the path of its copy, and without ids that name images."""
    if isinstance(X, ImageSet):
        return pd.DataFrame({"photo": _names(X)})
    table, columns = X.copy(), _image_columns(X)
    for column in columns:
        paths = X[column].dropna().unique()
        table[column] = X[column].map(dict(zip(paths, _names(ImageSet(paths)), strict=True)))
    ids_are_images = columns and as_string(X.index[0]).lower().endswith(SUFFIXES)
    return table.reset_index(drop=True) if ids_are_images else table


def _write_copies(X: pd.DataFrame | ImageSet, folder: Path) -> None:
    """Make the copies that `renamed` names. They have none of the originals' metadata."""
    if isinstance(X, pd.DataFrame):
        X = ImageSet(path for column in _image_columns(X) for path in X[column].dropna())
    for row, name in enumerate(_names(X)):
        image = X.open(row, at_least=SIZE)
        image.thumbnail((SIZE, SIZE))
        image.info.clear()
        with replacing(folder / name) as scratch:
            image.save(scratch, "JPEG", quality=90)


def _names_copies(sheet: pd.DataFrame) -> bool:
    return any(as_string(cell).startswith(f"{AUDIT_IMAGES}/") for cell in sheet.to_numpy().flat)


def _names(images: ImageSet) -> list[str]:
    """A name comes from the image's content, so it is found again wherever the image has moved."""
    return [f"{AUDIT_IMAGES}/{digest[:16]}.jpg" for digest in images.digests()]


def _image_columns(X: pd.DataFrame) -> list[str]:
    firsts = {name: next(iter(column.dropna()), None) for name, column in X.items()}
    return [
        name
        for name, cell in firsts.items()
        if isinstance(cell, os.PathLike) and Path(cell).suffix.lower() in SUFFIXES
    ]
