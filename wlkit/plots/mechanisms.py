"""Figures of how the methods work: mixup, gradients, codes and promotions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from scipy import special, stats

from wlkit import mixup
from wlkit.plots import style
from wlkit.plots.galleries import as_strip, show


def mixing(X: np.ndarray, weak: pd.DataFrame, weight: float, alpha: float) -> style.Figure:
    """Two digit strips, their blend at λ = `weight`, and how λ is drawn at this `alpha`."""
    x, candidates = torch.tensor(X), torch.tensor(weak.to_numpy() != -1).float()
    mixed_x, mixed_candidates = mixup.mix(x, candidates, weight, partner=torch.tensor([1, 0]))
    figure, (*axes, law) = style.tiled(4, width=250, height=260, above=30)
    shown = [
        ("an example, x", x[0], candidates[0]),
        (f"their mix at λ = {weight:g}", mixed_x[0], mixed_candidates[0]),
        ("its partner", x[1], candidates[1]),
    ]
    for ax, (title, pixels, target) in zip(axes, shown, strict=True):
        left, bottom, width, height = ax.get_position().bounds
        ax.set_position((left, bottom, width, 0.55 * height))
        ax.bar(weak.columns, target.numpy(), color=np.where(target < 1, style.RED, style.SKY))
        ax.set(ylim=(0, 1.05), xlabel="label", ylabel="candidate")
        top = figure.add_axes((left, bottom + 0.62 * height, width, 0.38 * height))
        show(top, as_strip(pixels))
        top.set_title(title, fontsize=11)

    edges = np.linspace(0, 1, 21)
    law.stairs(np.diff(stats.beta.cdf(edges, alpha, alpha)), edges, fill=True, color=style.SKY)
    law.axvline(weight, color=style.INK, ls="--")
    law.set(xlabel="λ", ylabel="share of draws", ylim=(0, 0.4))
    law.set_title(f"Beta({alpha:g}, {alpha:g})", fontsize=11)
    return figure


def gradients(slopes: pd.DataFrame, chance: float) -> style.Figure:
    """How hard each loss pushes a logit up, and where the pushes balance.

    `chance` is how often the label is the observed one among examples that look alike.
    """
    figure, axes = style.tiled(3)
    for name, rows in slopes.groupby("method", sort=False):
        look, p = style.look_of(str(name)), special.expit(rows["logit"].to_numpy())
        expected = chance * rows["observed"] + (1 - chance) * rows["unknown"]
        rest = np.interp(0, expected, p)
        cues: dict[str, Any] = {"color": look.colour, "ls": look.line, "lw": 2}
        axes[0].plot(p, -rows["observed"], label=name, **cues)
        axes[1].plot(p, -rows["unknown"], label=name, **cues)
        axes[2].plot(p, -expected, **cues)
        axes[2].plot(rest, 0, marker=look.marker, ms=8, label=f"{name} rests at {rest:.2f}", **cues)
    titles = (
        "when it is observed",
        "when it is unknown",
        f"on average, if {chance:.0%} are observed",
    )
    for ax, title in zip(axes, titles, strict=True):
        ax.axhline(0, color=style.GREY, lw=0.8, zorder=0)
        ax.set(xlabel="the label's predicted probability", xlim=(0, 1), ylim=(-1.05, 1.05))
        ax.set(ylabel="push on its logit (− gradient)", yticks=[-1, 0, 1])
        ax.set_title(title, fontsize=10)
        style.legend_above(ax, columns=1)
    return figure


def codes(current: Any, label: str, every: Sequence[Any]) -> style.Figure:
    """One label's two-dimensional code, and what it costs and buys at each β in `every`."""
    figure, (plane, cost, gain) = style.tiled(3, height=360, above=64)
    j = current.truth.columns.get_loc(label)
    mean, std, has = current.mean[:300, j], current.std[:300, j], current.truth[label][:300] == 1
    for rows, colour, marker, word in ((~has, style.BLUE, "o", "no"), (has, style.RED, "^", "a")):
        plane.plot(*mean[rows].T, marker, ms=3, color=colour, label=f"strips with {word} {label}")
        widths, heights = 2 * std[rows][:12].T
        plane.add_collection(
            EllipseCollection(
                widths, heights, 0, units="xy", offsets=mean[rows][:12],
                offset_transform=plane.transData, facecolor="none", edgecolor=colour, alpha=0.5,
            )
        )  # fmt: skip
    plane.add_patch(Circle((0, 0), 1, fill=False, ls=":", lw=1.5, zorder=3, label="the prior"))
    w, b = current.weight[j], current.bias[j]
    foot = -b * w / (w @ w)
    plane.axline(foot, foot + np.array([-w[1], w[0]]), color=style.INK, lw=1, label="p = 0.5")
    reach = max(4, 1.1 * np.abs(mean).max())  # the prior's circle gives the scale
    plane.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", xlabel="z₁", ylabel="z₂")
    plane.locator_params(nbins=5, integer=True)  # longer numbers would push the axis's name out
    plane.set_title(f"the code for label {label} at β = {current.beta:g}", fontsize=10)

    betas, green = [c.beta for c in every], style.LOOKS["MIME"].colour
    cost.plot(betas, [c.nats for c in every], "D-", color=green, ms=4)
    cost.set(ylabel="KL of a label's code, in nats", ylim=(0, None))
    from_mean, from_draw = [c.mean_precision for c in every], [c.noisy_precision for c in every]
    gain.plot(betas, from_mean, "D-", color=green, ms=4, label="from the code's mean")
    gain.plot(betas, from_draw, "o--", color=style.INK, ms=4, label="from a drawn code")
    style.legend_above(gain, columns=1)
    gain.set(ylabel="test average precision", ylim=(0, 1))
    for ax in (cost, gain):
        ax.axvline(current.beta, color=style.GREY, lw=4, alpha=0.3)
        ax.set(xscale="log", xlabel="β")
    style.legend_above(plane)
    return figure


