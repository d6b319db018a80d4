"""Figures of results over several seeds, from the tables of `wlkit.experiments`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from wlkit.plots import style


def comparison(
    results: pd.DataFrame, *measures: str, published: Mapping[str, float] | None = None
) -> style.Figure:
    """A row for each method: a small mark for each seed, and a large one for their mean.

    `LabelFrequency` and `Supervised` become the floor and the ceiling. `published` gives, by
    method, figures to set beside the first measure.
    """
    measures = measures or ("average_precision",)
    names = [name for name in results["method"].unique() if name not in style.REFERENCES]
    height = 1.35 + 0.36 * len(names)
    size = (7.5 if len(measures) == 1 else 10.5, height)
    figure, axes = style.canvas(len(measures), size=size, sharey=True)
    for ax, measure in zip(axes, measures, strict=True):
        for row, name in enumerate(names):
            values, look = results.loc[results["method"] == name, measure], style.look_of(name, row)
            cues: dict[str, Any] = {"ls": "", "marker": look.marker, "color": look.colour}
            ax.plot(values, row + np.linspace(-0.2, 0.2, len(values)), ms=3.5, alpha=0.5, **cues)
            ax.plot(values.mean(), row, ms=9, mec="white", **cues)
        _references(ax, results, measure, vertical=True)
        ax.set(xlabel=style.in_words(measure), ylim=(len(names) - 0.5, -0.5))
        ax.set_yticks(range(len(names)), [style.title_of(name) for name in names], fontsize=10)
        ax.xaxis.set_major_locator(MaxNLocator(5))
    rows = [row for row, name in enumerate(names) if name in (published or {})]
    if published and rows:
        figures = [published[names[row]] for row in rows]
        axes[0].plot(figures, rows, "|", ms=16, mew=2, color=style.INK, label="published")
    axes[0].plot([], [], "o", ms=3.5, color=style.GREY, label="one seed")
    axes[0].plot([], [], "o", ms=8, color=style.GREY, label="mean")
    figure.legend(*axes[0].get_legend_handles_labels(), **style.ABOVE)
    return figure


def curves(
    results: pd.DataFrame,
    *measures: str,
    x: str = "epoch",
    references: pd.DataFrame | None = None,
    log_x: bool = False,
) -> style.Figure:
    """Each measure against `x`: a line for a method's mean, and a band for its seeds' range.

    `references` is a table from `compare`, whose floor and ceiling are drawn in.
    """
    figure, axes = style.canvas(len(measures))
    for ax, measure in zip(axes, measures, strict=True):
        for position, (name, rows) in enumerate(results.groupby("method", sort=False)):
            look = style.look_of(str(name), position)
            band(ax, rows, x, measure, look, style.REFERENCES.get(str(name)) or str(name))
        if references is not None and measure in references:
            _references(ax, references, measure, vertical=False)
        ax.set(xlabel=style.in_words(x), ylabel=style.in_words(measure))
        if log_x:
            ax.set_xscale("log")
            if results[x].nunique() <= 7:
                ax.set_xticks(results[x].unique(), [f"{value:,g}" for value in results[x].unique()])
                ax.set_xticks([], minor=True)
        elif results[x].dtype.kind == "i":
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    entries = {
        label: line
        for ax in axes
        for line, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), **style.ABOVE)
    return figure


def band(ax: Axes, rows: pd.DataFrame, x: str, y: str, look: style.Look, label: str) -> None:
    """The mean of `y` at each `x`, over the range of the seeds."""
    values = rows.groupby(x)[y].agg(["mean", "min", "max"])
    marker = look.marker if len(values) <= 10 else ""
    ax.plot(
        values["mean"],
        c=look.colour,
        ls=look.line,
        marker=marker,
        ms=4,
        label=style.title_of(label),
    )
    ax.fill_between(values.index, values["min"], values["max"], color=look.colour, alpha=0.15, lw=0)


def _references(ax: Axes, results: pd.DataFrame, measure: str, vertical: bool) -> None:
    for name, label in style.REFERENCES.items():
        values, look = results.loc[results["method"] == name, measure], style.LOOKS[name]
        if len(values):
            draw = ax.axvline if vertical else ax.axhline
            draw(values.mean(), color=look.colour, ls=look.line, lw=1.3, label=label)
