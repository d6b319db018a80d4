"""The critical-difference diagram."""

import numpy as np
import pandas as pd

from wlkit.metrics.significance import friedman
from wlkit.plots import style


def critical_difference(
    results: pd.DataFrame, metric: str = "average_precision", alpha: float = 0.05
) -> style.Figure:
    """The methods' mean ranks over the data sets of `experiments.compare`.

    A bar joins methods that Nemenyi's test cannot tell apart. If Friedman's test finds no
    difference at all, one bar joins them all. `experiments.friedman` gives the numbers.
    """
    from scikit_posthocs import critical_difference_diagram  # which would slow every other figure

    test = friedman(results, metric, alpha)
    ranks = test.ranks.rename(lambda name: style.literal(style.title_of(name)))
    gaps = np.abs(ranks.to_numpy()[:, None] - ranks.to_numpy())
    differ = (gaps > test.critical_difference) & (test.p_value < alpha)
    p_values = pd.DataFrame(np.where(differ, 0.0, 1.0), ranks.index, ranks.index)

    figure, (ax,) = style.canvas(size=(7.5, 1.9 + 0.2 * len(ranks)))
    colours = [look.colour for look in style.looks_of(list(map(str, test.ranks.index)))]
    critical_difference_diagram(
        ranks,
        p_values,
        ax=ax,
        color_palette=dict(zip(ranks.index, colours, strict=True)),
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        crossbar_props={"linewidth": 4, "marker": "|"},
    )
    for text in ax.texts:
        text.set_color(style.INK)
    ax.spines["top"].set_visible(True)
    ax.set_xticks(range(1, len(ranks) + 1))
    count = results["dataset"].nunique()
    ax.set_title(f"mean rank by {style.in_words(metric)} on {count} data sets (1 is best)", size=11)
    figure.supxlabel(
        f"Friedman's test: p = {test.p_value:.2g}. Critical difference at {alpha:g}: "
        f"{test.critical_difference:.2f}. A bar joins methods that cannot be told apart.",
        size=9,
    )
    return figure
