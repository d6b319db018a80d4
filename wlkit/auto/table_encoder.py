"""From a table of numbers, dates, text and images, with gaps, to a matrix of numbers."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from wlkit._util.checks import check_same_units, column_names, first_few, place, units_of, warn
from wlkit._util.outliers import are_wild
from wlkit.auto import embeddings
from wlkit.auto.imputation import COMMON, Encoded, as_lists, from_lists, sample_rows
from wlkit.training.inputs import LARGEST

MOST_TERMS = 50_000  # of one column

About = dict[str, Any]  # what was learned about one column; docs/formats.md lists the keys


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn what `datasets.read_table` gives into a sparse matrix that any method takes.

    A gap in a column of numbers gets the median, and is marked in a column of its own. Text and
    categories become counts of the words, and of the whole cells, that two rows or more have; a
    cell with no known word gets the mean counts. A column of `Path`s becomes frozen ResNet-50
    features, and one of dates the time, the season, the weekday and the hour. Columns are matched
    by name.

    Parameters
    ----------
    standardise : whether to give each column of numbers a mean of 0 and a deviation of 1.
    backbone : a sentence encoder, whose embeddings then replace the counts of free text; a timm
        model for the images; or a dual encoder for both. See `extract_features`.

    Attributes
    ----------
    columns_ : what was learned about each column, in the types that JSON has.
    """

    def __init__(self, standardise: bool = True, backbone: Any = None) -> None:
        self.standardise = standardise
        self.backbone = backbone

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        _check_table(X := as_pandas(X))
        kinds = {name: kind_of(column) for name, column in X.items()}
        for_backbone = embeddings.columns_for(self.backbone, X, kinds)
        units = units_of(X)
        self.columns_: list[About] = []
        for name, kind in kinds.items():
            column = X[name]
            about: About = {"name": name, "kind": kind, "empty": float(_empty(column).mean())}
            if name in for_backbone:
                about |= embeddings.learn(self.backbone, kind)
            elif kind == "text":
                about |= _learn_terms(column)
            elif kind == "number":
                about |= self._learn_numbers(column)
                if str(name) in units:
                    about["unit"] = units[str(name)]
            elif kind == "date":
                about |= self._learn_numbers(days_since_1970(column))
            if kind in ("text", "photo"):
                sample = _block(about, column.iloc[sample_rows(len(X))], None)
                about["sample"] = as_lists(sample)
            self.columns_.append(about)
        return self

    def transform(self, X: pd.DataFrame) -> Any:
        check_is_fitted(self)
        return encode_new_rows(self.columns_, as_pandas(X)).filled_with_means()

    def fit_transform(self, X: pd.DataFrame, y: Any = None, **_: Any) -> Any:
        return encode(self.fit(X).columns_, as_pandas(X)).filled_with_means()

    def _learn_numbers(self, column: pd.Series) -> About:
        values = _numbers(column)
        seen = values[~np.isnan(values)] if column.notna().any() else np.zeros(1)
        about: About = {"fill": float(np.median(seen)), "mark_gaps": bool(np.isnan(values).any())}
        about |= {"mean": 0.0, "deviation": 1.0}
        if self.standardise:
            seen = seen[~are_wild(seen)]
            about |= {"mean": float(seen.mean()), "deviation": float(seen.std()) or 1.0}
        return about


def _learn_terms(column: pd.Series) -> About:
    filled = column[~_empty(column)]
    rows = Counter(term for cell in filled for term in set(terms(cell)))
    shared = sorted((term for term in rows if rows[term] > 1), key=lambda t: (-rows[t], t))
    kept = set(shared := shared[:MOST_TERMS])
    if rows and not shared:
        warn(f"No two rows share a word in column {column.name!r}, so it is not used.")
    unknown = sum(kept.isdisjoint(terms(cell)) for cell in filled)
    return {"hashes": list(map(hashed, shared)), "unknown": unknown / len(column)}


def with_hashed_terms(about: About) -> About:
    """Saved models of format 1 and 2 list their terms in plain text."""
    rest = {key: value for key, value in about.items() if key != "terms"}
    return rest | {"hashes": list(map(hashed, about["terms"]))} if "terms" in about else about


def as_pandas(X: Any) -> Any:
    """A polars or Arrow table as a DataFrame. Anything else is left as it is."""
    return X.to_pandas() if column_names(X) and hasattr(X, "to_pandas") else X


def kind_of(column: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        return "number"
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    filled = column.dropna()
    if len(filled) and all(isinstance(cell, os.PathLike) for cell in filled):
        return "photo"
    numbers = ("integer", "floating", "mixed-integer-float", "decimal")
    return "number" if pd.api.types.infer_dtype(filled) in numbers else "text"


def encode(columns: list[About], X: pd.DataFrame, moved_to: Any = None) -> Encoded:
    """`moved_to` is where the backbone is now, if not where `columns` say."""
    blocks, samples = [], []
    blank = np.zeros((len(X), len(columns)), bool)
    sample_size = max((len(c["sample"][2]) - 1 for c in columns if "sample" in c), default=0)
    for j, (about, column) in enumerate(zip(columns, _columns_of(X, columns), strict=True)):
        blocks.append(block := sparse.csr_matrix(_block(about, column, moved_to), dtype=float))
        samples.append(sparse.csr_matrix((sample_size, block.shape[1])))
        if "sample" in about and block.shape[1]:
            samples[-1] = from_lists(about["sample"], block.shape[1])
            blank[:, j] = _says_nothing(about, column, block)
    matrix = sparse.hstack(blocks, "csr")
    if not matrix.shape[1]:
        raise ValueError("No two rows of X share a word or a category. Give more rows or columns.")
    starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])]).tolist()
    return Encoded(matrix, starts, blank, sparse.hstack(samples, "csr"))


