"""Figures: data in, a Matplotlib `Figure` out. A notebook shows it as the value of a cell."""

from wlkit.plots.boundaries import decision_boundary
from wlkit.plots.galleries import added_labels, attention, gallery, predictions, strips
from wlkit.plots.labelled_data import bars, label_statistics, label_tables, matrices
from wlkit.plots.proofs import concentration, two_samples, union_bound
from wlkit.plots.ranks import critical_difference
from wlkit.plots.results import comparison, curves, gains, per_label
from wlkit.plots.shattering import labellings
from wlkit.plots.training import history

__all__ = [
    "added_labels",
    "attention",
    "bars",
    "comparison",
    "concentration",
    "critical_difference",
    "curves",
    "decision_boundary",
    "gains",
    "gallery",
    "history",
    "label_statistics",
    "label_tables",
    "labellings",
    "matrices",
    "per_label",
    "predictions",
    "strips",
    "two_samples",
    "union_bound",
]
