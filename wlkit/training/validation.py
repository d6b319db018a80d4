"""Choosing the epoch to keep, from the weak labels of the held-out rows."""

from collections.abc import Sequence

import numpy as np

from wlkit.labels.ranking import agreement, reciprocal_ranks

# A later epoch is preferred unless it is worse by this many standard errors. Early epochs differ
# most from each other, so the highest score often belongs to one that was merely lucky.
TOLERANCE = 0.25


def validate(
    weak: np.ndarray, scores: np.ndarray, history: Sequence[dict[str, float]]
) -> tuple[dict[str, float], bool]:
    """An epoch's figures on the held-out rows, and whether it replaces the epoch kept so far.

    The weak score gives every rank the same weight, and most of its noise is the order among
    labels that are all absent. The reciprocal rank looks mostly at the top of the ranking.
    """
    figures = {"weak_score": agreement(weak, scores)}
    if history and "reciprocal_rank" not in history[0]:  # from a checkpoint of format 1 or 2
        return figures, not figures["weak_score"] < max(row["weak_score"] for row in history)

    by_row = reciprocal_ranks(weak, scores)
    figures["reciprocal_rank"] = float(by_row.mean())
    standard_error = by_row.std() / np.sqrt(len(by_row))
    highest = max((row["reciprocal_rank"] for row in history), default=0)
    return figures, bool(by_row.mean() >= highest - TOLERANCE * standard_error)
