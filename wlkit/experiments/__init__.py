"""Running methods against the truth, which they never see."""

from wlkit._trials import summary
from wlkit.experiments.comparisons import compare, follow
from wlkit.experiments.needs import need_study
from wlkit.experiments.promotions import promotion_study
from wlkit.experiments.stability import stability_study
from wlkit.playground.engine import boundary_study
from wlkit.reproduction.records import published, recorded
from wlkit.reproduction.result_tables import results_table
from wlkit.reproduction.runner import reproduce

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
