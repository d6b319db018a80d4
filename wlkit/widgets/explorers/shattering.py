"""Lesson 08: shattering points on a line with two thresholds, and Natarajan's lemma."""

from itertools import product
from typing import Any

import numpy as np

from wlkit import theory
from wlkit.plots.style import BLUE, GREEN, GREY, INK, PINK, RED
from wlkit.widgets.explorers.base import (
    Axis,
    Boxes,
    Control,
    Dots,
    Explorer,
    Handle,
    Labels,
    Line,
    Plot,
    Term,
    Varying,
    vary,
)

LABELS, MOST_POINTS = "AB", 3
COLOURS = {"f": BLUE, "g": RED}
CUTS = np.arange(MOST_POINTS + 1) - 0.5  # before the first point, between points, after the last
CUT_WORDS = ["from point 1", "after point 1", "after point 2", "never"]


def shattering_explorer() -> Explorer:
    """Drag the thresholds of two hypotheses f and g, until they shatter the points or cannot."""
    points = Control("points", [2, 3], 2, kind="choice")
    thresholds = {
        (name, label): Control(f"{name}: {label} is on", CUTS, start, CUT_WORDS)
        for name, start in (("f", CUTS[-1]), ("g", CUTS[0]))
        for label in LABELS
    }
    outcome = vary(_outcome, points, *thresholds.values())
    plots = [_line(points, thresholds), _mixtures(points, thresholds, outcome)]
    return Explorer([points, *thresholds.values()], plots, [Term(INK, outcome["verdict"])])


def _line(points: Control, thresholds: dict[tuple[str, str], Control]) -> Plot:
    marks: list[Any] = []
    heights = (4.4, 3.4, 2, 1)
    for y, ((name, label), cut) in zip(heights, thresholds.items(), strict=True):
        colour = COLOURS[name]
        on = vary(lambda m, t: [x for x in range(m) if x > t], points, cut)
        marks += [
            Line([-0.5, 2.5], y, 1, colour=GREY),
            Boxes(cut, 2.5, y - 0.3, y + 0.3, colour=colour, opacity=0.2),
            Dots(vary(range, points), y, 6, colour=GREY, opacity=0.6),
            Dots(on, y, 8, "s", colour=colour),
            Handle(cut.position, CUTS, y, label, colour=colour),
        ]
    x = vary(lambda m: Axis("point", -0.7, 2.7, [(i, str(i + 1)) for i in range(m)]), points)
    rows = Axis("", 0.4, 5, list(zip(heights, map(": ".join, thresholds), strict=True)))
    note = ["A label is on to the right of its threshold. A square is on, and a grey dot is off."]
    return Plot("Two hypotheses, f and g", x, rows, marks, note, 0.8)


