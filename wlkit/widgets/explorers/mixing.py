"""Lesson 03: what a mix of two examples is, and what the methods predict for it."""

from typing import Any

import numpy as np
import torch
from scipy import stats
from scipy.spatial import distance

from wlkit import datasets, labels, mixup
from wlkit.methods.candidates import GDF
from wlkit.methods.nmcb import NMCB
from wlkit.plots.label_sets import SINGLE_COLOURS
from wlkit.plots.style import BLUE, GREY, INK, LOOKS, PINK, RED, SKY
from wlkit.widgets.explorers.base import (
    Axis,
    Boxes,
    Control,
    Dots,
    Explorer,
    Handle,
    Labels,
    Line,
    Pixels,
    Plot,
    Term,
    vary,
)
from wlkit.widgets.explorers.strips import ink, strip
from wlkit.widgets.panel import working

HARD: dict[str, Any] = {"network": "mlp", "hidden": (64, 64, 64), "optimizer": "adam"}
HARD |= {"weight_decay": 0, "epochs": 600, "validation_fraction": 0, "progress": False}
VARIANTS: dict[str, dict[str, Any]] = {
    "fixed, β = 5": {"correlation": False, "beta": 5.0},
    "learned, as in the paper": {},
}
CELLS, REACH = 110, 1.4
PLACES = np.array([(x, y) for y in (0.6, 0, -0.6) for x in (-0.7, 0, 0.7)])  # of the points to pick
WEIGHTS = np.linspace(0, 1, 41).round(3)


def mixup_explorer() -> Explorer:
    """Blend two digit strips and their candidate labels, and see how α shapes the draws of λ."""
    data = datasets.digits(20)
    absent = labels.complementary(data.Y, random_state=0).to_numpy() == -1
    x, candidates = torch.tensor(data.X), torch.tensor(~absent).float()

    def mixed(pair: int, weight: float) -> dict[str, Any]:
        rows = slice(2 * pair - 2, 2 * pair)
        pixels, target = mixup.mix(x[rows], candidates[rows], weight, torch.tensor([1, 0]))
        return {"pixels": ink(pixels[0]), "target": target[0].tolist()}

    weight = Control("λ", WEIGHTS[::2], 0.7)
    alpha = Control("α", [0.1, 0.2, 0.4, 0.6, 0.9, 1.0, 2.0, 4.0, 8.0, 20.0], 0.9)
    pair = Control("pair", range(1, 11), 1)
    mix = vary(mixed, pair, weight)
    own, partner = vary(lambda p: 2 * p - 2, pair), vary(lambda p: 2 * p - 1, pair)
    own_tag, partners_tag = (vary(lambda i: int(absent[i].argmax()), i) for i in (own, partner))

    strips = [
        Labels(0, 31.5, vary("x, which has no {}".format, own_tag), "left", colour=BLUE),
        strip(vary(lambda i: ink(x[i]), own), (0, 24, 22, 30)),
        Labels(0, 20.5, "their mix, x′", "left"),
        strip(mix["pixels"], (0, 24, 11, 19)),
        Labels(
            0, 9.5, vary("x's partner, which has no {}".format, partners_tag), "left", colour=RED
        ),
        strip(vary(lambda i: ink(x[i]), partner), (0, 24, 0, 8)),
    ]
    digits, target = np.arange(10), mix["target"]
    bars = [Boxes(digits - 0.4, digits + 0.4, 0, target, colour=GREY, opacity=0.6)]
    dips = []
    for tag, colour in ((own_tag, BLUE), (partners_tag, RED)):
        dips.append(dip := vary(lambda values, j: round(values[j], 2), target, tag))
        left, right = vary(lambda j: j - 0.4, tag), vary(lambda j: j + 0.4, tag)
        bars.append(Boxes(left, right, 0, dip, colour=colour))
    edges = np.linspace(0, 1, 21)
    shares = vary(lambda a: np.diff(stats.beta.cdf(edges, a, a)), alpha)
    law = [
        Boxes(edges[:-1], edges[1:], 0, shares, colour=SKY),
        Line(weight, [0, 0.4], dashes="--"),
        Handle(weight.position, weight.values, 0.37, "λ"),
    ]
    plots = [
        Plot("The inputs", Axis("", -1, 29), Axis("", 0, 33), strips, aspect=0.8),
        Plot(
            "The mix's candidates, ŷ′",
            Axis("label", -0.6, 9.6, [(j, str(j)) for j in range(10)]),
            Axis.linear("target", 0, 1),
            bars,
            [
                Term(BLUE, ["Label ", own_tag, " gets ", dips[0]]),
                ", and ",
                Term(RED, ["label ", partners_tag, " gets ", dips[1]]),
                ".",
            ],
        ),
        Plot(
            vary("How λ is drawn: Beta({0:g}, {0:g})".format, alpha),
            Axis.linear("λ", 0, 1),
            Axis.linear("share of draws", 0, 0.4),
            law,
        ),
    ]
    rest = vary(lambda w: round(1 - w, 2), weight)
    equation = ["x′ = ", Term(BLUE, [weight, " × x"]), " + ", Term(RED, [rest, " × partner"])]
    return Explorer([weight, alpha, pair], plots, equation)


