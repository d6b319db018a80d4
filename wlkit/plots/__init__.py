"""Figures: data in, a Matplotlib `Figure` out. A notebook shows it as the value of a cell."""

from wlkit.plots.examples import bars, label_statistics, label_tables, matrices, strips
from wlkit.plots.results import comparison, curves

__all__ = ["bars", "comparison", "curves", "label_statistics", "label_tables", "matrices", "strips"]