def promotions(study: pd.DataFrame, threshold: str) -> style.Figure:
    """One threshold of a `promotion_study` by epoch, and every threshold at the last epoch."""
    figure, (count, wrong, final) = style.tiled(3, above=58)
    study = study.assign(true=(study["promoted"] * study["precision"]).fillna(0))
    rows, off = (study[study["threshold"] == name] for name in (threshold, "off"))
    mean = rows.groupby("epoch")[["promoted", "true", "hidden"]].mean()
    count.bar(mean.index, mean["true"], color=style.BLUE, label="true")
    false = mean["promoted"] - mean["true"]
    count.bar(mean.index, false, bottom=mean["true"], color=style.RED, hatch="///", label="false")
    count.axhline(mean["hidden"].iloc[0], color=style.INK, ls=":", label="all hidden labels")
    count.set(
        ylabel="labels promoted so far",
        ylim=(0, 1.05 * study[["promoted", "hidden"]].max(axis=None) + 1),
    )

    _band(wrong, off, "epoch", "mislabelled", style.LOOKS["AN"], "promotion off")
    if threshold != "off":
        _band(wrong, rows, "epoch", "mislabelled", style.LOOKS["MIME"], f"threshold {threshold}")
    wrong.set_ylabel("share of wrong pseudo-labels")
    wrong.set_ylim(0, 1.05 * study["mislabelled"].max())
    for ax in (count, wrong):
        ax.set_xlabel("epoch")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))

    names = list(study["threshold"].unique())
    last = study[study["epoch"] == study["epoch"].max()]
    last = last.assign(place=last["threshold"].map(names.index))
    measures = {
        "average_precision": "test average precision",
        "test_recall": "test recall at 0.5",
        "precision": "promotions that are true",
    }
    for i, (measure, words) in enumerate(measures.items()):
        _band(final, last, "place", measure, style.look_of(words, i), words)
    final.axvline(names.index(threshold), color=style.GREY, lw=4, alpha=0.3)
    final.set_xticks(range(len(names)), names)
    final.set(xlabel="promotion threshold", ylabel="at the last epoch", ylim=(0, 1.02))
    for ax in (count, wrong, final):
        style.legend_above(ax, columns=1)
    return figure


def _band(ax: Axes, rows: pd.DataFrame, x: str, y: str, look: style.Look, label: str) -> None:
    """The mean of `y` at each `x`, over the seeds' range. seaborn is too slow for a slider."""
    values = rows.groupby(x)[y].agg(["mean", "min", "max"])
    ax.plot(values["mean"], c=look.colour, ls=look.line, marker=look.marker, ms=4, label=label)
    ax.fill_between(values.index, values["min"], values["max"], color=look.colour, alpha=0.15, lw=0)
