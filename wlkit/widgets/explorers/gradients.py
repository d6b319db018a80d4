"""Lesson 05: how each loss pushes one logit."""

from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from wlkit.experiments.studies import LOGITS, single_positive_gradients
from wlkit.plots.style import GREY, LOOKS
from wlkit.widgets.explorers.base import Axis, Control, Dots, Explorer, Line, Plot, Term, vary

SHARES = [0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.33, 0.4, 0.5, 0.6, 0.75, 0.9, 1]
EVERY = 20  # of the logits are drawn


def gradient_explorer() -> Explorer:
    """See how AN, AN-LS and WAN each push one logit, and where each comes to rest."""
    share = Control("observed, q", SHARES, 0.25)
    n_labels = Control("labels, K", [2, 3, 6, 10, 15, 20, 80, 300], 15)
    smoothing = Control("smoothing", [0.0, 0.05, 0.1, 0.2, 0.3, 0.4], 0.1)
    pushes = {
        "AN": vary(lambda: _pushes("AN")),
        "AN-LS": vary(lambda value: _pushes("AN-LS", smoothing=value), smoothing),
        "WAN": vary(lambda value: _pushes("WAN", n_labels=value), n_labels),
    }
    p = expit(LOGITS[::EVERY])
    panels: list[list[Any]] = [[Line([0, 1], 0, 1, colour=GREY)] for _ in range(3)]
    panels[2].append(Line(0.5, [-1.05, 1.05], 1, ":", colour=GREY))
    note = []
    for (name, push), dashes, shape in zip(pushes.items(), ("--", "-.", "-"), "s^o", strict=True):
        colour = LOOKS[name].colour
        mean = vary(lambda each, q: q * each[0] + (1 - q) * each[1], push, share)
        rest = vary(lambda values: round(float(np.interp(0, -values, p)), 2), mean)
        for marks, curve in zip(panels, (push[0], push[1], mean), strict=True):
            marks.append(Line(p, curve, 2.2, dashes, colour=colour, name=name))
        panels[2].append(Dots(rest, 0, 5, shape, colour=colour))
        note += [Term(colour, [name, " rests at ", rest, ". "])]

    x = Axis.linear("the label's probability, p", 0, 1)
    y = Axis.linear("push on its logit (− gradient)", -1.05, 1.05)
    plots = [
        Plot("When the label is observed", x, y, panels[0], ["AN and WAN are the same here."]),
        Plot("When it is unknown", x, y, panels[1]),
        Plot(vary("On average, if {:.0%} are observed".format, share), x, y, panels[2], note),
    ]
    return Explorer([share, n_labels, smoothing], plots)


@cache
def _pushes(method: str, n_labels: int = 10, smoothing: float = 0.1) -> np.ndarray:
    """The push on an observed label, and on an unknown one."""
    slopes = single_positive_gradients(n_labels, smoothing).set_index("method").loc[method]
    return -slopes[["observed", "unknown"]].to_numpy()[::EVERY].T
