"""Figures of the data itself: pictures, their labels, and how the labels go together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from wlkit.datasets import Dataset
from wlkit.plots import style

KINDS = {
    -1: ("−", "absent", style.RED),
    0: ("", "unknown", "#EFEFEF"),
    1: ("+", "present", style.BLUE),
}


def strips(X: np.ndarray, captions: Sequence[str], columns: int = 4) -> style.Figure:
    """Rows of `datasets.digits` as pictures, each with its caption."""
    rows, lines = -(-len(X) // columns), max(caption.count("\n") for caption in captions) + 1
    figure, axes = style.canvas(columns, rows, size=(2.4 * columns, (1.0 + 0.19 * lines) * rows))
    for ax, pixels, caption in zip(axes, X, captions, strict=False):
        strip(ax, pixels)
        ax.set_xlabel(caption, fontsize=10)
    for ax in axes[len(X) :]:
        ax.set_visible(False)
    return figure


def strip(ax: Axes, pixels: Any) -> None:
    ax.imshow(np.reshape(np.asarray(pixels), (8, 24)), cmap="gray_r", vmin=0, vmax=1)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=style.GREY)


def label_tables(X: np.ndarray, tables: Mapping[str, pd.DataFrame]) -> style.Figure:
    """Digit strips down the side, and beside them each table of weak labels for the same rows."""
    size, widths = (10.5, 1.3 + 0.55 * len(X)), [1] + [2.2] * len(tables)
    figure, (side, *axes) = style.canvas(len(widths), size=size, width_ratios=widths)
    padded = np.pad(np.reshape(X, (-1, 8, 24)), [(0, 0), (1, 1), (0, 0)])
    side.imshow(padded.reshape(-1, 24), cmap="gray_r", aspect="auto")
    side.hlines(np.arange(1, len(X)) * 10 - 0.5, -0.5, 23.5, color=style.GREY, lw=0.8)
    side.set(xticks=[], yticks=[])
    side.set_title("the examples", fontsize=11)
    side.spines[:].set(visible=True, color=style.GREY)
    shades = ListedColormap([colour for _, _, colour in KINDS.values()])
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        values = table.to_numpy()[: len(X)]
        ax.pcolormesh(values, cmap=shades, vmin=-1, vmax=1, edgecolors="white")
        for (i, j), value in np.ndenumerate(values):
            ax.text(j + 0.5, i + 0.5, KINDS[value][0], ha="center", va="center", c="white", size=12)
        ax.set(ylim=(len(X), 0), yticks=[], xlabel="label")
        ax.set_xticks(np.arange(values.shape[1]) + 0.5, table.columns)
        ax.set_title(title, fontsize=11)
        ax.spines[:].set_visible(False)
    keys = [Patch(color=colour, label=f"{word} ({k})") for k, (_, word, colour) in KINDS.items()]
    figure.legend(handles=keys[::-1], **style.ABOVE)
    return figure


def label_statistics(data: Dataset) -> style.Figure:
    """How common each label is, how many a row has, and which labels go together."""
    figure, (common, count, together) = style.canvas(3, width_ratios=[1.2, 0.8, 1.2])
    common.bar(data.Y.columns, data.Y.mean(), color=style.BLUE)
    common.set(xlabel="label", ylabel="share of rows that have it")
    sizes = data.Y.sum(axis=1).value_counts(normalize=True).sort_index()
    count.bar(sizes.index, sizes, color=style.BLUE)
    count.set(xlabel="labels in a row", ylabel="share of rows", xticks=sizes.index)
    correlation = data.Y.corr().mask(np.eye(data.Y.shape[1], dtype=bool))
    _heat(together, correlation, "correlation", "label", "label")
    return figure


def matrices(tables: Mapping[str, pd.DataFrame]) -> style.Figure:
    """Label-by-label matrices side by side, each on its own scale."""
    figure, axes = style.canvas(len(tables))
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        _heat(ax, table, "", table.columns.name or "label", table.index.name or "label")
        ax.set_title(title, fontsize=11)
    return figure


def bars(table: pd.DataFrame, measure: str, x: str = "label") -> style.Figure:
    """A group of bars for each row of `table`, with a bar for each column."""
    figure, (ax,) = style.canvas(size=(8, 3.2))
    width = 0.8 / table.shape[1]
    for i, name in enumerate(table.columns):
        ax.bar(
            np.arange(len(table)) + (i - (table.shape[1] - 1) / 2) * width,
            table[name],
            width,
            label=name,
            color=style.look_of(name, i).colour,
            hatch=("", "//", "..", "xx")[i % 4],
            edgecolor="white",
        )
    crowded = sum(len(str(name)) + 2 for name in table.index) > 90
    slant = {"rotation": 45, "ha": "right"} if crowded else {}
    ax.set_xticks(range(len(table)), table.index, parse_math=False, **slant)
    ax.set(xlabel=x, ylabel=measure)
    figure.legend(**style.ABOVE)
    return figure


def _heat(ax: Axes, table: pd.DataFrame, meaning: str, across: Any, down: Any) -> None:
    reach = np.nanmax(np.abs(table.to_numpy()))
    shown = ax.imshow(table, cmap="PuOr_r", vmin=-reach, vmax=reach)
    ax.set_xticks(range(table.shape[1]), table.columns)
    ax.set_yticks(range(len(table)), table.index)
    ax.set(xlabel=across, ylabel=down)
    ax.figure.colorbar(shown, ax=ax, label=meaning, shrink=0.85)
