"""Rules that turn logits into yes/no answers. Each looks at one row at a time."""

import numpy as np
from scipy.special import expit, logit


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