def mixed_point_explorer(seed: int = 0) -> Explorer:
    """Pick two points and slide λ, to see what GDF and NMCB predict on the line between them.

    It first trains three networks on the circles, for long enough to memorise.
    """
    data = datasets.circles(400, random_state=seed)
    weak = labels.complementary(data.Y, random_state=seed)
    with working() as say:
        say("Training three networks.")
        gdf = GDF(random_state=seed, **HARD).fit(data.X, weak)
        nmcbs = [NMCB(random_state=seed, **HARD, **v).fit(data.X, weak) for v in VARIANTS.values()]
    picked = distance.cdist(PLACES, data.X).argmin(axis=1)
    points, names = data.X[picked], list(data.Y.columns)
    candidates = (weak.to_numpy()[picked] != -1).astype(np.float32)
    tags = [f"not {names[j]}" for j in candidates.argmin(axis=1)]

    def along(table: np.ndarray, i: int, j: int) -> np.ndarray:
        """Rows i and j, mixed at each λ."""
        pair, partner = torch.tensor(table[[i, j]]), torch.tensor([1, 0])
        return np.array([mixup.mix(pair, pair, w, partner)[0][0].numpy() for w in WEIGHTS])

    @torch.no_grad()
    def target_of(model: NMCB, mixed_candidates: np.ndarray) -> np.ndarray:
        return model.correlation_(torch.tensor(mixed_candidates)).numpy()

    words = [f"{i + 1}, told “{tag}”" for i, tag in enumerate(tags)]
    a, b = Control("A", range(len(points)), 5, words), Control("B", range(len(points)), 3, words)
    weight = Control("λ", WEIGHTS, 0.5)
    label = Control("label", range(3), int(candidates[a.start].argmin()), names, "choice")
    nmcb = Control("NMCB's target", nmcbs, nmcbs[0], VARIANTS, "choice")

    line = vary(lambda i, j: along(points, i, j), a, b)
    mixed_candidates = vary(lambda i, j: along(candidates, i, j), a, b)
    every_label = {
        "GDF": vary(gdf.predict_proba, line),
        "NMCB": vary(lambda model, x: model.predict_proba(x), nmcb, line),
        "target": vary(target_of, nmcb, mixed_candidates),
    }
    curves = {name: vary(_column, values, label) for name, values in every_label.items()}
    here = {name: curve.item(weight.position) for name, curve in curves.items()}
    x, y = (vary(lambda places, j=j: _column(places, j), line) for j in (0, 1))

    def plane(title: str, regions: Any) -> Plot:
        palette = [(colour, 0.4) for colour in SINGLE_COLOURS[:3]]
        marks: list[Any] = [Pixels(regions, CELLS, (-REACH, REACH, -REACH, REACH), palette)]
        for j, shape in enumerate("os^"):
            rows = data.X[data.Y.to_numpy()[:, j] == 1].round(2)
            marks += [
                Dots(rows[:, 0], rows[:, 1], 1.7, shape, colour=SINGLE_COLOURS[j], name=names[j])
            ]
        marks += [
            Dots(points[:, 0], points[:, 1], 4, name="points to pick"),
            Line(x, y),
            Dots(x.item(weight.position), y.item(weight.position), 7, colour=PINK, name="x′"),
            Handle(a.position, points[:, 0], points[:, 1], "A"),
            Handle(b.position, points[:, 0], points[:, 1], "B"),
        ]
        return Plot(title, Axis("", -REACH, REACH), Axis("", -REACH, REACH), marks, aspect=1)

    colours = {"GDF": LOOKS["GDF"].colour, "NMCB": LOOKS["NMCB"].colour, "target": INK}
    marks: list[Any] = [Line(weight, [-0.05, 1.15], colour=PINK)]
    for name, dashes in (("target", ":"), ("GDF", "--"), ("NMCB", "-")):
        marks.append(Line(WEIGHTS, curves[name], 2.2, dashes, colour=colours[name], name=name))
        marks.append(Dots(weight, here[name], 4, colour=colours[name]))
    between = Plot(
        vary(lambda j: f"The probability of “{names[j]}” from B to A", label),
        Axis("λ", 0, 1, [(0, "0: B"), (0.5, "0.5"), (1, "1: A")]),
        Axis.linear("probability", -0.05, 1.15),
        [*marks, Handle(weight.position, WEIGHTS, 1.09, "λ", colour=PINK)],
        [
            "At x′ ",
            Term(INK, ["the target is ", here["target"]]),
            ". ",
            Term(colours["GDF"], ["GDF gives ", here["GDF"]]),
            ", and ",
            Term(colours["NMCB"], ["NMCB gives ", here["NMCB"]]),
            ".",
        ],
        aspect=0.85,
    )
    planes = [
        plane("GDF's top label", _regions(gdf)),
        plane("NMCB's top label", vary(_regions, nmcb)),
    ]
    rest = vary(lambda w: round(1 - w, 3), weight)
    equation = [Term(PINK, "x′"), " = ", weight, " × A + ", rest, " × B"]
    return Explorer([a, b, weight, label, nmcb], [*planes, between], equation)


def _column(table: Any, j: int) -> np.ndarray:
    return np.asarray(table, float)[:, j].round(2)


def _regions(model: Any) -> str:
    """The number of the top label at each pixel of the plane."""
    centres = np.linspace(-REACH, REACH, 2 * CELLS + 1)[1::2]
    grid = np.stack(np.meshgrid(centres, centres[::-1]), axis=-1).reshape(-1, 2)
    return "".join(map(str, model.decision_function(grid).argmax(axis=1)))
