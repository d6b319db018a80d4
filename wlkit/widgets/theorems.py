"""Sliders on the theorems, for lessons 08, 09 and 10."""

from functools import cache, partial

import ipywidgets as w
import numpy as np
import pandas as pd

from wlkit import theory
from wlkit.experiments import recorded
from wlkit.experiments.needs import GRID, size_bounds
from wlkit.plots import bounds
from wlkit.plots.shattering import shattering
from wlkit.plots.style import Figure
from wlkit.widgets.explorer import Explorer
from wlkit.widgets.panel import choice, slider

POINTS = 5
STEEP_PLACES = (0.001, 0.003, 0.495, 0.499, 0.997, 0.9995)  # of the bounds, against ξ or τ
CLASS_MENU = [
    ("thresholds", 1),
    ("intervals", 1),
    ("constants", 3),
    ("shared threshold", 3),
    ("thresholds", 2),
    ("thresholds", 3),
    ("intervals", 2),
    ("all functions", 2),
]


def shattering_explorer() -> Explorer:
    """Pick a class and some points, and see which mixtures the class achieves on them."""

    def draw(kind: tuple[str, int], **ticked: bool) -> Figure:
        hypotheses, dimension, growth = _facts(*kind)
        points = [i for i, on in enumerate(ticked.values()) if on]
        return shattering(hypotheses, points, dimension, growth)

    options = [(f"{name}, {c} label{'s' if c > 1 else ''}", (name, c)) for name, c in CLASS_MENU]
    boxes = {
        f"x{i}": w.Checkbox(
            i <= 3, description=f"point {i}", indent=False, layout={"width": "85px"}
        )
        for i in range(1, POINTS + 1)
    }
    return Explorer(draw, kind=choice("class", options, ("thresholds", 2)), **boxes)


def sample_complexity_explorer() -> Explorer:
    """Move ξ, τ, c, d, ε and δ, and see n0 beside what the threshold class really needs."""
    needs = recorded("needs")

    def draw(labels: int, dimension: int, epsilon: float, delta: float, **chosen: float) -> Figure:
        dimension, curves = dimension or labels, {}
        for condition, value in chosen.items():
            x = np.unique([*np.linspace(0, 1, 101), *STEEP_PLACES, value])
            rows = [size_bounds(condition, v, labels, dimension, epsilon, delta) for v in x]
            curves[condition] = pd.DataFrame(rows, x, ["n0", "ours"])
        here = needs.query("labels == @labels and epsilon == @epsilon and delta == @delta")
        return bounds.sample_complexity(curves, chosen, here if dimension == labels else None)

    return Explorer(
        draw,
        unreliability=slider("ξ", GRID["unreliability"], 0.2),
        sampling_floor=slider("τ", GRID["sampling_floor"], 0.1, words={1 / 3: "1/3"}),
        labels=slider("labels, c", GRID["labels"], 3),
        dimension=slider("dimension, d", [1, 2, 3, 5, 10, 100, 1000], 0, words={0: "= c"}),
        epsilon=slider("ε", GRID["epsilon"], 0.05),
        delta=slider("δ", GRID["delta"], 0.05),
    )


def stability_explorer() -> Explorer:
    """See NMCB's bound against n, for a stability that shrinks as scale / n^rate."""

    def draw(rate: float, scale: float, labels: int, delta: float) -> Figure:
        sizes, most = np.logspace(1, 10, 91).round(), theory.loss_bound(labels=labels)
        bound = partial(theory.stability_bound, loss_bound=most, delta=delta)
        rates = {"rate 1": 1, "rate 0": 0, f"ξ = {scale:g} / n^{rate:g}": rate}
        curves = {k: [bound(n=n, stability=scale / n**r) for n in sizes] for k, r in rates.items()}
        return bounds.stability(pd.DataFrame(curves, sizes), most)

    return Explorer(
        draw,
        rate=slider("rate", [0.0, 0.25, 0.4, 0.5, 0.6, 1.0], 0.75),
        scale=slider("scale", [0.01, 0.1, 10.0, 100.0], 1.0),
        labels=slider("labels, K", [3, 6, 15, 80, 300], 22),
        delta=slider("δ", [0.0001, 0.01, 0.2, 0.5], 0.05),
    )


@cache
def _facts(name: str, labels: int) -> tuple[np.ndarray, int, list[int]]:
    hypotheses = theory.hypothesis_class(name, points=POINTS, labels=labels)
    growth = [theory.growth_function(hypotheses, m) for m in range(1, POINTS + 1)]
    return hypotheses, theory.natarajan_dimension(hypotheses), growth
