"""The exercises of lessons 16 and 17: large losses, the labels' names, and maps."""

import numpy as np

from wlkit.course.exercise import Exercise, calls

_LOSSES = np.array([[2.5, 0.1, 1.4, 0.9], [0.2, 0.3, 0.05, 0.4], [0.7, 1.8, 0.15, 0.6]])
_PRESENT = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]])
_ROWS = np.array([[3.0, 1, 0], [0.5, 2, 1], [1, 0, 4], [2, 2, 1]])
_NAMES = np.array([[1.0, 0.2, 0], [0, 2, 1]])


def _suspects(each: np.ndarray, present: np.ndarray, k: int, axis: int | None = None) -> np.ndarray:
    unknown = np.where(present == 1, -np.inf, each)
    return unknown >= np.sort(unknown, axis=axis)[..., -k, None]


def _name_scores(
    rows: np.ndarray, names: np.ndarray, axis: int | None = 0, unit: bool = True
) -> np.ndarray:
    cosines = rows @ names.T
    if unit:
        cosines /= np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(names, axis=1))
    return (cosines - cosines.mean(axis, keepdims=True)) / cosines.std(axis, keepdims=True)


EXERCISES = {
    "suspects": Exercise(
        calls((_LOSSES, _PRESENT, 3), (_LOSSES, _PRESENT, 1)),
        _suspects,
        {
            "A label that is known to be present is no suspect, however large its loss.": (
                lambda each, present, k: _suspects(each, 0 * present, k)
            ),
            "That takes k from each row. Take k from the whole batch: some rows hide nothing.": (
                lambda each, present, k: _suspects(each, present, k, axis=1)
            ),
            "Those are the smallest losses. Sorting puts the largest last.": (
                lambda each, present, k: _suspects(-each, present, k)
            ),
        },
        "Find the k-th largest of each[present == 0]. Keep the unknown entries that reach it.",
    ),
    "name_scores": Exercise(
        calls((_ROWS, _NAMES)),
        _name_scores,
        {
            "Those are dot products. For cosines, divide each vector by its length first.": (
                lambda rows, names: _name_scores(rows, names, unit=False)
            ),
            "That standardises each row. Standardise each label, down its column, with axis=0.": (
                lambda rows, names: _name_scores(rows, names, axis=1)
            ),
            "That is one mean for all the labels. Each name needs its own, with axis=0.": (
                lambda rows, names: _name_scores(rows, names, axis=None)
            ),
            "Here the deviation divides by n, as NumPy's std does by default.": (
                lambda rows, names: _name_scores(rows, names) * (3 / 4) ** 0.5
            ),
        },
        "Scale rows and names to length 1, take rows @ names.T, and standardise each column.",
    ),
}


# The exercises of lesson 17: scoring a map, and measuring where people walk.

_SCORES, _TRUTH = np.array([0.9, 0.3, 0.5, 0.1, 0.3, 0.7, 0.2]), np.array([1, 1, 0, 0, 0, 1, 0])
_SIGHTED, _SURVEYED = np.array([4, 4, 3, 4, 2, 1, 3, 4, 0, 3]), np.array([0, 1, 2, 3, 4, 0, 1, 0])


def _auc(scores: np.ndarray, truth: np.ndarray, tie: float = 0.5) -> float:
    gaps = scores[truth == 1][:, None] - scores[truth == 0]
    return float(np.mean((gaps > 0) + tie * (gaps == 0)))


def _ratios(sighted: np.ndarray, surveyed: np.ndarray) -> np.ndarray:
    return (np.bincount(sighted) / len(sighted)) / (np.bincount(surveyed) / len(surveyed))


EXERCISES |= {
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
