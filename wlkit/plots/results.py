"""Figures of results over several seeds, from the tables of `wlkit.experiments`."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import stats

from wlkit import metrics
from wlkit.metrics.significance import friedman
from wlkit.plots import style

LABELS_IN_A_PANEL = 30
SEEDS_RANGE = {"errorbar": ("pi", 100), "err_kws": {"alpha": 0.15, "lw": 0}, "legend": False}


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
    looks = style.looks_of(names)
    shown = results[results["method"].isin(names)].reset_index(drop=True)
    shown["method"] = shown["method"].map(style.literal)
    shared = {"y": "method", "hue": "method", "palette": [look.colour for look in looks]}
    means = {"markers": [look.marker for look in looks], "ms": 8, "mec": "white", "mew": 0.8}
    for ax, measure in zip(axes, measures, strict=True):
        sns.swarmplot(shown, x=measure, size=4, alpha=0.5, warn_thresh=1, ax=ax, **shared)
        sns.pointplot(shown, x=measure, errorbar=None, zorder=4, ax=ax, **shared, **means)
        _references(ax, results, measure, vertical=True)
        ax.set(xlabel=style.in_words(measure), ylabel="", ylim=(len(names) - 0.5, -0.5))
        ax.set_yticks(range(len(names)), map(style.title_of, names), fontsize=10, parse_math=False)
        ax.xaxis.set_major_locator(MaxNLocator(5))
    rows = [row for row, name in enumerate(names) if name in (published or {})]
    if published and rows:
        figures = [published[names[row]] for row in rows]
        axes[0].plot(figures, rows, "|", ms=16, mew=2, color=style.INK, label="published")
    axes[0].plot([], [], "o", ms=3.5, color=style.GREY, label="one run")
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
        by_method = list(results.groupby("method", sort=False))
        looks = style.looks_of([str(name) for name, _ in by_method])
        for look, (name, rows) in zip(looks, by_method, strict=True):
            title = style.literal(style.title_of(str(name)))
            marker = look.marker if rows[x].nunique() <= 10 else ""
            cues = {"color": look.colour, "ls": look.line, "marker": marker, "ms": 5}
            cues["label"] = style.REFERENCES.get(name, f" {title}" if title[:1] == "_" else title)
            sns.lineplot(rows.reset_index(), x=x, y=measure, ax=ax, **SEEDS_RANGE, **cues)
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
    entries = {line.get_label(): line for ax in axes for line in ax.get_legend_handles_labels()[0]}
    figure.legend(entries.values(), entries.keys(), **style.ABOVE)
    return figure


def per_label(Y: pd.DataFrame, scores: Mapping[str, np.ndarray]) -> style.Figure:
    """Each label's average precision, for each model's `scores`. Their mean is its mAP.

    The floor is the share of the examples that have the label. A label that none has is left out.
    """
    if not scores:
        raise ValueError("Give the scores of at least one model, in a dict by name.")
    by_model = {name: metrics.by_label(Y, each) for name, each in scores.items()}
    floor = next(iter(by_model.values()))["true"] / len(Y)
    table = pd.DataFrame({name: each["average_precision"] for name, each in by_model.items()})
    table, floor = table[floor > 0], floor[floor > 0]
    order = np.argsort(-table.mean(axis=1).to_numpy(), kind="stable")
    panels = np.array_split(order, math.ceil(len(order) / LABELS_IN_A_PANEL))
    size = (max(7.5, 3.6 * len(panels)), 1.3 + 0.22 * len(panels[0]))
    figure, axes = style.canvas(len(panels), size=size)
    for ax, labels in zip(axes, panels, strict=True):
        places = np.arange(len(labels))
        for look, name in zip(style.looks_of(list(scores)), scores, strict=True):
            title = f"{style.literal(style.title_of(name))} (mAP {table[name].mean():.3f})"
            ax.plot(
                table[name].iloc[labels],
                places,
                look.marker,
                color=look.colour,
                ms=6,
                alpha=0.85,
                label=title,
            )
        ax.plot(floor.iloc[labels], places, "|", color=style.GREY, ms=9, mew=2, label="floor")
        ax.set_yticks(places, table.index[labels], parse_math=False)
        ax.set(xlabel="average precision", xlim=(-0.02, 1.02), ylim=(len(panels[0]) - 0.5, -0.5))
        ax.grid(axis="y", alpha=0.3)
    lines = axes[0].get_lines()
    figure.legend(lines, [line.get_label() for line in lines], **style.ABOVE | {"ncols": 4})
    return figure


def gains(results: pd.DataFrame, baseline: str) -> style.Figure:
    """Where methods beat their baseline: a row for each `value` of each `setting`.

    Each point is the mean of `accuracy` - `baseline` over the seeds, with its 95% interval.
    """
    results = results.assign(gain=results["accuracy"] - results["baseline"])
    places: dict[tuple[str, str], int] = {}
    for gaps, (setting, rows) in enumerate(results.groupby("setting", sort=False)):
        for value in rows["value"].unique():
            places[str(setting), value] = len(places) + gaps
    last = max(places.values())
    figure, (ax,) = style.canvas(size=(7.5, 1.2 + 0.22 * last))
    names = results["method"].unique().tolist()
    for number, (name, look) in enumerate(zip(names, style.looks_of(names), strict=True)):
        cells = results[results["method"] == name].groupby(["setting", "value"])["gain"]
        margins = cells.sem() * stats.t.ppf(0.975, cells.count() - 1)
        shift = 0.35 * (number - (len(names) - 1) / 2)
        heights = [places[key] + shift for key in margins.index]
        cues = {"color": look.colour, "fmt": "os^v"[number % 4], "ms": 5}
        ax.errorbar(cells.mean(), heights, xerr=margins, label=style.literal(name), **cues)
    words = [f"{style.in_words(setting)}: {style.literal(value)}" for setting, value in places]
    ax.set_yticks(list(places.values()), words)
    ax.set(xlabel=f"gain in accuracy over {style.literal(baseline)}", ylim=(last + 1, -1))
    ax.axvline(0, color=style.GREY, lw=1, zorder=0)
    ax.grid(axis="y", alpha=0.2)
    figure.legend(**style.ABOVE)
    return figure


def _references(ax: Axes, results: pd.DataFrame, measure: str, vertical: bool) -> None:
    for name, label in style.REFERENCES.items():
        values, look = results.loc[results["method"] == name, measure], style.LOOKS[name]
        if len(values):
            draw = ax.axvline if vertical else ax.axhline
            draw(values.mean(), color=look.colour, ls=look.line, lw=1.3, label=label)


# The critical-difference diagram.


def critical_difference(
    results: pd.DataFrame, metric: str = "average_precision", alpha: float = 0.05
) -> style.Figure:
    """The methods' mean ranks over the data sets of `experiments.compare`.

    A bar joins methods that Nemenyi's test cannot tell apart. If Friedman's test finds no
    difference at all, one bar joins them all. `experiments.friedman` gives the numbers.
    """
    from scikit_posthocs import critical_difference_diagram  # which would slow every other figure

    test = friedman(results, metric, alpha)
    ranks = test.ranks.rename(lambda name: style.literal(style.title_of(name)))
    gaps = np.abs(ranks.to_numpy()[:, None] - ranks.to_numpy())
    differ = (gaps > test.critical_difference) & (test.p_value < alpha)
    p_values = pd.DataFrame(np.where(differ, 0.0, 1.0), ranks.index, ranks.index)

    figure, (ax,) = style.canvas(size=(7.5, 1.9 + 0.2 * len(ranks)))
    colours = [look.colour for look in style.looks_of(list(map(str, test.ranks.index)))]
    critical_difference_diagram(
        ranks,
        p_values,
        ax=ax,
        color_palette=dict(zip(ranks.index, colours, strict=True)),
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        crossbar_props={"linewidth": 4, "marker": "|"},
    )
    for text in ax.texts:
        text.set_color(style.INK)
    ax.spines["top"].set_visible(True)
    ax.set_xticks(range(1, len(ranks) + 1))
    count = results["dataset"].nunique()
    ax.set_title(f"mean rank by {style.in_words(metric)} on {count} data sets (1 is best)", size=11)
    figure.supxlabel(
        f"Friedman's test: p = {test.p_value:.2g}. Critical difference at {alpha:g}: "
        f"{test.critical_difference:.2f}. A bar joins methods that cannot be told apart.",
        size=9,
    )
    return figure
