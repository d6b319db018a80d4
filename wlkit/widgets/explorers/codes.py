"""Lesson 06: the bottleneck's codes, and its two bounds beside the true information."""

from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from wlkit import datasets
from wlkit.experiments.studies import Codes, code_information, code_study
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
    Ovals,
    Plot,
    Term,
    Varying,
    vary,
)
from wlkit.widgets.explorers.strips import ink, strip
from wlkit.widgets.panel import working

BETAS = (0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
LEAST = 0.01  # nats, at the left of the information plane
SHOWN, CLOUDS = 100, 25  # test strips, and those of them whose σ is drawn


def code_explorer(seed: int = 0, bounds: bool = True) -> Explorer:
    """See what β does to a two-dimensional code on `digits`. It first trains eight small models.

    With `bounds`, it also shows the two variational bounds beside the true information.
    """
    trained = dict(zip(BETAS, _trained(seed), strict=True))
    beta, label = Control("β", BETAS, 0.01), Control("label", range(10), 0)
    pointed = Control("strip", range(SHOWN), int(trained[0.01].truth["0"].to_numpy().argmax()))
    codes = vary(trained.get, beta)
    plane = _plane(codes, label, pointed)
    if not bounds:
        return Explorer([beta, label, pointed], [plane, _example(codes, label, pointed, bars=[])])

    paths = vary(lambda j: [code_information(each, j) for each in trained.values()], label)
    bars = _bars(vary(lambda path, i: path[i], paths, beta.position), paths)
    plots = [plane, _example(codes, label, pointed, bars), _information_plane(paths, beta)]
    equation = ["objective = ", Term(GREEN, "I(z; l)"), " − β × ", Term(PINK, "I(z; x)"), "  ≥  "]
    equation += [Term(GREEN, "H(l) − cross-entropy"), " − β × ", Term(PINK, "KL")]
    return Explorer([beta, label, pointed], plots, equation)


@cache
def _trained(seed: int) -> list[Codes]:
    data, trained = datasets.digits(), []
    with working() as say:
        for number, beta in enumerate(BETAS, start=1):
            say(f"Training model {number} of {len(BETAS)}.")
            trained.append(code_study(data, beta, seed))
    return trained


def _plane(codes: Varying, label: Control, pointed: Control) -> Plot:
    def layout(each: Codes, j: int) -> dict[str, Any]:
        mean, std = each.mean[:SHOWN, j].astype(float), each.std[:SHOWN, j].astype(float)
        has = each.truth.to_numpy()[:SHOWN, j] == 1
        reach = max(3.5, 1.1 * np.abs(mean).max())
        w, b = each.weight[j], each.bias[j]
        along = np.array([-w[1], w[0]]) / np.hypot(*w)
        boundary = -b * w / (w @ w) + np.outer([-3 * reach, 3 * reach], along)
        clouds = np.hstack([mean, std]).round(2)
        return {
            "all": clouds.T,
            "with": clouds[has].T,
            "without": clouds[~has].T,
            "boundary": boundary.T,
            "axes": [Axis.linear(name, -reach, reach) for name in ("z₁", "z₂")],
        }

    plane = vary(layout, codes, label)
    x, y, across, up = (plane["all"][column] for column in range(4))
    clouds = (column.items(0, CLOUDS) for column in (x, y, across, up))
    some_x, some_y, some_across, some_up = clouds
    marks = [
        Ovals(some_x, some_y, some_across, some_up, colour=GREY, opacity=0.6, name="a cloud"),
        Ovals(0, 0, 1, 1, 2, colour=PINK, name="σ = 1 at the origin"),
        Line(plane["boundary"][0], plane["boundary"][1], 1, "--", name="p = 0.5"),
        Dots(plane["without"][0], plane["without"][1], colour=BLUE, name="without the label"),
        Dots(plane["with"][0], plane["with"][1], 3.5, "^", colour=RED, name="with it"),
        Ovals(x.item(pointed), y.item(pointed), across.item(pointed), up.item(pointed), 2),
        Dots(x.item(pointed), y.item(pointed), 6, "x", name="the one that you point at"),
        Handle(pointed.position, x, y, follows_hover=True, opacity=0),
    ]
    title = vary("The codes for the label {}".format, label)
    return Plot(title, plane["axes"][0], plane["axes"][1], marks, aspect=1)


def _example(codes: Varying, label: Control, pointed: Control, bars: list[Any]) -> Plot:
    def percentages(each: Codes, j: int) -> np.ndarray:
        logits = each.mean[:SHOWN, j] @ each.weight[j] + each.bias[j]
        return (100 * expit(logits)).round().astype(int)

    first = codes.values[0]
    holds = vary(lambda i: " and ".join(first.truth.columns[first.truth.iloc[i] == 1]), pointed)
    percentage = vary(percentages, codes, label).item(pointed)
    precision = vary(lambda each: f"{each.mean_precision:.2f}", codes)
    note = ["It holds ", holds, ". The model gives the label ", label, " a probability of "]
    note += [Term(INK, [percentage, "%"]), ". The model's average precision is ", precision, "."]
    marks = [strip(vary(lambda i: ink(first.X[i]), pointed), (0, 1, 12.6, 18)), *bars]
    x, y = Axis("", 0, 1), Axis("", 1 if bars else 12.6, 18)
    return Plot("The strip that you point at", x, y, marks, note, aspect=(y.high - y.low) / 16)


def _bars(here: Varying, paths: Varying) -> list[Any]:
    """Each true value above its bound. Each of the two pairs has its own scale."""
    rows = [
        ("about_label", "lower", "I(z; l)", GREEN, 1),
        ("lower", "about_label", "at least H(l) − cross-entropy", GREEN, 0.45),
        ("about_input", "upper", "I(z; x)", PINK, 1),
        ("upper", "about_input", "at most the KL", PINK, 0.45),
    ]
    marks: list[Any] = [Labels(0, 11.2, "All strips, in nats (two scales):", "left")]
    for top, (key, twin, words, colour, opacity) in zip((9, 7, 4, 2), rows, strict=True):
        most = vary(lambda path, k=key, t=twin: max(max(p[k], p[t]) for p in path), paths)
        length = vary(lambda value, most: max(value, 0) / most, here[key], most)
        marks.append(Labels(0, top + 0.4, vary(f"{words}: {{:.3f}}".format, here[key]), "left"))
        marks.append(Boxes(0, length, top - 0.9, top - 0.1, colour=colour, opacity=opacity))
    return marks


def _information_plane(paths: Varying, beta: Control) -> Plot:
    def path_of(key: str) -> Varying:
        return vary(lambda path: [point[key] for point in path], paths)

    y, lower = path_of("about_label"), path_of("lower")
    x, upper = (vary(lambda v: np.maximum(v, LEAST), path_of(k)) for k in ("about_input", "upper"))
    marks = [
        Line(upper, lower, 1.5, "--", colour=GREY, name="the bounds"),
        Dots(upper.item(beta.position), lower.item(beta.position), 5, "s", colour=GREY),
        Line(x, y, name="the truth"),
        Dots(x, y),
        Handle(beta.position, x, y, "β"),
    ]
    across, up = Axis.log("I(z; x), in nats", 0.7 * LEAST, 100), Axis.linear("I(z; l)", -0.03, 0.33)
    note = ["A large β is at the bottom left. The best codes are at the top left."]
    return Plot("The information plane", across, up, marks, note, aspect=1)