def encode_new_rows(columns: list[About], X: pd.DataFrame, moved_to: Any = None) -> Encoded:
    """As `encode`, but refuse a column in another unit, and count the blanks."""
    check_same_units(X, {str(about["name"]): about["unit"] for about in columns if "unit" in about})
    encoded = encode(columns, X, moved_to)
    for about, is_blank in zip(columns, encoded.blank.T, strict=True):
        if rows := X.index[is_blank].tolist():
            what = "image" if about["kind"] == "photo" else "known word"
            warn(
                f"{len(rows):,} of {len(X):,} rows have no {what} in column {about['name']!r}, so "
                f"their scores do not use it: {first_few(rows)}."
            )
    return encoded


def _columns_of(X: pd.DataFrame, columns: list[About]) -> list[pd.Series]:
    _check_table(X)
    names = [tuple(c["name"]) if isinstance(c["name"], list) else c["name"] for c in columns]
    if lacking := [name for name in names if name not in X.columns]:
        raise ValueError(
            f"X lacks the columns {first_few(lacking)}. Give those that were given to fit."
        )
    return [X[name] for name in names]


def _block(about: About, column: pd.Series, moved_to: Any) -> Any:
    if about["kind"] == "photo":
        return embeddings.image_features(about, column, moved_to)
    if "backbone" in about:
        return embeddings.text_features(about, column, moved_to)
    if about["kind"] == "text":
        if not about["hashes"]:
            return np.zeros((len(column), 0))
        counter = CountVectorizer(analyzer=hashed_terms, vocabulary=about["hashes"])
        return counter.transform(column.astype(object).where(column.notna(), ""))
    if about["kind"] == "date":
        days = days_since_1970(column)
        return np.column_stack([_filled_and_scaled(about, days), cycles(days)])
    return _filled_and_scaled(about, column)


def _filled_and_scaled(about: About, column: pd.Series) -> np.ndarray:
    values = _numbers(column)
    gaps = np.isnan(values)
    scaled = (np.where(gaps, about["fill"], values) - about["mean"]) / about["deviation"]
    return np.column_stack([scaled, gaps] if about["mark_gaps"] else [scaled])


def _says_nothing(about: About, column: pd.Series, block: Any) -> np.ndarray:
    """The empty cells, and those with no known word, unless training had many of their kind."""
    empty = _empty(column)
    unknown = ~empty & (block.getnnz(axis=1) == 0)
    is_rare = {kind: about.get(kind, 0) < COMMON for kind in ("empty", "unknown")}
    return (empty & is_rare["empty"]) | (unknown & is_rare["unknown"])


def _empty(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.isna().to_numpy()
    return np.array([pd.isna(cell) is True or not str(cell).strip() for cell in column])


def _numbers(column: pd.Series) -> np.ndarray:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := column.notna().to_numpy() & ~(np.abs(values) <= LARGEST)).any():
        row = int(bad.argmax())
        raise ValueError(
            f"X has {str(column.iloc[row])!r} at {place(column.to_frame(), row, 0)}, which is not "
            "a finite number. Correct it or leave a gap."
        )
    return values


def _check_table(X: Any) -> None:
    if not isinstance(X, pd.DataFrame) or X.empty:
        raise ValueError("X must be a DataFrame with rows and columns, as read_table gives.")
    if X.columns.has_duplicates:
        twice = first_few(X.columns[X.columns.duplicated()].tolist())
        raise ValueError(f"X has more than one column named {twice}. Rename them.")


# A text as terms. Each is kept as a hash, so that a saved model holds none in plain text.

MARKS = r"\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0eff"  # vowel signs and such
WORD = re.compile(rf"[\u3040-\u9fff]|(?:[^\W\u3040-\u9fff]|[{MARKS}])+")  # CJK by character
UNSPACED = re.compile(r"[\u0e00-\u109f\u1780-\u17ff]+")  # Thai, Lao, Tibetan, Burmese, Khmer


def terms(cell: Any) -> list[str]:
    """A cell's words, and the cell as a whole if that is short and is not just its one word.

    A script without spaces also gives each run of two and of three characters.
    """
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().split())
    words = WORD.findall(text)
    if words != [text] and 0 < len(text) <= 50:
        words.append(f"={text}")
    for run in UNSPACED.findall(text):
        words += [f"~{run[i : i + n]}" for n in (2, 3) for i in range(len(run) - n + 1)]
    return words


@lru_cache(maxsize=2**16)
def hashed(term: str) -> int:
    return int.from_bytes(hashlib.sha256(term.encode(errors="replace")).digest()[:7])


def hashed_terms(cell: Any) -> list[int]:
    return list(map(hashed, terms(cell)))


# Dates as features: the time, and the place in the year, the week and the day.

PERIODS = (365.2425, 7.0, 1.0)  # in days


def days_since_1970(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_datetime64_any_dtype(column) and column.notna().any():
        raise ValueError(
            f"Column {column.name!r} held dates in training, but now holds {column.dtype}. "
            "Read the table with datasets.read_table, or convert it with pandas.to_datetime."
        )
    local = pd.to_datetime(column).dt.tz_localize(None).dt.as_unit("s")
    return (local - pd.Timestamp(0, unit="s")).dt.total_seconds() / 86_400


def cycles(days: pd.Series) -> np.ndarray:
    """A sine and a cosine for each period, so that December is next to January. A gap gets 0."""
    angles = 2 * np.pi * (days.to_numpy()[:, None] / PERIODS % 1)
    return np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)])).round(6)
