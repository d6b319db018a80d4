"""What a plot can show. Any field may be a `Varying`, and a single number stands for a list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.ticker import MaxNLocator

from wlkit.plots.style import INK
from wlkit.widgets.explorers.base.controls import Varying

RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, kw_only=True)
class Mark:
    colour: str = INK  # which the page replaces by the colour of its own text
    opacity: float = 1
    name: str = ""  # for the legend


@dataclass(frozen=True)
class Line(Mark):
    x: Any
    y: Any
    width: float = 2
    dashes: str = "-"  # "-", "--", "-." or ":", as in Matplotlib


@dataclass(frozen=True)
class Dots(Mark):
    x: Any
    y: Any
    radius: float = 3
    shape: str = "o"  # "o", "s", "^" or "x", as in Matplotlib


@dataclass(frozen=True)
class Boxes(Mark):
    left: Any
    right: Any
    bottom: Any
    top: Any


@dataclass(frozen=True)
class Ovals(Mark):
    x: Any
    y: Any
    x_radius: Any
    y_radius: Any
    width: float = 1


@dataclass(frozen=True)
class Labels(Mark):
    x: Any
    y: Any
    text: Any
    align: str = "center"  # or "left" or "right"


@dataclass(frozen=True)
class Pixels(Mark):
    """An image. `cells` has a digit for each pixel, row by row from the top."""

    cells: Any
    across: int
    box: Sequence[float]  # left, right, bottom and top
    palette: Sequence[tuple[str, float]]  # a colour and an opacity for each digit


@dataclass(frozen=True)
class Handle(Mark):
    """A grip for a control's `position`. `x` and `y` give its place at each of the positions."""

    position: Varying
    x: Any
    y: Any
    letter: str = ""
    follows_hover: bool = False


@dataclass(frozen=True)
class Term:
    """A piece of a sentence or an equation, in the colour of its mark."""

    colour: str
    text: Any


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()
    is_log: bool = False

    @classmethod
    def linear(cls, name: str, low: float, high: float, whole: bool = False) -> "Axis":
        places = MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
        inside = [round(place, 9) + 0.0 for place in places if low <= round(place, 9) <= high]
        ticks = [(place, f"{place:,g}") for place in inside]
        return cls(name, low, high, ticks)

    @classmethod
    def log(cls, name: str, low: float, high: float) -> "Axis":
        powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
        shown = powers[:: 1 + len(powers) // 8]
        ticks = [(10.0**power, f"10{str(power).translate(RAISED)}") for power in shown]
        return cls(name, low, high, ticks, is_log=True)


@dataclass(frozen=True)
class Plot:
    """One panel. Its `note` is a sentence under it, in pieces: text, `Varying`s and `Term`s."""

    title: Any
    x: Any  # an Axis, or a Varying one
    y: Any
    marks: Sequence[Mark]
    note: Sequence[Any] = ()
    aspect: float = 0.7  # the height of the area within the axes, over its width
