"""Figures of hypothesis classes: their labellings, and how many there are."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from wlkit import theory
from wlkit.plots import style

SHADES = ListedColormap(["white", "#E4E4E4", style.BLUE, "#F6E3D5", style.RED])


def labellings(groups: dict[str, np.ndarray], across: int = 8) -> style.Figure:
    """Groups of hypotheses, each a tile with a column for a point and a row for a label."""
    heights = [math.ceil(len(g) / across) * (g.shape[2] + 1) + 1.5 for g in groups.values()]
    size = (9, 0.2 * sum(heights) + 0.2)
    figure, axes = style.canvas(1, len(groups), size=size, height_ratios=heights)
    width = across * (max(group.shape[1] for group in groups.values()) + 1)
    for ax, (title, group) in zip(axes, groups.items(), strict=True):
        _tiles(ax, group, np.ones(len(group), dtype=bool), across)
        ax.set(xlim=(-0.5, width), anchor="W")
        ax.set_title(title, fontsize=10, loc="left")
    return figure


def shattering(
    hypotheses: np.ndarray, points: Sequence[int], dimension: int, growth: Sequence[int]
) -> style.Figure:
    """The mixtures of the best pair on `points`, beside the growth function and its bound."""
    figure, (tiles, counts) = style.tiled(2, width=420, height=360, above=50)
    tiles.set_position((0.01, 0.03, 0.48, 0.82))
    found = theory.mixtures(hypotheses, points) if points else None
    if found is None:
        tiles.set_axis_off()
        tiles.set_title("No two differ at all of these" if points else "Tick a point")
    else:
        (_, f, g), realised = found
        # Mixture number i follows g at point j if bit j of i is set, and otherwise follows f.
        follows_g = np.arange(len(realised))[:, None] >> np.arange(len(points)) & 1
        mixtures = np.where(follows_g[:, :, None], g, f)
        _tiles(tiles, mixtures, realised, across=6 if len(points) > 4 else 4)
        verdict = "shattered" if realised.all() else "not shattered; the crossed ones are missing"
        tiles.set_title(
            f"The best pair, f (first) and g (last), has {realised.sum()} of {len(realised)} "
            f"mixtures:\n{verdict}",
            fontsize=10,
        )

    sizes, labels = np.arange(1, len(growth) + 1), hypotheses.shape[2]
    lemma = [
        theory.natarajan_lemma(points=int(m), dimension=dimension, labels=labels) for m in sizes
    ]
    counts.plot(sizes, list(map(float, lemma)), "^--", color=style.RED, label="Natarajan's lemma")
    counts.plot(sizes, 2.0 ** (labels * sizes), ":", color=style.INK, label="all labellings")
    counts.plot(sizes, growth, "o-", color=style.BLUE, label="this class")
    style.log_axis(counts, "y", 1, 1e12)
    counts.set(xlabel="number of points, m", ylabel="different labellings", xticks=sizes)
    counts.set_title(f"Natarajan dimension {dimension}", fontsize=11)
    counts.legend(frameon=False, fontsize=9, loc="upper left")
    return figure


def _tiles(ax: Axes, tiles: np.ndarray, realised: np.ndarray, across: int) -> None:
    """Dark is on and pale is off. A tile that is not realised is orange, and crossed out."""
    _, points, labels = tiles.shape
    sheet = np.zeros((math.ceil(len(tiles) / across) * (labels + 1), across * (points + 1)))
    for i, (tile, there) in enumerate(zip(tiles, realised, strict=True)):
        y, x = i // across * (labels + 1), i % across * (points + 1)
        sheet[y : y + labels, x : x + points] = tile.T + (1 if there else 3)
        ax.add_artist(Rectangle((x, y), points, labels, fill=False, lw=0.8, zorder=3))
        if not there:
            ax.plot([x, x + points], [y + labels, y], color=style.INK, lw=1.2)
    ax.pcolormesh(sheet, cmap=SHADES, vmin=0, vmax=4, edgecolors="white", lw=0.5)
    ax.set(ylim=(len(sheet) - 0.5, -0.5), xlim=(-0.5, sheet.shape[1] - 0.5), aspect="equal")
    ax.set_axis_off()
