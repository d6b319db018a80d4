"""Lessons 09 and 10: the theorems' bounds, beside what a simulation needs."""

from typing import Any

import numpy as np
import pandas as pd

from wlkit import theory
from wlkit.experiments import recorded
from wlkit.experiments.studies import GRID, need_study, size_bounds
from wlkit.plots.style import BLUE, GREEN, GREY, INK, ORANGE, RED
from wlkit.theory.thresholds import VALUES
from wlkit.widgets.explorers.base import (
    Axis,
    Boxes,
    Control,
    Dots,
    Explorer,
    Handle,
    Line,
    Plot,
    Term,
    Varying,
    vary,
)
from wlkit.widgets.explorers.noise import says_on

MOST = 1e8  # examples, at the top of a plot
NEEDED = Axis.log("examples needed", 1, MOST)
FLOORS = (0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 1 / 3)
ZERO = 0.001  # where τ = 0 stands on a logarithmic axis
EXAMPLES, TRUE_THRESHOLD = 500, 30


def sampling_explorer(seed: int = 0) -> Explorer:
    """Drag τ, and see one label's positives thin out, and the examples needed grow."""
    rng = np.random.default_rng(seed)
    x, height = rng.integers(VALUES, size=EXAMPLES), rng.random(EXAMPLES)
    across, has = (x + rng.uniform(0.1, 0.9, EXAMPLES)).round(1), x >= TRUE_THRESHOLD
    luck = np.cumsum(has) / has.sum()  # so that just a share τ of the positives is observed
    tau = Control("τ", FLOORS, 0.2, _in_words(FLOORS))
    tagged = vary(lambda floor: has & (luck < floor), tau)
    lowest = vary(lambda rows: int(x[rows].min(initial=VALUES)), tagged)
    line = Plot(
        f"The third label, in {EXAMPLES} examples",
        Axis.linear("x", -1, VALUES + 1),
        Axis("", -0.05, 1.05),
        [
            Boxes(TRUE_THRESHOLD, lowest, -0.05, 1.05, colour=ORANGE, opacity=0.3, name="missed"),
            Dots(across[~has], height[~has].round(2), 1.5, colour=GREY, name="absent"),
            Dots(across[has], height[has].round(2), 2, colour=BLUE, opacity=0.6, name="hidden"),
            Dots(
                vary(across.__getitem__, tagged),
                vary(height.__getitem__, tagged),
                4.5,
                "^",
                colour=GREEN,
                name="observed",
            ),
            Line(lowest, [-0.05, 1.05], 3, colour=GREEN, name="the learner's threshold"),
            Line(TRUE_THRESHOLD, [-0.05, 1.05], 1.5, "--", name="the true one"),
        ],
        [
            Term(GREEN, [vary(np.sum, tagged), f" of its {has.sum()} positives are observed"]),
            ". The learner ",
            vary(says_on, lowest),
            f". The label is truly on from {TRUE_THRESHOLD}.",
        ],
    )

    simulated = need_study("sampling_floor", FLOORS).groupby("value")["need"].median().to_numpy()
    n0 = [size_bounds("sampling_floor", floor, 3, 3, 0.05, 0.05)[0] for floor in FLOORS]
    places = [floor or ZERO for floor in FLOORS]
    ticks = [(ZERO, "0"), (0.01, "0.01"), (0.1, "0.1"), (1 / 3, "1/3")]
    axis = Axis("sampling floor, τ", 0.8 * ZERO, 0.4, ticks, is_log=True)
    need = _need_plot(tau, places, axis, vary(lambda: n0), vary(lambda: simulated))
    return Explorer([tau], [line, need])


def sample_complexity_explorer() -> Explorer:
    """Move ξ, τ, c, d, ε and δ, and see n0 beside what the threshold class really needs."""
    keys = ["condition", "labels", "epsilon", "delta", "value"]
    needs = recorded("needs").round({"value": 3}).groupby(keys)["need"].median().to_dict()
    labels = Control("labels, c", GRID["labels"], 3)
    stops = [0, 1, 10, 100, 1000]
    dimension = Control("dimension, d", stops, 0, ["= c", *map(str, stops[1:])])
    epsilon, delta = Control("ε", GRID["epsilon"], 0.05), Control("δ", GRID["delta"], 0.05)
    xi = Control("ξ", GRID["unreliability"], 0.2)
    tau = Control("τ", GRID["sampling_floor"], 0.1, _in_words(GRID["sampling_floor"]))

    def plot(condition: str, control: Control, name: str) -> Plot:
        def columns(c: int, d: int, *tolerances: float) -> pd.DataFrame:
            rows = [size_bounds(condition, v, c, d or c, *tolerances) for v in control.values]
            table = pd.DataFrame(rows, columns=["n0", "ours"])
            found = [(condition, c, *tolerances, round(value, 3)) for value in control.values]
            table["need"] = [needs.get(key, np.nan) for key in found]
            if d not in (0, c):  # the threshold class has d = c
                table[["ours", "need"]] = np.nan
            return table

        table = vary(columns, labels, dimension, epsilon, delta)
        axis = Axis.linear(name, -0.02, 1.02)
        return _need_plot(control, control.values, axis, table["n0"], table["need"], table["ours"])

    plots = [
        plot("unreliability", xi, "unreliability, ξ"),
        plot("sampling_floor", tau, "sampling floor, τ"),
    ]
    return Explorer([xi, tau, labels, dimension, epsilon, delta], plots)


