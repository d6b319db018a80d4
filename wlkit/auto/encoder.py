"""From a table of numbers, text and photos, with gaps, to a matrix of numbers."""

import os
import re
import unicodedata
from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from wlkit._checks import column_names, first_few, place, warn
from wlkit._outliers import are_wild
from wlkit.auto import embedded

MOST_TERMS = 50_000  # of one column
MARKS = r"\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0eff"  # vowel signs and such
WORD = re.compile(rf"[\u3040-\u9fff]|(?:[^\W\u3040-\u9fff]|[{MARKS}])+")  # CJK by character
UNSPACED = re.compile(r"[\u0e00-\u109f\u1780-\u17ff]+")  # Thai, Lao, Tibetan, Burmese, Khmer


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn what `datasets.read_table` gives into a sparse matrix that any method takes.

    A gap in a column of numbers gets the median, and is marked in a column of its own. Text and
    categories become counts of the words, and of the whole cells, that two rows or more have.
    A column of `Path`s becomes frozen ResNet-50 features. Columns are matched by name.

    Parameters
    ----------
    standardise : whether to give each column of numbers a mean of 0 and a deviation of 1.
    backbone : a sentence encoder, whose embeddings then replace the counts of free text; a timm
        model for the photos; or a dual encoder for both. See `extract_features`.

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
        for_backbone = embedded.columns_for(self.backbone, X, kinds)
        self.columns_ = []
        for name, kind in kinds.items():
            about = {"name": name, "kind": kind}
            if name in for_backbone:
                self.columns_.append(about | embedded.learn(self.backbone, kind))
            else:
                self.columns_.append(self._learn(about, X[name]))
        return self

    def transform(self, X: pd.DataFrame) -> Any:
        check_is_fitted(self)
        return encode(self.columns_, as_pandas(X))

    def _learn(self, about: dict[str, Any], column: pd.Series) -> dict[str, Any]:
        if about["kind"] == "text":
            rows = Counter(term for cell in column.dropna() for term in set(terms(cell)))
            shared = sorted((term for term in rows if rows[term] > 1), key=lambda t: (-rows[t], t))
            kept = set(shared := shared[:MOST_TERMS])
            if rows and not shared:
                warn(f"No two rows share a word in column {column.name!r}, so it is not used.")
            known = sum(not kept.isdisjoint(terms(cell)) for cell in column.dropna())
            return about | {"terms": shared, "usually_known": known > 0.99 * len(column)}
        if about["kind"] == "photo":
            return about
        values = _numbers(column)
        seen = values[~np.isnan(values)] if column.notna().any() else np.zeros(1)
        about |= {"fill": float(np.median(seen)), "mark_gaps": bool(np.isnan(values).any())}
        if self.standardise:
            seen = seen[~are_wild(seen)]
            return about | {"mean": float(seen.mean()), "deviation": float(seen.std()) or 1.0}
        return about | {"mean": 0.0, "deviation": 1.0}


def as_pandas(X: Any) -> Any:
    """A polars or Arrow table as a DataFrame. Anything else is left as it is."""
    return X.to_pandas() if column_names(X) and hasattr(X, "to_pandas") else X


def kind_of(column: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        return "number"
    if pd.api.types.is_datetime64_any_dtype(column):
        raise ValueError(f"Column {column.name!r} holds dates. Drop it, or give numbers of days.")
    filled = column.dropna()
    if len(filled) and all(isinstance(cell, os.PathLike) for cell in filled):
        return "photo"
    numbers = ("integer", "floating", "mixed-integer-float", "decimal")
    return "number" if pd.api.types.infer_dtype(filled) in numbers else "text"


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


def encode(columns: list[dict[str, Any]], X: pd.DataFrame, moved_to: Any = None) -> Any:
    """`moved_to` is where the backbone is now, if not where `columns` say."""
    return encode_with_starts(columns, X, moved_to)[0]


def encode_with_starts(
    columns: list[dict[str, Any]], X: pd.DataFrame, moved_to: Any = None
) -> tuple[Any, list[int]]:
    """The matrix, and where in it each of the table's columns begins."""
    _check_table(X)
    names = [tuple(c["name"]) if isinstance(c["name"], list) else c["name"] for c in columns]
    if lacking := [name for name in names if name not in X.columns]:
        raise ValueError(
            f"X lacks the columns {first_few(lacking)}. Give those that were given to fit."
        )
    blocks = [_block(about, X[name], moved_to) for about, name in zip(columns, names, strict=True)]
    matrix = sparse.hstack(list(map(sparse.csc_matrix, blocks)), "csr", np.float32)
    if not matrix.shape[1]:
        raise ValueError("No two rows of X share a word or a category. Give more rows or columns.")
    return matrix, np.cumsum([0, *(block.shape[1] for block in blocks[:-1])]).tolist()


def _block(about: dict[str, Any], column: pd.Series, moved_to: Any) -> Any:
    if about["kind"] == "photo":
        return embedded.photo_features(about, column, moved_to)
    if "backbone" in about:
        return embedded.text_features(about, column, moved_to)
    if about["kind"] == "text":
        if not about["terms"]:
            return np.zeros((len(column), 0))
        counter = CountVectorizer(analyzer=terms, vocabulary=about["terms"], dtype=np.float32)
        counts = counter.transform(column.astype(object).where(column.notna(), ""))
        blank = column.index[counts.getnnz(axis=1) == 0].tolist()
        if about.get("usually_known") and len(blank) > 0.01 * len(column):
            warn(
                f"These rows have no known word in column {column.name!r}, unlike the training "
                f"rows, so distrust their scores: {first_few(blank)}."
            )
        return counts
    values = _numbers(column)
    gaps = np.isnan(values)
    scaled = (np.where(gaps, about["fill"], values) - about["mean"]) / about["deviation"]
    return np.column_stack([scaled, gaps] if about["mark_gaps"] else [scaled])


def _numbers(column: pd.Series) -> np.ndarray:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := column.notna().to_numpy() & ~(np.abs(values) <= np.finfo(np.float32).max)).any():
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
