"""The exercises of lessons 00, 01 and 11."""

import numpy as np

from wlkit import metrics
from wlkit.course.exercise import Exercise, calls, number

_SCORES = np.array([0.3, -1.0, 2.0, 0.9, -0.2, 1.1])
_ROWS = [
    (np.array(y), _SCORES) for y in ([1, 0, 0, 1, 0, 0], [0, 1, 1, 0, 0, 1], [0, 0, 0, 0, 1, 0])
]
_TIED = np.array([1.0, 1.0, 0.0, 2.0, -1.0])


def _precision(y: np.ndarray, scores: np.ndarray) -> float:
    return metrics.average_precision([y], [scores])


EXERCISES = {
    "known_share": Exercise(
        calls((np.array([[1, 0, 0, -1], [0, -1, 0, 0]]),), (np.array([[0, 1, 0]]),)),
        lambda weak: np.mean(weak != 0),
        {
            "In a plain mean, 1 and -1 cancel. Count the entries that are not 0.": np.mean,
            "A label known to be absent (-1) is known too.": lambda weak: np.mean(weak == 1),
            "That is the unknown share: 0 means unknown.": lambda weak: np.mean(weak == 0),
            "That is a count. Divide by the number of entries.": np.count_nonzero,
        },
        "An entry is known if it is not 0. Average that over the whole table.",
    ),
    "row_precision": Exercise(
        calls(*_ROWS),
        _precision,
        {
            "The ranking is upside down: argsort puts the lowest score first.": (
                lambda y, s: _precision(y, -s)
            ),
            "Divide by the number of true labels, not by the number of all labels.": (
                lambda y, s: _precision(y, s) * y.mean()
            ),
            "Average over the true labels; you have their sum.": (
                lambda y, s: _precision(y, s) * y.sum()
            ),
            "Average the precision only at the ranks that hold a true label.": (
                lambda y, s: np.mean(y[np.argsort(-s)].cumsum() / np.arange(1, len(y) + 1))
            ),
        },
        "Sort y by falling score. At each true label, divide the true labels so far by the rank.",
        same_job=("average_precision", "mean_average_precision", "by_row"),
    ),
    "coverage_by_hand": Exercise(
        number,
        3 / 5,
        {
            "Subtract 1 from the depth before dividing.": 4 / 5,
            "That is the depth. Subtract 1, then divide by the number of labels.": 4,
            "Now divide by the number of labels.": 3,
            "Divide by the number of labels, not by one fewer.": 3 / 4,
        },
        "Find the rank of the lowest true label. Subtract 1, and divide by the number of labels.",
        tolerance=0.003,
        same_job=("coverage", "report"),
    ),
    "reported": Exercise(
        calls((np.array([0.5, 0.7, 0.6, 0.4]), np.array([0.55, 0.58, 0.62, 0.57]))),
        lambda test, criterion: test[criterion.argmax()],
        {
            "That chooses on the test scores. Choose by the criterion.": lambda t, c: t.max(),
            "Report the test score at that epoch, not the criterion.": lambda t, c: c.max(),
            "That is the epoch's position. Look up its test score.": lambda t, c: c.argmax(),
        },
        "Find the epoch with np.argmax, and look up its test score.",
    ),
    "share_below": Exercise(
        calls((_SCORES, 3), (_SCORES, 2), (_TIED, 0)),
        lambda s, j: np.sum(s < s[j]) / (len(s) - 1),
        {
            "Divide by the number of other labels, K - 1.": lambda s, j: np.mean(s < s[j]),
            "A tie counts as wrong, so compare strictly.": (
                lambda s, j: (np.sum(s <= s[j]) - 1) / (len(s) - 1)
            ),
            "You counted the labels above it. A present label should beat the others.": (
                lambda s, j: np.sum(s > s[j]) / (len(s) - 1)
            ),
        },
        "Count the scores strictly below scores[j], and divide by the number of other labels.",
        same_job=("weak_score",),
    ),
}
