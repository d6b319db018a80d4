"""Reading a user's own weakly tagged data: any table, or a folder of images."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wlkit._util.checks import check_choice, first_few
from wlkit.datasets import reading
from wlkit.datasets.tables import label_studio
from wlkit.datasets.tables.cell_text import as_string, fold
from wlkit.datasets.tables.cells import KINDS, describes_an_item, kind_of, typed
from wlkit.datasets.tables.folders import read_folder
from wlkit.datasets.tables.layouts import Layout
from wlkit.datasets.tables.numbers import Numbers
from wlkit.datasets.tables.sources import read_cells
from wlkit.datasets.tables.tags import SEPARATORS


class Table(NamedTuple):
    """Features and weak labels, ready for `AutoLearner().fit(*table)`.

    X : a DataFrame of numbers, dates, strings and paths of images; from a folder, an `ImageSet`.
    weak : a DataFrame with a column for each label. It is indexed by the ids; or else as the
        DataFrame was, or by a file's rows from 1.
    """

    X: Any
    weak: pd.DataFrame


def read_table(
    path: Any,
    present: str | Sequence[str] | None = None,
    absent: str | Sequence[str] | None = None,
    id: str | None = None,
    *,
    labels: Iterable[str] | None = None,
    kinds: Mapping[str, str] | None = None,
    like: Any = None,
    decimal: str | None = None,
    tag_separators: str = SEPARATORS,
    sheet: str | None = None,
    encoding: str | None = None,
    verdict: str | None = None,
    dayfirst: bool | None = None,
) -> Table:
    """Read a DataFrame; a CSV, TSV, Excel, Parquet or JSON file; or a folder of images.

    Parameters
    ----------
    path : the table itself, or where it is. A folder has a subfolder for each tag.
    present, absent : the column of tags, whose cell is empty or has one tag or several. Or a list
        of columns, one for each label, in which a tick gives that kind of tag and a 0 says
        nothing. If a column is in both lists, its 1 is present and its 0 absent.
    verdict : a column of yes and no, which makes the tag in `present` present or absent.
    id : the column that names the rows. Rows that share an id and features are merged, as are
        rows that share an image.
    labels : every label, by default the tags seen. A listed label is never split. If each cell is a
        vector of 0 and 1, these name its places.
    kinds : for any column, "number", "date", "text" (categories too), "photo" or "ignore".
    like : a fitted model, to read just its columns, and as it knows them. If `wlkit fit` made it,
        its training file's ids and conventions hold where this file leaves them open.
    decimal : "." or ",", if the file leaves it in doubt.
    dayfirst : whether 01/02/2026 is in February, if the file leaves it in doubt.
    tag_separators : each of these characters separates the tags in a cell.
    sheet : of an Excel file, if several would do.
    encoding : such as "cp1251", if the one that is detected is wrong.

    Examples
    --------
    >>> table = pd.DataFrame({"note": ["sent twice", "no reply"], "topic": ["billing", "late"]})
    >>> X, weak = read_table(table, present="topic")
    >>> list(X), list(weak), weak.to_numpy().tolist()
    (['note'], ['billing', 'late'], [[1, 0], [0, 1]])
    """
    source = reading.existing(path) if isinstance(path, str | os.PathLike) else path
    known, first = _columns_of(like), getattr(like, "read_with_", {})
    kinds = {**known, **(kinds or {})}
    for value in kinds.values():
        check_choice("Each kind", value, KINDS)
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if isinstance(labels, str):
        raise ValueError(f"labels must be a list of names; got the one string {labels!r}.")
    labels = None if labels is None else list(labels)
    layout = Layout(present, absent, verdict, tag_separators)
    roles = [*layout.columns, *([] if id is None else [id])]
    if len(set(map(fold, roles))) < len(roles):
        raise ValueError(
            f"present, absent, verdict and id must be different columns; got {first_few(roles)}."
        )

    is_file = isinstance(source, Path)
    try:
        if is_file and source.is_dir():
            if roles or kinds:
                raise ValueError("A folder has no columns: its subfolders are the present tags.")
            return Table(*read_folder(source, labels))
        cells = read_cells(source, [*roles, *kinds], sheet, encoding, first.get("encoding"))
        cells = _pooled(cells, layout, id, kinds)
        if id is None and first.get("id") and fold(first["id"]) in map(fold, cells):
            id = first["id"]
        features = _features(cells, layout, id, kinds, only_those=bool(known))
        usual = first if cells.attrs.get("separator") == first.get("separator") else {}
        folder = source.parent if is_file else Path.cwd()
        X = typed(features, kinds, folder, {"decimal": decimal, "dayfirst": dayfirst}, usual)
        if X.empty and not known:
            raise ValueError("It has no column of features. Add some that describe the items.")
        layout.check_no_verdict(X.drop(columns=list(kinds), errors="ignore"))
        label_studio.check_other_controls(cells, X, kinds)

        if id is not None:
            X, position = _merged_by_id(X, next(cells[n] for n in cells if fold(n) == fold(id)))
        else:
            X = X.set_axis(pd.RangeIndex(1, len(X) + 1, name="row")) if is_file else X
            X, position = _merged_by_image(X)
        weak = layout.read(cells, position, X.index, labels)
        if id is None and roles and not known:
            _ask_for_an_id(X, weak)
        if words := layout.words_read_as_no_tag(cells, labels):
            weak.attrs["no_tag"] = words
    except ValueError as error:
        raise ValueError(f"{source if is_file else 'The table'}: {error}") from None

    return Table(X, weak)


def _columns_of(model: Any) -> Mapping[str, str]:
    """The kind of each column that a model was fitted on, if it knows them by name."""
    if model is not None and not hasattr(model, "label_names_"):
        raise ValueError(f"like must be a fitted wlkit model; got a {type(model).__name__}.")
    numbers = dict.fromkeys(getattr(model, "feature_names_in_", ()), "number")
    return getattr(model, "kinds_", numbers)


def _pooled(cells: pd.DataFrame, layout: Layout, id: Any, kinds: Mapping[str, str]) -> pd.DataFrame:
    """Columns of tags or of text that share a name become one column of lists, as Jira needs."""
    of_tags = {fold(name) for name in (layout.present, layout.absent) if isinstance(name, str)}
    of_one_cell = {fold(name) for name in (*layout.columns, id)} - of_tags
    told = {fold(name): kind for name, kind in kinds.items()}
    for name, *others in cells.attrs.pop("repeats"):
        if fold(name) in of_one_cell:
            raise ValueError(f"More than one column is named {name!r}. Rename them.")
        group = cells[[name, *others]].astype(object).to_numpy()
        stacked = pd.Series(group.ravel(), name=name, dtype=object).map(as_string)
        kind = "text" if fold(name) in of_tags else told.get(fold(name))
        if (kind or kind_of(Numbers.parse(stacked))) in ("text", "ignore"):
            cells = cells.drop(columns=others)
            cells[name] = [[cell for cell in row if as_string(cell)] for row in group]
    return cells


def _features(
    cells: pd.DataFrame, layout: Layout, id: Any, kinds: Mapping[str, str], only_those: bool
) -> pd.DataFrame:
    """The columns that describe the items. An id does so only if it is an image or a text alone."""
    named, asked = {fold(name): name for name in cells}, set(map(fold, kinds))
    spent = [named[fold(name)] for name in layout.columns] + label_studio.bookkeeping(cells, asked)
    features = cells.drop(columns=spent)
    if id is not None and (ids := named[fold(id)]) in features:
        ignored = {fold(name) for name, kind in kinds.items() if kind == "ignore"}
        is_alone = set(map(fold, features)) - ignored == {fold(id)}
        was_learned_from = only_those and fold(id) in asked
        if not (was_learned_from or (is_alone and describes_an_item(cells[ids]))):
            features = features.drop(columns=[ids])
    features = features.rename(columns={named[fold(name)]: name for name in kinds})
    return features[[name for name in kinds if name in features]] if only_those else features


def _merged_by_id(X: pd.DataFrame, ids: pd.Series) -> tuple[pd.DataFrame, np.ndarray]:
    """One row for each item, and the position among them of each row of the table."""
    ids = ids.map(as_string)
    if (ids == "").any():
        raise ValueError(
            f"Row {(ids == '').idxmax()} has no {ids.name!r}. Fill it in or remove it."
        )
    position, names = pd.factorize(ids.to_numpy(object))
    again = ids.duplicated().to_numpy()
    if again.any() and not X.empty:
        clash = again & ~pd.concat([ids, X], axis=1).duplicated().to_numpy()
        if clash.any():
            name = ids.iloc[clash.argmax()]
            raise ValueError(
                f"Rows {first_few(ids.index[ids == name].tolist())} share the {ids.name} {name!r} "
                "but differ in their features. Give each item its own id, or ignore the columns "
                "that differ, by kinds= (--kind COL=ignore). If one says whether the tag holds, "
                "give it as verdict= (--verdict)."
            )
    return X[~again].set_axis(
        pd.Index(names.tolist(), name="item" if ids.name in X else ids.name)
    ), position


def _ask_for_an_id(X: pd.DataFrame, weak: pd.DataFrame) -> None:
    """Whole sentences that repeat with other tags may be one item, with a row for each tag."""
    sample = X[:2000].select_dtypes("string")
    sentences = [name for name in sample if sample[name].str.count(" ").fillna(0).median() >= 3]
    if not sentences:
        return
    with_tags = pd.concat([X[:2000], weak[:2000]], axis=1, ignore_index=True)
    if np.mean(X[:2000].duplicated() & ~with_tags.duplicated()) > 0.2:
        raise ValueError(
            "Many rows repeat another's features with another tag. If they are one item with a row "
            f"for each tag, give id={sentences[0]!r} (--id) to merge them. If each row is an item "
            "of its own, give a column of row numbers as the id."
        )


def _merged_by_image(X: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Rows that have one image and the same other features are one item."""
    images = X.loc[:, (X.dtypes == "object").to_numpy()]
    if (
        images.empty
        or not (again := (X.duplicated() & images.notna().any(axis=1)).to_numpy()).any()
    ):
        return X, np.arange(len(X))
    group = X.groupby(list(X), sort=False, dropna=False).ngroup().to_numpy()
    alone = images.isna().all(axis=1).to_numpy()
    return X[~again], pd.factorize(np.where(alone, -1 - np.arange(len(X)), group))[0]