def _need_plot(
    control: Control, x: Any, axis: Axis, n0: Varying, need: Varying, ours: Varying | None = None
) -> Plot:
    never = vary(lambda values: np.array(x)[np.isinf(values)], need)
    marks: list[Any] = [
        Line(vary(x.__getitem__, control.position), [1, MOST], 1, colour=GREY),
        Line(x, n0, 2.5, colour=RED, name="the paper's n₀"),
        Line(x, need, 1),
        Dots(x, need, name="simulated need"),
        Dots(never, MOST / 2, 4, "^", name="not learned from 10⁷"),
    ]
    if ours:
        marks.append(Line(x, ours, 2, "--", colour=BLUE, name="our bound"))
    marks.append(Handle(control.position, x, 3, control.name, colour=GREY))
    bound = vary(lambda values: list(map(_count, values)), n0).item(control.position)
    found = vary(lambda *curves: list(map(_need_in_words, *curves)), n0, need)
    note = [Term(RED, ["n₀ is ", bound]), ". ", Term(INK, found.item(control.position))]
    return Plot(f"Examples needed, by {control.name}", axis, NEEDED, marks, note, 0.8)


def stability_explorer() -> Explorer:
    """See NMCB's bound against n, for a stability that shrinks as scale / n^rate."""
    rate = Control("rate, r", np.linspace(0, 1, 11).round(1), 0.7)
    scale = Control("ξ at n = 1", [0.01, 0.1, 1.0, 10.0, 100.0], 1.0)
    labels = Control("labels, K", [3, 22, 80, 300], 22)
    delta = Control("δ", [0.001, 0.05, 0.5], 0.05)
    sizes = np.logspace(1, 10, 19)
    most = vary(lambda count: theory.loss_bound(labels=count), labels)

    def bound(n: float, rate: float, scale: float, most: float, delta: float) -> float:
        return theory.stability_bound(n=n, stability=scale / n**rate, loss_bound=most, delta=delta)

    def curve(rate: Varying) -> Varying:
        return vary(lambda *given: [bound(n, *given) for n in sizes], rate, scale, most, delta)

    def grips(*given: float) -> np.ndarray:
        return np.clip([bound(1e8, value, *given) for value in rate.values], 1e-3, 1e5)

    marks = [
        Boxes(10, 1e10, most, 1e5, colour=GREY, opacity=0.25, name="vacuous: above M"),
        Line(sizes, curve(vary(lambda: 0)), 1.5, "--", colour=ORANGE, name="rate 0"),
        Line(sizes, curve(vary(lambda: 1)), 1.5, ":", colour=BLUE, name="rate 1"),
        Line(sizes, curve(rate), 3, colour=RED, name="your rate"),
        Line(10_000, [1e-3, 1e5], 1, colour=GREY),
        Handle(rate.position, 1e8, vary(grips, scale, most, delta), "r", colour=RED),
    ]
    at_10_000 = vary(lambda *given: f"{bound(10_000, *given):,.2f}", rate, scale, most, delta)
    note = ["At n = 10,000 the bound is ", Term(RED, at_10_000), ", and M is "]
    note += [vary("{:,.0f}".format, most), "."]
    x, y = Axis.log("training examples, n", 10, 1e10), Axis.log("bound on the gap", 1e-3, 1e5)
    equation = ["ξ = ", scale, " / nʳ, with ", Term(RED, ["r = ", rate])]
    plot = Plot("The bound, as the sample grows", x, y, marks, note, 0.8)
    return Explorer([rate, scale, labels, delta], [plot], equation)


def _in_words(floors: Any) -> list[str]:
    return ["1/3" if floor == 1 / 3 else f"{floor:g}" for floor in floors]


def _count(n: float) -> str:
    return f"{n:,.0f}" if np.isfinite(n) else "infinite"


def _need_in_words(n0: float, need: float) -> str:
    if np.isnan(need):
        return "The simulation needs d = c, and τ ≤ 1/c."
    if np.isinf(need):
        return "Ten million examples were not enough."
    return f"The simulated need is {need:,.0f}, which is {need / n0:.1%} of that."
