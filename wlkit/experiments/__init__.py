"""Running methods against the truth, which they never see."""

from wlkit.experiments.boundaries import boundary_study
from wlkit.experiments.needs import need_study
from wlkit.experiments.promotions import promotion_study
from wlkit.experiments.records import published, recorded
from wlkit.experiments.reproduction import reproduce
from wlkit.experiments.stability import stability_study
from wlkit.experiments.tables import results_table
from wlkit.experiments.trials import compare, follow, summary

__all__ = [
    "boundary_study",
    "compare",
    "follow",
    "need_study",
    "promotion_study",
    "published",
    "recorded",
    "reproduce",
    "results_table",
    "stability_study",
    "summary",
]
