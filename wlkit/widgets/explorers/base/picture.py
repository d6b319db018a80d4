"""An explorer's static image: the same marks that marks.js draws, in Matplotlib."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse

from wlkit.plots import style

POINTS = 0.8  # in one of the page's units


def picture(plots: list[dict[str, Any]], caption: str) -> style.Figure:
    height = 2.3 + (3.6 if len(plots) < 3 else 2.9) * max(plot["aspect"] for plot in plots)
    width = max(5.5, min(10.5, 4.2 * len(plots)))
    figure, axes = style.canvas(len(plots), size=(width, height))
    figure.suptitle(textwrap.fill(caption, int(13 * width)), fontsize=9.5, parse_math=False)
    for ax, plot in zip(axes, plots, strict=True):
        for order, mark in enumerate(plot["marks"]):
            _draw(ax, mark, order)
        _set_axes(ax, plot)
        lines = 0
        if entries := len(ax.get_legend_handles_labels()[1]):
            lines = math.ceil(entries / 2)
            close: dict[str, Any] = {"columnspacing": 0.8, "labelspacing": 0.2, "borderaxespad": 0}
            place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)} | close
            ax.legend(ncols=2, frameon=False, fontsize=8, **place)
        ax.set_title(plot["title"], fontsize=10, pad=8 + 10.5 * lines, parse_math=False)
    return figure


def sentence(pieces: Any) -> str:
    if isinstance(pieces, dict):
        return sentence(pieces["text"])
    if isinstance(pieces, list):
        return "".join(map(sentence, pieces))
    return pieces if isinstance(pieces, str) else f"{pieces:g}"


def _set_axes(ax: Axes, plot: dict[str, Any]) -> None:
    for which, side in (("x", "bottom"), ("y", "left")):
        axis = plot[which]
        ax.set(**{f"{which}scale": "log" if axis["is_log"] else "linear"})
        ticks = getattr(ax, f"set_{which}ticks")
        ticks([place for place, _ in axis["ticks"]], [words for _, words in axis["ticks"]])
        ticks([], minor=True)
        ax.set(**{f"{which}lim": (axis["low"], axis["high"])})
        ax.spines[side].set_visible(bool(axis["ticks"]))
    note = textwrap.fill(sentence(plot["note"]), 46)
    ax.set_xlabel(f"{plot['x']['name']}\n\n{note}", fontsize=9, parse_math=False)
    ax.set_ylabel(plot["y"]["name"], fontsize=9)
    ax.set_box_aspect(plot["aspect"])


def _draw(ax: Axes, mark: dict[str, Any], order: int) -> None:
    def columns(*names: str) -> Any:
        return np.broadcast_arrays(*(np.atleast_1d(mark[name]) for name in names))

    look = {"color": mark["colour"], "alpha": mark["opacity"], "zorder": order}
    named: dict[str, Any] = look | {"label": mark["name"] or None}
    match mark["kind"]:
        case "Line":
            ax.plot(*columns("x", "y"), ls=mark["dashes"], lw=POINTS * mark["width"], **named)
        case "Dots":
            edge = 1.4 if mark["shape"] == "x" else 0
            size = 2 * POINTS * mark["radius"]
            ax.plot(*columns("x", "y"), mark["shape"], ms=size, mew=edge, **named)
        case "Boxes":
            left, right, bottom, top = columns("left", "right", "bottom", "top")
            ax.bar(left, top - bottom, right - left, bottom, align="edge", lw=0, **named)
        case "Ovals":
            for x, y, across, up in zip(*columns("x", "y", "x_radius", "y_radius"), strict=True):
                oval = Ellipse((x, y), 2 * across, 2 * up, fill=False, lw=mark["width"], **look)
                ax.add_patch(oval)
            ax.plot([], [], "o", mfc="none", **named)
        case "Labels":
            for x, y, text in zip(*columns("x", "y", "text"), strict=True):
                ax.text(x, y, text, ha=mark["align"], va="center", fontsize=9, **look)
        case "Pixels":
            colours = np.array([to_rgba(*shade) for shade in mark["palette"]])
            digits = np.array(list("".join(mark["cells"])), int).reshape(-1, mark["across"])
            ax.imshow(colours[digits], extent=mark["box"], aspect="auto", zorder=order)
        case "Handle":
            x, y = (places[mark["position"]] for places in columns("x", "y"))
            fill = "white" if mark["letter"] else "none"
            ax.plot(x, y, "o", ms=15, mfc=fill, mew=2, clip_on=False, **look)
            ax.text(x, y, mark["letter"], ha="center", va="center", fontsize=9, zorder=order)
