"""Figures of the bounds, beside what is measured."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wlkit import theory
from wlkit.experiments.needs import CONDITIONS, bounds
from wlkit.plots import style

TOP = 1e8  # whatever is infinite is marked here
SYMBOLS = {"unreliability": "ξ", "sampling_floor": "τ"}
RATES = (1.0, 0.5, 0.0)  # of stability, drawn for comparison


def sample_complexity(
    needs: pd.DataFrame,
    *,
    unreliability: float,
    sampling_floor: float,
    labels: int,
    dimension: int,
    epsilon: float,
    delta: float,
) -> style.Figure:
    """n0 against ξ and against τ. If d = c, the thresholds' recorded `needs` are drawn too."""
    figure, axes = style.canvas(2, size=(10.5, 4.2), fixed=True)
    setting = (labels, dimension, epsilon, delta)
    needs = needs.query("labels == @labels and epsilon == @epsilon and delta == @delta")
    for ax, condition, value in zip(axes, CONDITIONS, (unreliability, sampling_floor), strict=True):
        x = np.unique(np.r_[np.linspace(0, 1, 101), 0.001, 0.003, 0.495, 0.499, 0.9995, 0.997])
        n0, ours = np.array([bounds(condition, v, *setting) for v in x]).T
        ax.plot(x, n0, color=style.RED, lw=2, label="the paper's n₀, rebuilt")
        here, _ = bounds(condition, value, *setting)
        title = f"{SYMBOLS[condition]} = {value:.3g}:  n₀ = {_count(here)}"
        if dimension == labels:
            ax.plot(x, ours, "--", color=style.BLUE, label="our bound for thresholds")
            title += _simulated(ax, needs[needs["condition"] == condition], value)
        ax.axvline(value, color=style.GREY, lw=4, alpha=0.3)
        style.log_axis(ax, "y", 10, 3 * TOP)
        ax.set(xlim=(-0.02, 1.02), xlabel=f"{style.in_words(condition)}, {SYMBOLS[condition]}")
        ax.set_title(title, fontsize=10)
    axes[0].set_ylabel("examples needed")
    figure.legend(*axes[0].get_legend_handles_labels(), **style.ABOVE | {"loc": "upper center"})
    return figure


def _simulated(ax: Axes, rows: pd.DataFrame, value: float) -> str:
    need = rows.groupby("value")["need"].median()
    finite = np.isfinite(need)
    ax.plot(need[finite], "o-", color=style.INK, ms=4, lw=1, label="simulated need of thresholds")
    never = need.index[~finite]
    ax.plot(never, [TOP] * len(never), "^", color=style.INK, label="not learned from 10⁷ examples")
    here = need[np.isclose(need.index, value, atol=1e-4)]
    if here.empty:
        return ",  impossible here: τ ≤ 1/c"
    return (
        f",  simulated need = {_count(here.iloc[0])}"
        if finite[here.index[0]]
        else ",  never learned"
    )


def stability(*, rate: float, scale: float, labels: int, delta: float) -> style.Figure:
    """NMCB's bound against n, when the stability is scale / n^rate."""
    figure, (ax,) = style.canvas(size=(9, 4.2), fixed=True)
    n, most = np.logspace(1, 10, 91), theory.loss_bound(labels=labels)

    def bound(rate: float, scale: float) -> np.ndarray:
        given: dict[str, Any] = {"loss_bound": most, "delta": delta}
        return np.array(
            [theory.stability_bound(n=m, stability=scale / m**rate, **given) for m in n]
        )

    for i, reference in enumerate(RATES):
        look = style.look_of("a rate", i + 1)
        ax.plot(
            n,
            bound(reference, scale),
            color=look.colour,
            ls=look.line,
            lw=1.2,
            label=f"rate {reference:g}",
        )
    yours = bound(rate, scale)
    ax.plot(n, yours, color=style.RED, lw=3, alpha=0.7, label=f"ξ = {scale:g} / n^{rate:g}")
    ax.axhspan(most, 1e5, color=style.GREY, alpha=0.2, lw=0, label=f"vacuous: above M = {most:.0f}")
    style.log_axis(ax, "x", 10, 1e10)
    style.log_axis(ax, "y", 1e-3, 1e5)
    ax.set(xlabel="training examples, n", ylabel="bound on expected − training loss")
    ax.set_title(f"at n = 10,000 the bound is {yours[30]:.3g}", fontsize=10)
    figure.legend(**style.ABOVE | {"loc": "upper center"})
    return figure


def _count(n: float) -> str:
    return f"{n:,.0f}" if np.isfinite(n) else "∞"
