"""An audit: a small random sample, labelled in full, says how good a model is."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import bootstrap

from wlkit import metrics
from wlkit._util.checks import check_number, warn
from wlkit.datasets import reading
from wlkit.datasets.tables.headers import as_string, fold
from wlkit.datasets.tables.numbers import EMPTY
from wlkit.datasets.tables.sources import read_cells
from wlkit.datasets.tables.tags import SEPARATORS, split_tags, weak_labels
from wlkit.datasets.tables.writer import write_csv
from wlkit.encoders.image_set import ImageSet
from wlkit.labels import PRESENT
from wlkit.labels.encoding import as_truth
from wlkit.labels.simulation import Seed
from wlkit.metrics.ranking import by_row

POSITION, ANSWER, NO_LABEL = "audit position", "all true labels", "none"
RESAMPLES = 2000


def draw_audit(
    X: Any, path: str | os.PathLike[str], size: int = 100, random_state: Seed = None
) -> np.ndarray:
    """Write `size` random rows to a new CSV file, and return their positions in `X`.

    Fill its column "all true labels" from the top, with "none" for a row that has no label. It
    shows no tags or predictions, which would sway you. Leave these rows out of training.
    """
    if not isinstance(X, pd.DataFrame | ImageSet):
        raise ValueError("X must be a DataFrame or an image set, so that you can see the items.")
    check_number("size", size, at_least=2, at_most=len(X), whole=True)
    if Path(path).expanduser().exists():
        raise FileExistsError(f"{path} exists, and may hold your work. Give a new name.")
    rows = np.random.default_rng(random_state).permutation(len(X))[:size]
    sheet = _items(X, rows)
    sheet.insert(0, ANSWER, "")
    sheet.insert(0, POSITION, rows)
    write_csv(sheet, path)
    return rows


def read_audit(
    path: str | os.PathLike[str], names: Iterable[str], tag_separators: str = SEPARATORS
) -> pd.DataFrame:
    """The filled rows of that file as 0 and 1 for each of `names`, indexed by position in `X`."""
    path, names = reading.existing(path), list(names)
    try:
        cells = read_cells(path, [POSITION, ANSWER]).rename(columns=fold)
        done = cells[~cells[ANSWER].map(as_string).map(fold).isin(EMPTY)]
        if done.empty:
            raise ValueError(f"No row is labelled yet. Fill the column {ANSWER!r}.")
        positions = _positions(done)
        known = set(map(fold, names))
        tags = [
            (row, tag)
            for row, cell in enumerate(done[ANSWER])
            for tag in split_tags(cell, tag_separators, known)
            if fold(tag) != NO_LABEL or NO_LABEL in known
        ]
        Y = weak_labels({PRESENT: tags}, pd.Index(positions, name="position"), names)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if blank := len(cells) - len(done):
        warn(
            f"{blank} of {len(cells)} rows are blank, and are left out. Skipping hard rows biases "
            f"the audit; write {NO_LABEL!r} for a row with no label."
        )
    return Y


def drawn_rows(path: str | os.PathLike[str], X: Any) -> np.ndarray:
    """The positions of that file's rows, filled or not, once it is clear that they are `X`'s."""
    path = reading.existing(path)
    try:
        cells = read_cells(path, [POSITION, ANSWER]).rename(columns=fold)
        rows = _positions(cells)
        if not len(rows) or rows.max() >= len(X) or not _shows(cells, _items(X, rows)):
            raise ValueError(
                "Its rows are not this table's. Give the table that it was drawn from, with its "
                "rows in the same order, and with the same --id."
            )
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return rows


def _items(X: Any, rows: np.ndarray) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    return pd.DataFrame({"photo": X.sources[rows]})


def _positions(cells: pd.DataFrame) -> np.ndarray:
    positions = cells[POSITION].map(as_string).astype(str).str.replace("[.,]0$", "", regex=True)
    if (bad := ~positions.str.fullmatch("[0-9]{1,9}") | positions.duplicated()).any():
        raise ValueError(f"The {POSITION} of row {bad.idxmax()} has been changed. Restore it.")
    return positions.to_numpy().astype(int)


def _shows(cells: pd.DataFrame, items: pd.DataFrame) -> bool:
    """Whether the sheet's rows are these. One column suffices, as a spreadsheet rewrites some."""
    if items.index.name not in (None, "row"):  # row numbers would match in any table
        items = items.reset_index(allow_duplicates=True)
    agreements = []
    for name, column in items.items():
        if fold(name) not in cells or column.nunique() <= len(column) / 2:
            continue  # it cannot tell the rows apart
        typed = cells[fold(name)].map(as_string)
        if pd.api.types.is_numeric_dtype(column):
            numbers = pd.to_numeric(typed.str.replace(",", "."), errors="coerce")
            agrees = np.isclose(numbers, column, rtol=0, atol=column.std() / 20)
        else:
            ends = (cell.name if isinstance(cell, Path) else cell for cell in column)
            agrees = np.array([fold(a).endswith(fold(b)) for a, b in zip(typed, ends, strict=True)])
        agreements.append(agrees[column.notna().to_numpy()].mean())
    return max(agreements, default=1) > 0.9


def audit(
    Y: Any,
    scores: Any = None,
    predictions: Any = None,
    level: float = 0.95,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """The cardinality and, given `scores`, the metrics, each with a bootstrap interval.

    `Y` holds the true labels of a random sample of rows. mAP is left out, because a small sample
    overstates it. Below about 30 rows the intervals are too narrow.
    """
    check_number("level", level, above=0, below=1)
    truth = as_truth(Y)
    if len(truth) < 2:
        raise ValueError("An audit needs at least two rows. Label about a hundred.")
    each = {"cardinality": truth.sum(axis=1).astype(float)}
    if scores is not None:
        each |= by_row(Y, scores)
    if predictions is not None:
        metrics.hamming_loss(Y, predictions)  # checks that they match
        each["hamming_loss"] = np.mean(truth != as_truth(predictions), axis=1)
    options: dict[str, Any] = {"n_resamples": RESAMPLES, "confidence_level": level, "batch": 100}
    options |= {"method": "percentile", "random_state": np.random.default_rng(random_state)}
    table = {}
    for name, values in each.items():
        if len(values := values[~np.isnan(values)]) > 1:
            low, high = bootstrap([values], np.mean, **options).confidence_interval
            table[name] = (values.mean(), low, high, len(values))
    return pd.DataFrame.from_dict(table, "index", columns=["estimate", "low", "high", "rows"])
