"""How well scores rank the weak labels. It needs no true label, so training may use it."""

from typing import Any

import numpy as np

from wlkit._util.checks import as_matrix, check_alike, place
from wlkit.labels.encoding import ABSENT, PRESENT, as_weak


def weak_score(weak: Any, scores: Any) -> float:
    """How well `scores` agree with weak labels, from 0 to 1. It needs no true label.

    For a present label: the share of the labels not known to be present that rank below it.
    For an absent label: the share of those not known to be absent that rank above it.
    The shares are averaged within each row, then over the rows that have any.
    """
    known, values = as_weak(weak), as_scores(scores)
    check_alike("weak", weak, known, "scores", scores, values)
    return agreement(known, values)


def agreement(known: np.ndarray, values: np.ndarray) -> float:
    """`weak_score` of arrays that have been checked."""
    total, count = np.zeros(len(known)), np.zeros(len(known))
    for kind in (PRESENT, ABSENT):
        if (mask := known == kind).any():
            share = 1 - misordered(ranked(mask, kind * values))
            weight = mask.sum(axis=1) * ~np.isnan(share)
            total += weight * np.nan_to_num(share)
            count += weight
    return defined_mean(ratio(total, count))


def reciprocal_ranks(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the mean of 1 / rank over its present labels and 1 - 1 / rank over its absent.

    A label is ranked among those not known to be of its own kind, and a tie counts against it.
    """
    present = ranked(known == PRESENT, values)  # from the highest score down
    absent = ranked(known == ABSENT, -values)[:, ::-1]  # the same, but in a tie these come first
    rank_of_present, rank_of_absent = (1 + (~hits).cumsum(axis=1) for hits in (present, absent))
    total = np.sum(present / rank_of_present, axis=1)
    total += np.sum(absent * (1 - 1 / rank_of_absent), axis=1)
    return total / np.count_nonzero(known, axis=1)


def ranked(mask: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row of `mask` from its highest score down. Within a tie the 0s come first."""
    return np.take_along_axis(mask, np.lexsort((mask, -scores), axis=1), axis=1)


def misordered(hits: np.ndarray) -> np.ndarray:
    """For each ranked row, the share of its (1, 0) pairs that are in the wrong order."""
    zeros_above = (~hits).cumsum(axis=1)
    return ratio((zeros_above * hits).sum(axis=1), hits.sum(axis=1) * (~hits).sum(axis=1))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


def defined_mean(values: np.ndarray) -> float:
    defined = np.sort(values[~np.isnan(values)])  # sorted, so that rounding ignores row order too
    return float(defined.mean()) if len(defined) else float("nan")


def as_scores(scores: Any) -> np.ndarray:
    values = as_matrix("scores", scores, "Give the result of decision_function.").astype(float)
    if np.isnan(values).any():
        where = place(scores, *np.argwhere(np.isnan(values))[0])
        raise ValueError(f"scores has NaN at {where}. Check the model that gave them.")
    return values
