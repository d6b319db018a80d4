"""The exercises of lesson 17: scoring a map, and measuring where people walk."""

import numpy as np

from wlkit.course.exercise import Exercise, calls

_SCORES, _TRUTH = np.array([0.9, 0.3, 0.5, 0.1, 0.3, 0.7, 0.2]), np.array([1, 1, 0, 0, 0, 1, 0])
_SIGHTED, _SURVEYED = np.array([4, 4, 3, 4, 2, 1, 3, 4, 0, 3]), np.array([0, 1, 2, 3, 4, 0, 1, 0])


def _auc(scores: np.ndarray, truth: np.ndarray, tie: float = 0.5) -> float:
    gaps = scores[truth == 1][:, None] - scores[truth == 0]
    return float(np.mean((gaps > 0) + tie * (gaps == 0)))


def _ratios(sighted: np.ndarray, surveyed: np.ndarray) -> np.ndarray:
    return (np.bincount(sighted) / len(sighted)) / (np.bincount(surveyed) / len(surveyed))


EXERCISES = {
    "auc_by_pairs": Exercise(
        calls((_SCORES, _TRUTH), (_SCORES[:4], _TRUTH[:4])),
        _auc,
        {
            "Two sites have the same score. Such a tie counts as half, not as wrong.": (
                lambda scores, truth: _auc(scores, truth, tie=0)
            ),
            "Two sites have the same score. Such a tie counts as half, not as right.": (
                lambda scores, truth: _auc(scores, truth, tie=1)
            ),
            "That is the share of pairs in the wrong order.": (
                lambda scores, truth: _auc(-scores, truth)
            ),
        },
        "scores[truth == 1][:, None] - scores[truth == 0] has an entry for each pair.",
    ),
    "visit_ratios": Exercise(
        calls((_SIGHTED, _SURVEYED)),
        _ratios,
        {
            "Those are ratios of counts. There are more sightings than surveys, so use shares.": (
                lambda sighted, surveyed: np.bincount(sighted) / np.bincount(surveyed)
            ),
            "That is upside down. The share of the sightings goes on top.": (
                lambda sighted, surveyed: 1 / _ratios(sighted, surveyed)
            ),
        },
        "(sighted == band).mean() is one band's share of the sightings.",
    ),
}
