"""Running methods against the truth, which they never see."""

from wlkit.experiments.boundaries.engine import boundary_study
from wlkit.experiments.comparisons import compare, follow
from wlkit.experiments.needs import need_study
from wlkit.experiments.papers.reproducing import reproduce
from wlkit.experiments.promotions import promotion_study
from wlkit.experiments.records import published, recorded
from wlkit.experiments.result_tables import results_table, summary
from wlkit.experiments.stability import stability_study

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
