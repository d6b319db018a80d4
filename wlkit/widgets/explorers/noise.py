"""Lesson 09: what wrong pseudo-labels do to ERM, and where ξ enters the proof."""

from typing import Any

import numpy as np

from wlkit import theory
from wlkit.plots.style import BLUE, GREEN, GREY, INK, ORANGE, RED
from wlkit.theory.thresholds import VALUES
from wlkit.widgets.explorers.base import (
    Axis,
    Control,
    Dots,
    Explorer,
    Handle,
    Line,
    Plot,
    Term,
    vary,
)

EXAMPLES, TRUE_THRESHOLD = 1000, 25
MISTAKES, COLUMNS = np.array([1, 2, 5, 7, 8, 10]), 12
MOST_SINGLE_SWAPS, MOST_THOUSANDS = 40, 5


def says_on(threshold: int) -> str:
    return f"says “on” from {threshold}" if threshold < VALUES else "never says “on”"


def noise_explorer(seed: int = 0) -> Explorer:
    """Drag ξ, and see the labels on a line flip, and the threshold that ERM then chooses."""
    rng = np.random.default_rng(seed)
    x = rng.integers(VALUES, size=EXAMPLES)
    luck = np.sort(rng.random(EXAMPLES))  # a label is flipped if this is below ξ
    truth = x >= TRUE_THRESHOLD
    across = (x + rng.uniform(0.1, 0.9, EXAMPLES)).round(1)
    scatter = rng.uniform(-0.3, 0.3, EXAMPLES).round(2)

    xi = Control("ξ", np.linspace(0, 1, 51).round(2), 0.2)
    flipped = vary(lambda value: int(np.sum(luck < value)), xi)
    noisy = vary(lambda value: truth != (luck < value), xi)
    erm = vary(lambda on: int(theory.threshold_erm(x, on[:, None])[0]), noisy)
    cuts = np.arange(VALUES + 1)
    mistakes = vary(lambda on: ((x >= cuts[:, None]) != on).sum(axis=1), noisy)
    risk = vary(lambda cut: abs(cut - TRUE_THRESHOLD) / VALUES, erm)

    places = vary(lambda: across)
    right, wrong = vary(lambda: truth + scatter), vary(lambda: ~truth + scatter)
    kept = places.items(flipped, EXAMPLES), right.items(flipped, EXAMPLES)
    changed = places.items(0, flipped), wrong.items(0, flipped)
    line = Plot(
        f"{EXAMPLES:,} noisy labels",
        Axis.linear("x", -1, VALUES + 1),
        Axis("", -0.5, 1.5, [(0, "off"), (1, "on")]),
        [
            Dots(*kept, 1.5, colour=BLUE, opacity=0.8, name="correct"),
            Dots(*changed, 1.8, "x", colour=RED, name="flipped"),
            Line(erm, [-0.5, 1.5], 4, colour=GREEN, name="ERM's threshold"),
            Line(TRUE_THRESHOLD, [-0.5, 1.5], 1.5, "--", name="the true one"),
        ],
        [
            Term(RED, [flipped, " are flipped"]),
            ". ",
            Term(GREEN, ["ERM ", vary(says_on, erm)]),
            ".",
        ],
    )
    fewest = vary(np.min, mistakes)
    counted = Plot(
        "Each threshold's mistakes",
        Axis.linear("threshold", -1, VALUES + 1),
        Axis.linear("mistakes", -20, EXAMPLES + 20),
        [Line(cuts, mistakes), Dots(erm, fewest, 6, colour=GREEN, name="ERM's threshold")],
        ["The fewest mistakes are ", Term(GREEN, fewest), "."],
    )
    so_far = vary(lambda i: i + 1, xi.position)
    risks = vary(lambda: risk.values).items(0, so_far)
    by_noise = Plot(
        "Its risk against the truth",
        Axis.linear("probability of a flip, ξ", 0, 1),
        Axis.linear("risk", -0.03, 0.6),
        [
            Line(vary(lambda: xi.values).items(0, so_far), risks, colour=GREEN),
            Handle(xi.position, xi.values, risk.values, "ξ"),
        ],
        ["At ξ = ", xi, " the risk is ", Term(GREEN, risk), "."],
    )
    return Explorer([xi], [line, counted, by_noise])


