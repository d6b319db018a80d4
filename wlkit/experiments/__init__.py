"""Running methods against the truth, which they never see."""

from wlkit.experiments.records import published, recorded
from wlkit.experiments.trials import compare, follow

__all__ = ["compare", "follow", "published", "recorded"]
