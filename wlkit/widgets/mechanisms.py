"""Sliders on the parts of the methods, for lessons 03, 05, 06 and 07."""

import pandas as pd

from wlkit import datasets, labels
from wlkit.experiments.codes import code_study
from wlkit.experiments.gradients import single_positive_gradients
from wlkit.plots import mechanisms as plots
from wlkit.plots.style import Figure
from wlkit.widgets.explorer import Explorer
from wlkit.widgets.panel import slider, working

BETAS = (0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


def mixup_explorer() -> Explorer:
    """Blend two digit strips and their candidate labels, and see how α shapes the draws of λ."""
    data = datasets.digits(20)
    weak = labels.complementary(data.Y, random_state=0)

    def draw(weight: float, alpha: float, pair: int) -> Figure:
        rows = slice(2 * pair - 2, 2 * pair)
        return plots.mixing(data.X[rows], weak.iloc[rows], weight, alpha)

    return Explorer(
        draw,
        weight=slider("λ", [i / 10 for i in range(11)], 0.7),
        alpha=slider("α", [0.1, 0.2, 0.4, 0.6, 1.0, 2.0, 4.0, 8.0, 20.0], 0.9),
        pair=slider("pair", range(1, 11), 1),
    )


def gradient_explorer() -> Explorer:
    """See how AN, AN-LS and WAN each push one logit, and where each comes to rest."""

    def draw(chance: float, n_labels: int, smoothing: float) -> Figure:
        return plots.gradients(single_positive_gradients(n_labels, smoothing), chance)

    return Explorer(
        draw,
        chance=slider("observed", [0.0, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 0.75, 1.0], 0.33),
        n_labels=slider("labels", [2, 3, 6, 20, 80, 300], 10),
        smoothing=slider("smoothing", [0.0, 0.05, 0.2, 0.3, 0.4], 0.1),
    )


def code_explorer(seed: int = 0) -> Explorer:
    """See what β does to a two-dimensional code on `digits`. It first trains eight small models."""
    data = datasets.digits()
    trained = {}
    with working() as say:
        for number, beta in enumerate(BETAS, start=1):
            say(f"Training model {number} of {len(BETAS)}.")
            trained[beta] = code_study(data, beta, seed)
    return Explorer(
        lambda beta, label: plots.codes(trained[beta], str(label), list(trained.values())),
        beta=slider("β", BETAS, 0.01),
        label=slider("label", range(10), 0),
    )


def promotion_explorer(study: pd.DataFrame) -> Explorer:
    """Step through the thresholds of an `experiments.promotion_study`."""
    names = list(study["threshold"].unique())
    threshold = slider("threshold", range(len(names)), len(names) // 2, dict(enumerate(names)))
    return Explorer(
        lambda threshold: plots.promotions(study, names[threshold]), threshold=threshold
    )
