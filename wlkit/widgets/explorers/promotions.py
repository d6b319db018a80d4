"""Lesson 07: the scores that MIME's threshold cuts, and what the promotions do."""

from typing import Any

import numpy as np
import pandas as pd

from wlkit.experiments.studies import GROUPS
from wlkit.plots.style import BLUE, GREY, INK, LOOKS, RED, SKY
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

MIME, OFF = LOOKS["MIME"].colour, LOOKS["AN"].colour


def promotion_explorer(study: pd.DataFrame) -> Explorer:
    """Step through the thresholds and epochs of an `experiments.promotion_study`.

    It shows means over the seeds. If the study has `bins`, it draws the scores too.
    """
    study = study.assign(true=(study["promoted"] * study["precision"]).fillna(0))
    means = study.groupby(["threshold", "epoch"]).mean()
    names = sorted(study["threshold"].unique(), key=lambda n: np.inf if n == "off" else float(n))
    epochs = sorted(study["epoch"].unique())
    threshold = Control("threshold", names, names[(len(names) - 1) // 2], names)
    epoch = Control("epoch", epochs, epochs[(len(epochs) - 1) // 2])
    run = vary(lambda name: means.loc[name].reindex(epochs), threshold)
    now = vary(lambda rows, number: rows.loc[number], run, epoch)

    def by_epoch(title: str, measure: str, words: str, top: float, note: list[Any]) -> Plot:
        marks: list[Any] = [Line(epoch, [0, top], 1, colour=GREY)]
        if "off" in names:
            off = means.loc["off"].reindex(epochs)[measure]
            marks.append(Line(epochs, off, dashes="--", colour=OFF, name="promotion off"))
        marks += [
            Line(epochs, run[measure], 2.5, colour=MIME, name="this threshold"),
            Dots(epoch, now[measure], 4.5, colour=MIME),
            Handle(epoch.position, epochs, 0.06 * top, "t", colour=GREY),
        ]
        x = Axis.linear("epoch, t", epochs[0] - 0.5, epochs[-1] + 0.5, whole=True)
        return Plot(title, x, Axis.linear(words, 0, top), marks, note, 0.85)

    def shown(measure: str, form: str, colour: str = MIME) -> Term:
        return Term(colour, vary(form.format, now[measure]))

    false = vary(lambda row: f"{row['promoted'] - row['true']:,.0f} wrongly", now)
    promoted = ["So far it has promoted ", shown("true", "{:,.0f} rightly", BLUE), ", of "]
    promoted += [
        vary("{:,.0f}".format, now["hidden"]),
        " hidden labels, and ",
        Term(RED, false),
        ".",
    ]
    wrong = [shown("mislabelled", "{:.1%}"), " of all the pseudo-labels are wrong. "]
    tested = ["The recall is ", shown("test_recall", "{:.2f}"), ", and the average precision is "]
    tested += [shown("average_precision", "{:.3f}", INK), "."]

    plots = []
    if f"{GROUPS[0]}_0" in study:
        plots.append(_scores(now, threshold, promoted))
    else:
        wrong += promoted
    most = 1.15 * means["mislabelled"].max() or 1
    plots.append(by_epoch("Wrong pseudo-labels", "mislabelled", "share that is wrong", most, wrong))
    plots.append(by_epoch("On the test rows", "test_recall", "recall at p = 0.5", 1, tested))
    return Explorer([threshold, epoch], plots)


def _scores(now: Varying, threshold: Control, note: list[Any]) -> Plot:
    """Two histograms, back to back. Each bar is split by whether its labels are promoted."""

    def counts(group: str) -> Varying:
        return vary(lambda row: row.filter(regex=rf"^{group}_\d+$").to_numpy(float).round(), now)

    waiting, rightly, absent, wrongly = map(counts, GROUPS)
    up = vary(np.add, rightly, waiting)
    down = vary(lambda a, b: -(a + b), wrongly, absent)
    below = vary(np.negative, wrongly)
    edges = np.linspace(0, 1, len(up.values[0]) + 1)
    left, right = edges[:-1] + 0.003, edges[1:] - 0.003
    top = max(1, 4 * now.values[0]["hidden"] / len(left))

    def beyond(heights: np.ndarray) -> str:
        """The lengths of the bars at the two ends, if they leave the picture."""
        ends = {"first": abs(heights[0]), "last": abs(heights[-1])}
        return "; ".join(f"{end} bar {count:,.0f}" for end, count in ends.items() if count > top)

    places = [1.0 if name == "off" else float(name) for name in threshold.values]
    y = Axis.linear("count: absent ← → hidden", -1.2 * top, 1.2 * top)
    y = Axis(y.name, y.low, y.high, [(place, words.lstrip("-")) for place, words in y.ticks])

    def cut(heights: Varying) -> Varying:
        return vary(lambda values: values.clip(-top, top), heights)

    marks = [
        Boxes(left, right, cut(rightly), cut(up), colour=SKY, opacity=0.6, name="hidden"),
        Boxes(left, right, 0, cut(rightly), colour=BLUE, name="rightly promoted"),
        Boxes(left, right, cut(down), cut(below), colour=GREY, opacity=0.6, name="absent"),
        Boxes(left, right, cut(below), 0, colour=RED, name="wrongly promoted"),
        Line([0, 1], 0, 1),
        Line(vary(places.__getitem__, threshold.position), [-top, top], 1.5, "--"),
        Labels(0.02, 1.1 * top, vary(beyond, up), "left"),
        Labels(0.02, -1.1 * top, vary(beyond, down), "left"),
        Handle(threshold.position, places, -0.6 * top, "↔"),
    ]
    x = Axis.linear("the model's probability, p", 0, 1)
    return Plot("The unobserved labels", x, y, marks, note, 0.85)
