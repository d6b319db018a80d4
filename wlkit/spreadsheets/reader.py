"""Reading a user's own weakly tagged data: a spreadsheet, or a folder of photos."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wlkit import _limits, _reading
from wlkit._checks import check_choice, first_few, warn
from wlkit._files import visible_files
from wlkit.images import ImageSet
from wlkit.labels import ABSENT, PRESENT
from wlkit.spreadsheets.cells import KINDS, PHOTO_SUFFIXES, typed
from wlkit.spreadsheets.sheets import as_string, fold, read_cells
from wlkit.spreadsheets.tags import SEPARATORS, split_tags, weak_labels


class Table(NamedTuple):
    """Features and weak labels, ready for `AutoLearner().fit(*table)`.

    X : a DataFrame of numbers, strings and paths of photos; from a folder, an `ImageSet`.
    weak : a DataFrame with a column for each label, indexed by the ids or by row from 1.
    """

    X: Any
    weak: pd.DataFrame


def read_table(
    path: str | os.PathLike[str],
    present: str | None = None,
    absent: str | None = None,
    id: str | None = None,
    *,
    labels: Iterable[str] | None = None,
    kinds: Mapping[str, str] | None = None,
    like: Any = None,
    decimal: str | None = None,
    tag_separators: str = SEPARATORS,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a CSV, TSV or Excel file, or a folder of photos with a subfolder for each tag.

    Parameters
    ----------
    present, absent : the columns of tags. A cell is empty, or has one tag or several.
    id : the column that names the rows. Rows that share an id and features are merged.
    labels : every label, if some are never tagged. By default, the tags seen.
    kinds : for any column, "number", "text" (categories too), "photo" or "ignore".
    like : a fitted model, to read just its columns, and as it knows them. If `wlkit fit` made it,
        its training file's ids, encoding and decimal mark hold where this file leaves them open.
    decimal : "." or ",", if the file leaves it in doubt.
    tag_separators : each of these characters separates the tags in a cell.
    sheet : of an Excel file, if several would do.
    encoding : such as "cp1251", for text that is neither Unicode nor Western European.
    """
    path = _reading.existing(path)
    known, first = _columns_of(like), getattr(like, "read_with_", {})
    kinds = {**known, **(kinds or {})}
    for value in kinds.values():
        check_choice("Each kind", value, KINDS)
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if isinstance(labels, str):
        raise ValueError(f"labels must be a list of names; got the one string {labels!r}.")
    roles = [name for name in (present, absent, id) if name is not None]
    if len(set(map(fold, roles))) < len(roles):
        raise ValueError(
            f"present, absent and id must be different columns; got {first_few(roles)}."
        )
    try:
        if path.is_dir():
            if roles or kinds:
                raise ValueError("A folder has no columns: its subfolders are the present tags.")
            return _read_folder(path, labels)
        cells = read_cells(path, [*roles, *kinds], sheet, encoding, first.get("encoding"))
        named = {fold(name): name for name in cells}
        if id is None and first.get("id") and fold(first["id"]) in named:
            roles.append(id := first["id"])
        features = cells.drop(columns=[named[fold(name)] for name in roles])
        features = features.rename(columns={named[fold(name)]: name for name in kinds})
        features = features[[name for name in kinds if name in features]] if known else features
        alike = cells.attrs["separator"] == first.get("separator")
        X = typed(features, kinds, decimal, path.parent, first.get("decimal") if alike else None)
        if X.empty and not known:
            raise ValueError("It has no column of features. Add some that describe the items.")
        X, position = _identify(X, None if id is None else cells[named[fold(id)]])

        tags = {}
        for kind, name in ((PRESENT, present), (ABSENT, absent)):
            if name is not None:
                split = (split_tags(cell, tag_separators) for cell in cells[named[fold(name)]])
                tags[kind] = [(i, t) for i, cell in zip(position, split, strict=True) for t in cell]
        if tags and labels is None and not any(tags.values()):
            raise ValueError("Every cell of tags is empty. Check that you named the right column.")
        return Table(X, weak_labels(tags, X.index, labels))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _columns_of(model: Any) -> Mapping[str, str]:
    """The kind of each column that a model was fitted on, if it knows them by name."""
    if model is not None and not hasattr(model, "label_names_"):
        raise ValueError(f"like must be a fitted wlkit model; got a {type(model).__name__}.")
    numbers = dict.fromkeys(getattr(model, "feature_names_in_", ()), "number")
    return getattr(model, "kinds_", numbers)


def _identify(X: pd.DataFrame, ids: pd.Series | None) -> tuple[pd.DataFrame, np.ndarray]:
    """One row for each item, and the position among them of each row of the file."""
    if ids is None:
        return X.set_axis(pd.RangeIndex(1, len(X) + 1, name="row")), np.arange(len(X))
    ids = ids.map(as_string)
    if (ids == "").any():
        raise ValueError(
            f"Row {(ids == '').idxmax()} has no {ids.name!r}. Fill it in or remove it."
        )
    again = ids.duplicated()
    clash = again & ~pd.concat([ids, X], axis=1).duplicated() if again.any() else again
    if clash.any() and not X.empty:
        name = ids[clash.idxmax()]
        raise ValueError(
            f"Rows {first_few(ids.index[ids == name].tolist())} share the {ids.name} {name!r} but "
            "differ in their features. Give each item its own."
        )
    position, names = pd.factorize(ids)
    return X[~again].set_axis(pd.Index(names, name=ids.name)), position


def _read_folder(folder: Path, labels: Iterable[str] | None) -> Table:
    """Loose photos have no tag. A copy in a second subfolder gives a photo a second tag."""
    files = sorted(visible_files(folder))
    photos = [path for path in files if path.suffix.lower() in PHOTO_SUFFIXES]
    others = [
        p.as_posix() for p in files if p.suffix.lower() not in (*PHOTO_SUFFIXES, ".db", ".ini")
    ]
    if not photos:
        raise ValueError(f"It holds no photos whose names end in {', '.join(PHOTO_SUFFIXES)}.")
    if others:
        warn(f"These are not JPEG, PNG or the like, and are left out: {first_few(others)}.")
    _limits.check_limit(len(photos), _limits.ROWS, "photos")
    images = ImageSet(folder / path for path in photos)
    position, _ = pd.factorize(np.array(images.digests()))
    first = np.unique(position, return_index=True)[1]
    index = pd.Index([photos[i].as_posix() for i in first], name="photo")
    tags = [
        (row, tag)
        for row, path in zip(position, photos, strict=True)
        for tag in split_tags(path.parts[0] if path.parts[1:] else "", "")
    ]
    return Table(images[first], weak_labels({PRESENT: tags}, index, labels))
