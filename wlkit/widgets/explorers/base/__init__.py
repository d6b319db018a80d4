"""What every explorer is made of: controls, values that vary with them, and panels of marks."""

from wlkit.widgets.explorers.base.controls import Control, Varying, vary
from wlkit.widgets.explorers.base.explorer import Explorer
from wlkit.widgets.explorers.base.marks import (
    Axis,
    Boxes,
    Dots,
    Handle,
    Labels,
    Line,
    Ovals,
    Pixels,
    Plot,
    Term,
)

__all__ = [
    "Axis",
    "Boxes",
    "Control",
    "Dots",
    "Explorer",
    "Handle",
    "Labels",
    "Line",
    "Ovals",
    "Pixels",
    "Plot",
    "Term",
    "Varying",
    "vary",
]
