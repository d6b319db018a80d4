"""Figures of the data itself: pictures, their labels, and how the labels go together."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import setp
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from wlkit.datasets import Dataset
from wlkit.plots import style
from wlkit.plots.galleries import show

KINDS = {
    -1: ("−", "absent", style.RED),
    0: ("", "unknown", "#EFEFEF"),
    1: ("+", "present", style.BLUE),
}


def label_tables(X: np.ndarray, tables: Mapping[str, pd.DataFrame]) -> style.Figure:
    """Digit strips down the side, and beside them each table of weak labels for the same rows."""
    size, widths = (10.5, 1.3 + 0.55 * len(X)), [1] + [2.2] * len(tables)
    figure, (side, *axes) = style.canvas(len(widths), size=size, width_ratios=widths)
    padded = np.pad(np.reshape(X, (-1, 8, 24)), [(0, 0), (1, 1), (0, 0)])
    show(side, padded.reshape(-1, 24))
    side.hlines(np.arange(1, len(X)) * 10 - 0.5, -0.5, 23.5, color=style.GREY, lw=0.8)
    side.set_aspect("auto")
    side.set_title("the examples", fontsize=11)
    look = {"cmap": [colour for _, _, colour in KINDS.values()], "vmin": -1, "vmax": 1, "lw": 1}
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        shown = style.with_literal_names(table.iloc[: len(X)])
        signs = {"annot": shown.map(lambda value: KINDS[value][0]), "fmt": ""}
        sns.heatmap(shown, cbar=False, xticklabels=True, yticklabels=False, ax=ax, **look, **signs)
        ax.set(xlabel="label", ylabel="")
        ax.set_title(style.literal(title), fontsize=11)
    keys = [Patch(color=colour, label=f"{word} ({k})") for k, (_, word, colour) in KINDS.items()]
    figure.legend(handles=keys[::-1], **style.ABOVE)
    return figure


def label_statistics(data: Dataset) -> style.Figure:
    """How common each label is, how many a row has, and which labels go together."""
    figure, (common, count, together) = style.canvas(3, width_ratios=[1.2, 0.8, 1.2])
    sns.barplot(data.Y.mean().rename(style.literal), color=style.BLUE, saturation=1, ax=common)
    common.set(xlabel="label", ylabel="share of rows that have it")
    sizes = data.Y.sum(axis=1).value_counts(normalize=True)
    sns.barplot(sizes, color=style.BLUE, saturation=1, ax=count)
    count.set(xlabel="labels in a row", ylabel="share of rows")
    correlation = data.Y.corr().mask(np.eye(data.Y.shape[1], dtype=bool))
    _heat(together, correlation, "correlation", "label", "label")
    return figure


def matrices(tables: Mapping[str, pd.DataFrame], same_scale: bool = False) -> style.Figure:
    """Label-by-label matrices side by side, each on its own scale or all on the same."""
    figure, axes = style.canvas(len(tables))
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        _heat(ax, table, "", table.columns.name or "label", table.index.name or "label")
        ax.set_title(style.literal(title), fontsize=11)
    if same_scale:
        reach = max(ax.collections[0].get_clim()[1] for ax in axes)
        for ax in axes:
            ax.collections[0].set_clim(-reach, reach)
    return figure


def bars(table: pd.DataFrame, measure: str, x: str = "label") -> style.Figure:
    """A group of bars for each row of `table`, with a bar for each column."""
    figure, (ax,) = style.canvas(size=(8, 3.2))
    names = list(map(style.literal, table.columns))
    numbered = pd.DataFrame(table.to_numpy(float), columns=names)
    tidy = numbered.melt(ignore_index=False).reset_index()
    colours = [style.look_of(name, i).colour for i, name in enumerate(names)]
    sns.barplot(tidy, x="index", y="value", hue="variable", palette=colours, saturation=1, ax=ax)
    ax.get_legend().remove()
    for group, hatch in zip(ax.containers, cycle(["", "//", "..", "xx"])):
        setp(group, hatch=hatch, edgecolor="white")
    crowded = sum(len(str(name)) + 2 for name in table.index) > 90
    slant = {"rotation": 45, "ha": "right"} if crowded else {}
    ax.set_xticks(range(len(table)), table.index, parse_math=False, **slant)
    ax.set(xlabel=style.literal(x), ylabel=style.literal(measure))
    figure.legend(ax.containers, names, **style.ABOVE)
    return figure


def _heat(ax: Axes, table: pd.DataFrame, meaning: str, across: Any, down: Any) -> None:
    reach = np.nanmax(np.abs(table.to_numpy()))
    scale = {"cmap": "PuOr_r", "vmin": -reach, "vmax": reach, "cbar_kws": {"label": meaning}}
    table = style.with_literal_names(table)
    sns.heatmap(table, square=True, xticklabels=True, yticklabels=True, ax=ax, **scale)
    ax.tick_params("y", rotation=0)
    ax.set(xlabel=style.literal(across), ylabel=style.literal(down))
