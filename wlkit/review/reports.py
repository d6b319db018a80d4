"""What to know about weak labels before training on them."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_same_columns, check_same_order, column_names, first_few
from wlkit._util.outliers import are_wild
from wlkit.auto.auto_learner import floors_in_words
from wlkit.datasets.tables.cell_text import fold
from wlkit.labels.encoding import ABSENT, KIND_NAMES, PRESENT, as_truth, as_weak
from wlkit.training.pipelines import method_in

FEW_TAGS, SAMPLE_ROWS, SHOWN_LABELS = 5, 5000, 30
GIVES_AWAY = 0.9  # on a scale from 0, for chance, to 1


@dataclass(frozen=True, repr=False)
class Report:
    """What `report` found in weak labels and their features. Print it to read it.

    Attributes
    ----------
    counts : the present and absent tags of each label.
    never_tagged : the labels with no tag of either kind.
    contradictions : pairs of a row and a label that it, or a row with the same features, has as
        both present and absent.
    giveaways : the columns from which the tags can be read off.
    gaps : the number of empty cells in each column that has any.
    rates : given an audit, each label's share of the tagged rows, its share of the audited rows,
        and their ratio, which estimates how often it is mentioned when true.
    warning : given a model, a sentence if its answers hold far fewer labels than its cardinality.
    floors : given a model that read the labels' names, its weak score on held-out rows, beside
        those of label frequency and of names alone.
    wild : the row, column and value of each number that is far from the rest of its column.
    encoding : the one that was guessed for the file, unless it is Unicode.
    no_tag : the words in the file, such as "None", that were read as no tag.
    """

    rows: int
    untagged_rows: int
    counts: pd.DataFrame
    never_tagged: list[Any]
    contradictions: list[tuple[Any, Any]]
    giveaways: list[Any]
    gaps: dict[Any, int]
    rates: pd.DataFrame | None = None
    warning: str = ""
    floors: dict[str, float] | None = None
    wild: list[tuple[Any, Any, float]] = field(default_factory=list)
    encoding: str | None = None
    no_tag: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        total = self.counts.sum(axis=1)
        rare = total.index[(total > 0) & (total < FEW_TAGS)].tolist()
        findings = [
            (self.never_tagged, "Never tagged: {}. Little can be learned about these."),
            (rare, f"Fewer than {FEW_TAGS} tags: {{}}. Check the spelling, or tag more."),
            (self.contradictions, "Both present and absent (row, label): {}. Correct these."),
            (
                self.giveaways,
                "The tags can be read off: {}. Ignore any that was filled in from them.",
            ),
            (list(self.gaps.items()), "Gaps (column, cells): {}. AutoLearner fills them in."),
            (self.wild, "Wild values (row, column, value): {}. If they mean a gap, empty them."),
            (self.encoding and [self.encoding], "The file was taken to be in the encoding {}."),
            (self.no_tag, "Read as no tag: {}. If that is a label, list it in labels= (--labels)."),
        ]
        table = self.counts if self.rates is None else self.counts.join(self.rates.round(2))
        return "\n".join(
            [
                f"{self.rows:,} rows, {self.untagged_rows:,} of them without a tag, and "
                f"{len(self.counts):,} labels.",
                table.to_string(max_rows=SHOWN_LABELS, na_rep="-"),
                *(text.format(first_few(items)) for items, text in findings if items),
                *([floors_in_words(self.floors)] if self.floors else []),
                *([self.warning] if self.warning else []),
            ]
        )


def report(X: Any, weak: Any, *, audit: Any = None, model: Any = None) -> Report:
    """Count the tags, and look for contradictions, gaps, and columns that give the tags away.

    The columns are examined if `X` is a DataFrame or an array. `audit` holds the true labels of a
    random sample, to set beside the tags. A fitted `model` has its answers for `X` counted.
    """
    known, notes = as_weak(weak), getattr(weak, "attrs", {})
    if np.shape(X)[0] != len(known):
        raise ValueError(
            f"X has {np.shape(X)[0]:,} rows but weak has {len(known):,}. Give both whole."
        )
    check_same_order("X", X, "weak", weak)
    weak = weak if isinstance(weak, pd.DataFrame) else pd.DataFrame(known)
    counts = pd.DataFrame(
        {KIND_NAMES[k]: (known == k).sum(0) for k in (PRESENT, ABSENT)}, weak.columns
    )
    contradictions = [pair for pair in notes.get("contradictions", []) if pair[0] in weak.index]
    giveaways, gaps, wild = [], {}, []
    if isinstance(X, pd.DataFrame | np.ndarray):
        table = pd.DataFrame(X)
        contradictions += _twins_that_disagree(table, known, weak)
        giveaways = _giveaways(table, known, weak.columns)
        wild = _wild_values(table)
        gaps = {name: count for name, count in table.isna().sum().items() if count}
    never, untagged = counts.index[counts.sum(axis=1) == 0].tolist(), np.sum(~known.any(axis=1))
    rates = None if audit is None else mention_rates(weak, audit)
    warning = "" if model is None else too_few_answers(model, model.predict(X))
    floors = getattr(
        method_in(getattr(model, "model", model)), "floors_", None
    )  # if calibrated too
    findings = never, contradictions, giveaways, gaps, rates, warning, floors, wild
    encoding = getattr(X, "attrs", {}).get("guessed_encoding")
    if encoding and encoding.startswith(("utf", "ascii")):
        encoding = None
    return Report(len(known), int(untagged), counts, *findings, encoding, notes.get("no_tag", []))


def _wild_values(X: pd.DataFrame) -> list[tuple[Any, Any, float]]:
    found = []
    for name, column in X.select_dtypes("number").items():
        wild = column[are_wild(column.to_numpy(float, na_value=np.nan))]
        found += [(row, name, value) for row, value in zip(wild.index.tolist(), wild, strict=True)]
    return found


def _twins_that_disagree(X: pd.DataFrame, known: np.ndarray, weak: pd.DataFrame) -> list[Any]:
    twin, names = pd.util.hash_pandas_object(X, index=False).to_numpy(), weak.index.tolist()
    present = {(twin[i], j) for i, j in np.argwhere(known == PRESENT)}
    absent = np.argwhere(known == ABSENT)
    return [(names[i], weak.columns[j]) for i, j in absent if (twin[i], j) in present]


def _giveaways(X: pd.DataFrame, known: np.ndarray, labels: pd.Index) -> list[Any]:
    found = set()
    for kind in (PRESENT, ABSENT):
        rows = np.flatnonzero((known == kind).any(axis=1))
        rows = np.random.default_rng(0).permutation(rows)[:SAMPLE_ROWS]
        if len(rows) < 10:
            continue
        tags = known[rows] == kind
        alone = tags.sum(axis=1) == 1
        for j in range(X.shape[1]):
            column = X.iloc[rows, j]
            if any(isinstance(cell, os.PathLike) for cell in column.dropna()[:1]):
                continue  # a model sees the image, not its name
            if column.dtype.kind != "M" and not pd.api.types.is_numeric_dtype(column):
                column = column.astype(object).map(fold)
                if _spells_out(column, tags, labels):
                    found.add(j)
            if _sorts(column[alone], tags[alone].argmax(axis=1)):
                found.add(j)
    return X.columns[sorted(found)].tolist()


def _sorts(column: pd.Series, tag: np.ndarray) -> bool:
    """Whether sorting by the column puts equal tags next to each other."""
    counts = np.unique(tag, return_counts=True)[1]
    if len(counts) < 2 or len(tag) - len(counts) < 10:
        return False
    in_order = tag[column.reset_index(drop=True).sort_values(kind="stable").index]
    by_chance, at_best = np.sum(counts * (counts - 1)) / len(tag), len(tag) - len(counts)
    equal = np.sum(in_order[1:] == in_order[:-1])
    return at_best - by_chance >= 5 and equal - by_chance >= GIVES_AWAY * (at_best - by_chance)


def _spells_out(text: pd.Series, tags: np.ndarray, labels: pd.Index) -> bool:
    """Whether a cell has its own row's tag in it, far more often than another row's."""
    names = np.array([fold(label) for label in labels])[tags.argmax(axis=1)]
    own, other = (
        np.mean([name in cell for name, cell in zip(order, text, strict=True)])
        for order in (names, np.roll(names, 1))
    )
    return bool(other < 0.8 and own - other >= GIVES_AWAY * (1 - other))


# Whether the tags, or a model's answers, leave true labels out.

FAR_FEWER = 0.8  # as a share of the cardinality


def mention_rates(weak: pd.DataFrame, Y: Any) -> pd.DataFrame:
    """Each label's share of the tagged rows and of the audited rows, and the ratio of the two."""
    truth = as_truth(Y, "audit")
    if column_names(Y) and weak.columns.tolist() != list(range(weak.shape[1])):
        check_same_columns("audit", Y.columns, weak.columns.tolist())
    if truth.shape[1] != weak.shape[1]:
        raise ValueError(
            f"audit has {truth.shape[1]} columns but weak has {weak.shape[1]}. Give both the same "
            "labels."
        )
    tags = weak.to_numpy()
    tagged = np.sum(tags == PRESENT, axis=0) / max(1, tags.any(axis=1).sum())
    rates = pd.DataFrame({"mention rate": tagged, "audited rate": truth.mean(axis=0)}, weak.columns)
    shown = rates["audited rate"].where(rates["audited rate"] > 0)
    return rates.assign(**{"mentioned when true": (tagged / shown).clip(upper=1)})


def too_few_answers(model: Any, answers: np.ndarray) -> str:
    """A warning if `answers` hold far fewer labels than the model was told of, or else nothing."""
    told = getattr(method_in(model), "cardinality", None)
    given = answers.sum() / len(answers)
    if told is None or given >= FAR_FEWER * told:
        return ""
    return (
        f"The answers hold {given:.2f} labels a row, but the cardinality is {told:.3g}. Labels "
        "that are uncertain, or seldom mentioned, are being left out. Calibrate on an audit, or "
        "lower decision_threshold."
    )
