"""An audit: a small random sample, labelled in full, says how good a model is."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlkit import _reading, metrics
from wlkit._checks import check_number, warn
from wlkit._encoding import as_truth
from wlkit.images import ImageSet
from wlkit.labels import PRESENT, Seed
from wlkit.spreadsheets.cells import EMPTY
from wlkit.spreadsheets.sheets import as_string, fold, read_cells
from wlkit.spreadsheets.tags import SEPARATORS, split_tags, weak_labels
from wlkit.spreadsheets.writer import write_csv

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
    sheet = (
        X.iloc[rows] if isinstance(X, pd.DataFrame) else pd.DataFrame({"photo": X.sources[rows]})
    )
    sheet.insert(0, ANSWER, "")
    sheet.insert(0, POSITION, rows)
    write_csv(sheet, path)
    return rows


def read_audit(
    path: str | os.PathLike[str], names: Iterable[str], tag_separators: str = SEPARATORS
) -> pd.DataFrame:
    """The filled rows of that file as 0 and 1 for each of `names`, indexed by position in `X`."""
    path, names = _reading.existing(path), list(names)
    try:
        cells = read_cells(path, [POSITION, ANSWER]).rename(columns=fold)
        done = cells[~cells[ANSWER].map(fold).isin(EMPTY)]
        if done.empty:
            raise ValueError(f"No row is labelled yet. Fill the column {ANSWER!r}.")
        positions = done[POSITION].map(as_string).str.replace("[.,]0$", "", regex=True)
        if (bad := ~positions.str.fullmatch("[0-9]{1,9}") | positions.duplicated()).any():
            raise ValueError(f"The {POSITION} of row {bad.idxmax()} has been changed. Restore it.")
        known = set(map(fold, names))
        tags = [
            (row, tag)
            for row, cell in enumerate(done[ANSWER])
            for tag in split_tags(cell, tag_separators)
            if fold(tag) != NO_LABEL or NO_LABEL in known
        ]
        Y = weak_labels({PRESENT: tags}, pd.Index(positions.astype(int), name="position"), names)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if blank := len(cells) - len(done):
        warn(
            f"{blank} of {len(cells)} rows are blank, and are left out. Skipping hard rows biases "
            f"the audit; write {NO_LABEL!r} for a row with no label."
        )
    return Y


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
        each |= metrics.by_row(Y, scores)
    if predictions is not None:
        metrics.hamming_loss(Y, predictions)  # checks that they match
        each["hamming_loss"] = np.mean(truth != as_truth(predictions), axis=1)
    rng, tail, table = np.random.default_rng(random_state), (1 - level) / 2, {}
    for name, values in each.items():
        if len(values := values[~np.isnan(values)]):
            means = [rng.choice(values, len(values)).mean() for _ in range(RESAMPLES)]
            table[name] = (values.mean(), *np.quantile(means, [tail, 1 - tail]), len(values))
    return pd.DataFrame.from_dict(table, "index", columns=["estimate", "low", "high", "rows"])