def swap_explorer(seed: int = 0) -> Explorer:
    """Swap the proof's two samples again and again, and count how often a bad rule survives."""
    most = 1000 * MOST_THOUSANDS + MOST_SINGLE_SWAPS
    rng = np.random.default_rng(seed)
    moves_up, luck = rng.random((2, most + 1, len(MISTAKES)))
    moves_up = moves_up < 0.5
    moves_up[0] = False  # before any swap

    xi = Control("ξ", np.linspace(0, 1, 11).round(1), 0.4)
    singles = Control("Swap once", range(MOST_SINGLE_SWAPS + 1), 0, kind="button")
    thousands = Control("Swap 1,000 times", range(MOST_THOUSANDS + 1), 0, kind="button")
    swaps = vary(lambda ones, many: ones + 1000 * many, singles, thousands)
    is_exposed = vary(lambda value: moves_up & (luck >= value), xi)
    survived = vary(lambda exposed: np.append(0, np.cumsum(~exposed[1:].any(axis=1))), is_exposed)
    formula = vary(lambda value: ((1 + value) / 2) ** len(MISTAKES), xi)

    def last_swap(exposed: np.ndarray, n: int) -> dict[str, Any]:
        verdict = "It is exposed." if exposed[n].any() else "It survives."
        if n == 0:
            verdict = "All are in the second sample."
        hidden = MISTAKES[moves_up[n] & ~exposed[n]]
        return {"hidden": hidden, "exposed": MISTAKES[exposed[n]], "verdict": verdict}

    last = vary(last_swap, is_exposed, swaps)
    columns, below = np.arange(COLUMNS), vary(lambda n: MISTAKES[~moves_up[n]], swaps)
    samples = Plot(
        vary(lambda n: f"After swap {n:,}" if n else "Before any swap", swaps),
        Axis("", -0.7, COLUMNS - 0.3),
        Axis("", -0.5, 1.5, [(1, "training"), (0, "second")]),
        [
            Dots(
                np.tile(columns, 2), np.repeat([0, 1], COLUMNS), 3, colour=GREY, name="h is right"
            ),
            Dots(below, 0, 7, "x", colour=BLUE, name="a mistake stays below"),
            Dots(last["hidden"], 1, 8, "s", colour=ORANGE, name="a wrong pseudo-label hides it"),
            Dots(last["exposed"], 1, 8, "^", colour=RED, name="it is exposed"),
        ],
        ["The bad rule h makes 6 mistakes. ", Term(INK, last["verdict"])],
        aspect=0.45,
    )

    drawn = np.union1d(np.arange(1, MOST_SINGLE_SWAPS), np.geomspace(40, most, 60).astype(int))
    so_far = vary(lambda n: int(np.sum(drawn <= n)), swaps)
    shares = vary(lambda counts: (counts[drawn] / drawn).round(3), survived)
    count = vary(lambda counts, n: int(counts[n]), survived, swaps)
    share = vary(lambda k, n: round(k / n, 3) if n else np.nan, count, swaps)
    in_words = vary(lambda s: "" if np.isnan(s) else f", a share of {s:.3f}", share)
    revealed = vary(lambda value, n: value if n else np.nan, formula, swaps)
    tally = Plot(
        "The tally",
        Axis("swaps", 0.8, 1.2 * most, [(10**i, f"{10**i:,}") for i in range(4)], is_log=True),
        Axis.linear("share that h survives", -0.03, 1.03),
        [
            Line([0.8, 1.2 * most], revealed, 1.5, "--", name="the formula"),
            Line(vary(lambda: drawn).items(0, so_far), shares.items(0, so_far), colour=GREEN),
            Dots(swaps, share, 4.5, colour=GREEN, name="so far"),
        ],
        [
            "h has survived ",
            Term(GREEN, [vary("{:,}".format, count), " of ", vary("{:,}".format, swaps), in_words]),
            ".",
        ],
    )
    equation = ["P(h survives) = (", Term(BLUE, "½"), " + ", Term(ORANGE, ["½ × ", xi]), ")⁶ = "]
    equation.append(Term(INK, vary(lambda p: "?" if np.isnan(p) else f"{p:.3f}", revealed)))
    controls = [xi, singles, thousands]
    return Explorer(controls, [samples, tally], equation, pictured={thousands: 2})