def _mixtures(
    points: Control, thresholds: dict[tuple[str, str], Control], outcome: Varying
) -> Plot:
    """A tile for each mixture, with a column for each point and a row for each label."""

    def cells(m: int, name: str, row: float, cut: float = -1) -> np.ndarray:
        """Where the tiles follow this hypothesis, at the points beyond `cut`."""
        places = [
            (4.2 * (i % 4) + point + (3 - m) / 2, -6 * (i // 4) - row)
            for i, mixture in enumerate(product("fg", repeat=m))
            for point in range(m)
            if mixture[point] == name and point > cut
        ]
        return np.reshape(places, (-1, 2)).T

    marks: list[Any] = []
    for (name, label), cut in thresholds.items():
        row = 1 + LABELS.index(label)
        every = vary(lambda m, name=name, row=row: cells(m, name, row), points)
        on = vary(lambda m, t, name=name, row=row: cells(m, name, row, t), points, cut)
        marks.append(Dots(every[0], every[1], 4, colour=GREY, opacity=0.6))
        marks.append(Dots(on[0], on[1], 6.5, "s", colour=COLOURS[name]))
    for name, colour in COLOURS.items():
        heads = vary(lambda m, name=name: cells(m, name, -0.1), points)
        marks.append(Labels(heads[0], heads[1], name, colour=colour))
    rows = vary(lambda m: [-6 * i - row for i in range(m - 1) for row in (1, 2)], points)
    marks.append(Labels(-1.3, rows, vary(lambda m: list(LABELS * (m - 1)), points)))

    for key, sign, colour in (("reached", "✓ yes", GREEN), ("missing", "✗ no", INK)):
        x = vary(lambda numbers: [4.2 * (i % 4) + 1 for i in numbers], outcome[key])
        y = vary(lambda numbers: [-6 * (i // 4) - 3.4 for i in numbers], outcome[key])
        marks.append(Labels(x, y, sign, colour=colour))
    note = [outcome["reason"]]
    title = "Does the class have each mixture?"
    return Plot(title, Axis("", -2, 15.5), Axis("", -10.4, 1), marks, note, 0.7)


def _outcome(m: int, *cuts: float) -> dict[str, Any]:
    """Which mixtures the class has, given the thresholds of f and then of g."""
    on = np.arange(m)[:, None] > np.array(cuts)
    answers = {"f": on[:, :2], "g": on[:, 2:]}
    hypotheses = theory.hypothesis_class("thresholds", points=m, labels=len(LABELS))
    reached: list[int] = []
    missing: list[int] = []
    for number, names in enumerate(product("fg", repeat=m)):
        mixture = [answers[name][point] for point, name in enumerate(names)]
        is_in_the_class = (hypotheses == mixture).all(axis=(1, 2)).any()
        (reached if is_in_the_class else missing).append(number)

    agreeing = np.flatnonzero((answers["f"] == answers["g"]).all(axis=1))
    verdict, reason = "Not shattered.", f"The class has {len(reached)} of the {2**m} mixtures."
    if len(agreeing):
        reached, missing = [], []  # no mixture counts yet
        reason = f"f and g must differ at every point, and they agree at point {agreeing[0] + 1}."
    elif not missing:
        verdict = "Shattered!"
    else:
        reason += " A mixture with ✗ needs a label on and then off, which no threshold can do."
    return {"reached": reached, "missing": missing, "verdict": verdict, "reason": reason}


def lemma_explorer() -> Explorer:
    """Drag the number of points, and see where Natarajan's lemma falls below all labellings."""
    size, labels = (
        Control("points, m", range(1, 15), 3),
        Control("labels, c = d", [2, 3], 2, kind="choice"),
    )

    def every_labelling(m: int, c: int) -> int:
        return 2 ** (c * m)

    def lemma(m: int, c: int) -> int:
        return theory.natarajan_lemma(points=m, dimension=c, labels=c)

    def growth(m: int, c: int) -> int:
        return theory.growth_function(theory.hypothesis_class("thresholds", points=m, labels=c), m)

    marks: list[Any] = [Line(size, [1, 1e14], 1, colour=GREY)]
    note: list[Any] = ["Labellings of ", size, " points. "]
    for count, name, colour, dashes in (
        (every_labelling, "all that exist", INK, ":"),
        (lemma, "the lemma", PINK, "--"),
        (growth, "the class", GREEN, "-"),
    ):
        curve = vary(lambda c, count=count: [count(m, c) for m in size.values], labels)
        here = vary(lambda counts, i: counts[i], curve, size.position)
        marks.append(Line(size.values, curve, 2.2, dashes, colour=colour, name=name))
        marks.append(Dots(size, here, 4, colour=colour))
        note.append(Term(colour, vary(f"{name.capitalize()}: {{:,}}. ".format, here)))
    top = vary(lambda c: 10.0 * every_labelling(size.values[-1], c), labels)
    marks.append(Handle(size.position, size.values, top, "m", colour=GREY))
    x = Axis.linear("points, m", 0.5, 14.5, whole=True)
    y = vary(lambda most: Axis.log("labellings", 1, 3 * most), top)
    return Explorer([size, labels], [Plot("A threshold for each label", x, y, marks, note, 0.8)])
