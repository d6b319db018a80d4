"""The look that every figure shares. Nothing here touches pyplot or Matplotlib's settings."""

import io
import itertools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb

# Okabe and Ito's hues, which stay distinct under the common kinds of colour blindness.
ORANGE, SKY, GREEN = "#E69F00", "#56B4E9", "#009E73"
BLUE, RED, PINK, GREY, INK = "#0072B2", "#D55E00", "#CC79A7", "#8C8C8C", "#222222"


class Look(NamedTuple):
    """A colour, with a line and a marker as second cues."""

    colour: str
    line: Any
    marker: str


LOOKS = {
    "NMCB": Look(RED, "-", "o"),
    "GDF": Look(BLUE, "--", "s"),
    "CCMN": Look(PINK, "-.", "^"),
    "MIME": Look(GREEN, "-", "D"),
    "AN": Look(ORANGE, "--", "v"),
    "AN-LS": Look(SKY, "-.", "P"),
    "WAN": Look("#6A3D9A", (0, (4, 1, 1, 1, 1, 1)), "X"),
    "MAE": Look("#8C510A", (0, (1, 1)), "<"),
    "L-UW": Look("#5AB4AC", (0, (4, 1, 1, 1, 1, 1)), ">"),
    "LIFT": Look("#999933", (0, (6, 2)), "p"),
    "FPML": Look("#332288", (0, (2, 2)), "h"),
    "PARD (stand-in)": Look("#882255", (0, (8, 2, 1, 2)), "d"),
    "EPR": Look("#661100", (0, (1, 1)), "<"),
    "ROLE": Look("#6699CC", (0, (6, 2)), ">"),
    "EM": Look("#AA4499", (0, (2, 2)), "p"),
    "EM-APL": Look("#117733", (0, (8, 2, 1, 2)), "h"),
    "SMILE": Look("#CC6677", (0, (3, 1)), "d"),
    "LAGC": Look("#44AA99", (0, (5, 1, 1, 1)), "8"),
    "LL-R": Look("#1F78B4", (0, (3, 1, 1, 1)), "<"),
    "LL-Ct": Look("#B15928", (0, (1, 2)), ">"),
    "LL-Cp": Look("#666600", (0, (7, 1)), "p"),
    "GR": Look("#C51B7D", (0, (4, 2)), "s"),
    "ComRank": Look("#01665E", (0, (3, 1, 1, 1)), "P"),
    "AN+attention": Look("#8C510A", "-.", "^"),
    "Likelihood": Look("#7B3294", (0, (5, 2)), "^"),
    "AutoLearner": Look("#004D40", "-", "H"),
    "LabelFrequency": Look(GREY, ":", "_"),
    "Supervised": Look(INK, (0, (6, 2)), "*"),
    "Bayes": Look(INK, ":", "|"),
}
SPARE = ("WAN", "MAE", "CCMN", "ROLE", "EM", "LIFT", "EM-APL", "FPML")  # for a user's methods
TITLES = {name.lower(): name for name in LOOKS} | {
    "auto": "AutoLearner",
    "frequency": "LabelFrequency",
    "pard": "PARD (stand-in)",
    "PARD": "PARD (stand-in)",
}
REFERENCES = {"LabelFrequency": "floor: label frequency", "Supervised": "ceiling: clean labels"}
ABOVE: dict[str, Any] = {"loc": "outside upper center", "ncols": 5, "frameon": False, "fontsize": 9}
WORDS = {
    "stability": "measured ξ (lower is more stable)",
    "n": "training examples, n",
    "hamming_loss": "Hamming loss",
    "loss": "training loss",
    "length": "boundary length",
    "mean_average_precision": "mAP",
    "weak_score": "weak score on held-out rows",
}


class Figure(matplotlib.figure.Figure):
    """A figure that a notebook shows as the value of a cell."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=self.dpi, metadata={"Software": None})
        return buffer.getvalue()


def canvas(
    columns: int = 1,
    rows: int = 1,
    size: tuple[float, float] | None = None,
    **grid: Any,
) -> tuple[Figure, np.ndarray]:
    """A figure and a flat array of its axes."""
    size = size or (max(6.4, min(4.2 * columns, 10.5)), 3.4 * rows)
    figure = Figure(size, 90, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots(rows, columns, squeeze=False, **grid).ravel()
    for ax in axes:
        tidy(ax)
    return figure, axes


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)


def title_of(method: str) -> str:
    """The printed name of a key of `METHODS`. Any other name is returned as it is."""
    return TITLES.get(method, method)


def looks_of(names: Sequence[str]) -> list[Look]:
    """A method with no look of its own, and no relative's, gets one that none of the others has."""
    known = {name: look_of(name, i) for i, name in enumerate(names) if _family(name)}
    taken = {look.colour for look in known.values()}
    spare = [LOOKS[name] for name in SPARE if LOOKS[name].colour not in taken] or [LOOKS["WAN"]]
    free = itertools.cycle(spare)
    return [known.get(name) or next(free) for name in names]


def _family(name: str) -> Look | None:
    title = title_of(name)
    return LOOKS.get(title) or LOOKS.get(re.split("[, +]", title)[0])


def look_of(name: str, position: int = 0) -> Look:
    """A method's own look. A variant such as "NMCB, β = 5" keeps the hue, with other cues."""
    name = title_of(name)
    if name in LOOKS:
        return LOOKS[name]
    family = _family(name)
    lines = [line for line in ("-", "-.", ":", "--") if not family or line != family.line]
    colour = (BLUE, ORANGE, GREEN, PINK, SKY, RED)[position % 6]
    if family:
        red, green, blue = np.multiply(to_rgb(family.colour), (0.8, 0.5, 1.0)[position % 3])
        colour = to_hex((red, green, blue))
    return Look(colour, lines[(position - bool(family)) % len(lines)], "osD^vPX"[position % 7])


def in_words(column: str) -> str:
    return WORDS.get(column, literal(column.replace("_", " ")))


def literal(name: Any) -> str:
    """A user's name, in which Matplotlib finds no mathematics."""
    return str(name).replace("$", r"\$")


def with_literal_names(table: Any) -> Any:
    """A DataFrame whose rows and columns may be drawn by name."""
    return table.rename(index=literal, columns=literal)
