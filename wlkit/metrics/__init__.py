"""Multi-label metrics.

`Y` holds true labels (0 or 1) and `scores` any numbers that rank them, higher first; both have a
row for each example and a column for each label. Tied scores are treated as in scikit-learn: each
takes the lowest rank of its group. Rows or labels for which a metric is undefined are left out,
and `report` counts them.
"""

from wlkit.labels.ranking import weak_score
from wlkit.metrics.ranking import (
    average_precision,
    coverage,
    mean_average_precision,
    one_error,
    ranking_loss,
)
from wlkit.metrics.reports import by_label, f1, hamming_loss, report

__all__ = [
    "average_precision",
    "by_label",
    "coverage",
    "f1",
    "hamming_loss",
    "mean_average_precision",
    "one_error",
    "ranking_loss",
    "report",
    "weak_score",
]
