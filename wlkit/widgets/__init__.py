"""Figures with controls. Make one the last line of a notebook cell to show it."""

from wlkit.widgets.explorers.bounds import (
    sample_complexity_explorer,
    sampling_explorer,
    stability_explorer,
)
from wlkit.widgets.explorers.codes import code_explorer
from wlkit.widgets.explorers.gradients import gradient_explorer
from wlkit.widgets.explorers.mixing import mixed_point_explorer, mixup_explorer
from wlkit.widgets.explorers.noise import noise_explorer, swap_explorer
from wlkit.widgets.explorers.promotions import promotion_explorer
from wlkit.widgets.explorers.shattering import lemma_explorer, shattering_explorer
from wlkit.widgets.playground.opening import boundary_playground
from wlkit.widgets.watching import live_curves, watch

__all__ = [
    "boundary_playground",
    "code_explorer",
    "gradient_explorer",
    "lemma_explorer",
    "live_curves",
    "mixed_point_explorer",
    "mixup_explorer",
    "noise_explorer",
    "promotion_explorer",
    "sample_complexity_explorer",
    "sampling_explorer",
    "shattering_explorer",
    "stability_explorer",
    "swap_explorer",
    "watch",
]
