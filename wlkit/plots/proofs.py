"""Pictures of the steps of the proofs."""

import math

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from wlkit.plots import style

BARS = {"color": style.SKY, "alpha": 1, "linewidth": 0}
LIMIT = "McDiarmid's limit, if no example moves it by more than 1/n"


def two_samples(
    cases: dict[str, tuple[np.ndarray, np.ndarray]], marked: np.ndarray | None = None
) -> style.Figure:
    """Where one hypothesis is wrong, in a training sample and in a second one drawn under it.

    In the cases after the first, arrows show the `marked` pairs, which have been swapped.
    """
    figure, axes = style.canvas(1, len(cases), size=(9, 0.5 + 1.15 * len(cases)))
    for i, (ax, (title, samples)) in enumerate(zip(axes, cases.items(), strict=True)):
        for height, wrong in zip((1, 0), samples, strict=True):
            _dots(ax, np.asarray(wrong, dtype=bool), height)
        if i and marked is not None:
            for x in np.flatnonzero(marked):
                arrow = {"arrowstyle": "<->", "shrinkA": 6, "shrinkB": 6, "mutation_scale": 7}
                ax.annotate("", (x, 0), (x, 1), arrowprops=arrow)
        ax.set_yticks([1, 0], ["training sample", "second sample"])
        ax.set(xticks=[], ylim=(-0.4, 1.4))
        ax.spines[:].set_visible(False)
        ax.set_title(title, fontsize=10, loc="left")
    keys = [
        Line2D([], [], ls="", marker="o", mfc="white", mec=style.GREY, label="h is right"),
        Line2D([], [], ls="", marker="X", ms=9, color=style.RED, label="h is wrong"),
    ]
    figure.legend(handles=keys, **style.ABOVE)
    return figure


def union_bound(
    n: np.ndarray, log_count: np.ndarray, log_each: np.ndarray, delta: float
) -> style.Figure:
    """The number of labellings against the probability of each. Both are given as logarithms."""
    figure, (ax,) = style.canvas(size=(7.5, 3.6))
    ax.plot(n, log_count, "--", color=style.BLUE, label="how many labellings")
    ax.plot(n, log_each, "-.", color=style.ORANGE, label="the chance for each")
    ax.plot(n, log_count + log_each, color=style.RED, lw=2, label="their product, B(n)")
    ax.axhline(np.log(delta), color=style.INK, ls=":", label=f"δ = {delta:g}")
    ax.set(xlabel="examples, n", ylabel="natural logarithm")
    figure.legend(**style.ABOVE)
    return figure


def concentration(samples: dict[str, np.ndarray], margin: float) -> style.Figure:
    """How statistics fall about their means, with the limit that McDiarmid's inequality gives."""
    figure, axes = style.canvas(len(samples), size=(9, 3), sharex=True)
    for ax, (title, values) in zip(axes, samples.items(), strict=True):
        deviations = values - values.mean()
        shares = np.full(len(values), 1 / len(values))  # of all samples, even those off the axis
        sns.histplot(x=deviations, weights=shares, bins=50, binrange=(-0.5, 0.5), ax=ax, **BARS)
        ax.axvline(margin, color=style.RED, ls="--", label=LIMIT)
        ax.set(xlabel="distance from its expected value", ylabel="share of samples")
        ax.set_title(f"{title}: {np.mean(deviations > margin):.1%} beyond the limit", fontsize=10)
    figure.legend(*axes[0].get_legend_handles_labels(), **style.ABOVE)
    return figure


def _dots(ax: Axes, wrong: np.ndarray, height: float) -> None:
    x = np.arange(len(wrong))
    ax.plot(x[~wrong], np.full((~wrong).sum(), height), "o", mfc="white", mec=style.GREY, ms=8)
    ax.plot(x[wrong], np.full(wrong.sum(), height), "X", color=style.RED, ms=10)


# A figure of a hypothesis class's labellings.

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
