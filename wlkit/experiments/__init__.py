"""Running methods against the truth, which they never see."""

from wlkit.experiments.boundaries.engine import boundary_study
from wlkit.experiments.comparisons import compare, follow
from wlkit.experiments.needs import need_study
from wlkit.experiments.papers.recipes import recipe, trial_data
from wlkit.experiments.papers.reproducing import reproduce
from wlkit.experiments.promotions import promotion_study
from wlkit.experiments.records import published, recorded
from wlkit.experiments.result_tables import p_values, results_table, summary
from wlkit.experiments.stability import stability_study
from wlkit.metrics.significance import friedman

__all__ = [
    "boundary_study",
    "compare",
    "follow",
    "friedman",
    "need_study",
    "p_values",
    "promotion_study",
    "published",
    "recipe",
    "recorded",
    "reproduce",
    "results_table",
    "stability_study",
    "summary",
    "trial_data",
]
