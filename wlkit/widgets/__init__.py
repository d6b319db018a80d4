"""Sliders around the figures. Make one the last line of a notebook cell to show it."""

from wlkit.widgets.mechanisms import (
    code_explorer,
    gradient_explorer,
    mixup_explorer,
    promotion_explorer,
)
from wlkit.widgets.playground.opening import boundary_playground
from wlkit.widgets.theorems import (
    sample_complexity_explorer,
    shattering_explorer,
    stability_explorer,
)
from wlkit.widgets.watching import live_curves, watch

__all__ = [
    "boundary_playground",
    "code_explorer",
    "gradient_explorer",
    "live_curves",
    "mixup_explorer",
    "promotion_explorer",
    "sample_complexity_explorer",
    "shattering_explorer",
    "stability_explorer",
    "watch",
]
