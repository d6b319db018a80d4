"""Figures: data in, a Matplotlib `Figure` out. A notebook shows it as the value of a cell."""

from wlkit.plots.examples import bars, label_statistics, label_tables, matrices, strips
from wlkit.plots.photos import attention, gallery
from wlkit.plots.proofs import concentration, two_samples, union_bound
from wlkit.plots.results import comparison, curves
from wlkit.plots.shattering import labellings

__all__ = [
    "attention",
    "bars",
    "comparison",
    "concentration",
    "curves",
    "gallery",
    "label_statistics",
    "label_tables",
    "labellings",
    "matrices",
    "strips",
    "two_samples",
    "union_bound",
]
