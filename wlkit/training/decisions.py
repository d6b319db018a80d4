"""Rules that turn logits into yes/no answers. Each looks at one row at a time."""

from typing import TypedDict

import numpy as np
from scipy.special import expit, logit

from wlkit.labels.encoding import PRESENT


def above_probability(logits: np.ndarray, threshold: float) -> np.ndarray:
    """The labels whose probability is above `threshold`."""
    return logits > logit(threshold)


def top(logits: np.ndarray, count: float) -> np.ndarray:
    """The `count` best labels, rounded and at least one. In a tie the earlier column wins."""
    best = np.argsort(-logits, axis=1, kind="stable")[:, : max(1, int(count + 0.5))]
    chosen = np.zeros(logits.shape, dtype=bool)
    np.put_along_axis(chosen, best, True, axis=1)
    return chosen


def top_fifth(logits: np.ndarray) -> np.ndarray:
    """The rule of GDF's released code. From absent labels nearly every probability is above 0.5."""
    return high_in_row(logits, 0.8)


def high_in_row(logits: np.ndarray, level: float) -> np.ndarray:
    """The labels whose `place_in_row` is above `level`. The top label is always kept."""
    return (place_in_row(logits) > level) | top(logits, 1)


def place_in_row(logits: np.ndarray) -> np.ndarray:
    """Each row's probabilities, rescaled to run from 0 to 1. If they are all equal, 0."""
    p = expit(logits.astype(float))
    low, high = p.min(axis=1, keepdims=True), p.max(axis=1, keepdims=True)
    return (p - low) / np.where(high > low, high - low, 1)


# The threshold at which the training rows get a given number of labels on average.
#
# A fit keeps a small table of thresholds, so that `cardinality` can change without a new fit.

SAMPLE_ROWS = 2000
STEPS = 256  # the most thresholds in a table
NEVER = float(np.finfo(np.float32).max)  # stands for infinity, which JSON lacks

ThresholdTable = list[
    tuple[float, float]
]  # a mean number of labels, and the threshold that gives it


class Thresholds(TypedDict):
    of_all: ThresholdTable  # on every logit, so that a row may get no label
    of_the_rest: (
        ThresholdTable | None
    )  # on all but each row's top label; None if a row may have no label
    is_relative: bool  # whether `of_the_rest` is on `place_in_row`, and not on the logit
    cardinality: float | None  # if the weak labels show it


def sample_rows(n_rows: int) -> np.ndarray:
    """The positions of the training rows whose scores set the thresholds."""
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:SAMPLE_ROWS])


def fit_thresholds(logits: np.ndarray, weak: np.ndarray) -> Thresholds:
    """`logits` are those of a sample of the training rows. `weak` has all the rows."""
    has_present = (weak == PRESENT).any(axis=1)
    may_be_empty = (weak.all(axis=1) & ~has_present).any()
    is_relative = not has_present.any()  # absent labels alone say little of a row's own level
    values = place_in_row(logits) if is_relative else logits
    rest = values[~top(logits, 1)]
    return Thresholds(
        of_all=_table(logits.ravel(), len(logits)),
        of_the_rest=None if may_be_empty else _table(rest, len(logits)),
        is_relative=is_relative,
        cardinality=shown_cardinality(weak),
    )


def with_mean_count(logits: np.ndarray, thresholds: Thresholds, count: float) -> np.ndarray:
    """The labels above the threshold that gave the training rows `count` labels on average."""
    if thresholds["of_the_rest"] is None or count < 1:
        return logits > _nearest(thresholds["of_all"], count)
    values = place_in_row(logits) if thresholds["is_relative"] else logits
    return top(logits, 1) | (values > _nearest(thresholds["of_the_rest"], count - 1))


def shown_cardinality(weak: np.ndarray) -> float | None:
    """The mean number of labels in the rows that have a yes or no for each, if most rows do."""
    is_whole = weak.all(axis=1)
    if 2 * is_whole.sum() <= weak.any(axis=1).sum():
        return None
    return float(np.sum(weak[is_whole] == PRESENT) / is_whole.sum())


def _table(values: np.ndarray, n_rows: int) -> ThresholdTable:
    """Thresholds half way between neighbouring values, at counts that grow geometrically."""
    distinct, repeats = np.unique(values.astype(float), return_counts=True)
    distinct, repeats = distinct[::-1], repeats[::-1]  # from the largest down
    counts = np.append(0, np.cumsum(repeats) / n_rows)
    cuts = np.concatenate([[NEVER], (distinct[:-1] + distinct[1:]) / 2, [-NEVER]])
    wanted = np.geomspace(1, 1 + counts[-1], STEPS) - 1
    kept = np.unique(np.interp(wanted, counts, np.arange(len(counts))).round().astype(int))
    return [(float(counts[i]), float(cuts[i].clip(-NEVER, NEVER))) for i in kept]


def _nearest(table: ThresholdTable, count: float) -> np.float64:
    counts, cuts = np.array(table).T
    return cuts[np.abs(counts - count).argmin()]
