"""A figure of a hypothesis class's labellings."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from wlkit.plots import style

SHADES = ListedColormap(["white", "#E4E4E4", style.BLUE])


def labellings(groups: dict[str, np.ndarray], across: int = 8) -> style.Figure:
    """Groups of hypotheses, each a tile with a column for a point and a row for a label."""
    heights = [math.ceil(len(g) / across) * (g.shape[2] + 1) + 1.5 for g in groups.values()]
    size = (9, 0.2 * sum(heights) + 0.2)
    figure, axes = style.canvas(1, len(groups), size=size, height_ratios=heights)
    width = across * (max(group.shape[1] for group in groups.values()) + 1)
    for ax, (title, group) in zip(axes, groups.items(), strict=True):
        _tiles(ax, group, across)
        ax.set(xlim=(-0.5, width), anchor="W")
        ax.set_title(title, fontsize=10, loc="left")
    return figure


def _tiles(ax: Axes, tiles: np.ndarray, across: int) -> None:
    """Dark is on and pale is off."""
    _, points, labels = tiles.shape
    sheet = np.zeros((math.ceil(len(tiles) / across) * (labels + 1), across * (points + 1)))
    for i, tile in enumerate(tiles):
        y, x = i // across * (labels + 1), i % across * (points + 1)
        sheet[y : y + labels, x : x + points] = tile.T + 1
        ax.add_artist(Rectangle((x, y), points, labels, fill=False, lw=0.8, zorder=3))
    ax.pcolormesh(sheet, cmap=SHADES, vmin=0, vmax=2, edgecolors="white", lw=0.5)
    ax.set(ylim=(len(sheet) - 0.5, -0.5), xlim=(-0.5, sheet.shape[1] - 0.5), aspect="equal")
    ax.set_axis_off()
