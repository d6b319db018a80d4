"""A comparison over several data sets, laid out as papers do."""

from collections import Counter
from typing import Any

import pandas as pd

from wlkit.experiments.cells import BETTER, WORSE, bold, cell, key_to_marks, mark, summed_up
from wlkit.experiments.table_files import BOLD
from wlkit.metrics.significance import higher_is_better, mean_ranks


class Ranked(pd.DataFrame):
    """A notebook shows the best figures in bold. As text, they stand between stars."""

    def _repr_html_(self) -> str | None:
        html = super()._repr_html_()
        return html and BOLD.sub(r"<b>\1</b>\2", html)


def over_datasets(
    results: pd.DataFrame, titles: dict[Any, str], against: Any, metrics: list[str]
) -> pd.DataFrame:
    """`titles` has each method's heading, by name."""
    rows = [row for metric in metrics for row in _block(results, list(titles), against, metric)]
    shown = Ranked(rows, columns=["metric", "dataset", *titles.values()])
    seeds = results["seed"].nunique()
    parts = [f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."]
    parts += ["↑: higher is better. ↓: lower is better. The best without clean labels is in bold."]
    if seeds > 1:
        parts += [key_to_marks(against, "t")]
    parts += [f"The last row counts the data sets on which {against} wins, ties and loses."]
    shown.attrs = {"caption": " ".join(parts), "has_sections": True}
    return shown


def _block(results: pd.DataFrame, names: list[Any], against: Any, metric: str) -> list[list[str]]:
    ranks, is_high = mean_ranks(results, metric), higher_is_better(metric)
    heading = f"{metric.replace('_', ' ')} {'↑' if is_high else '↓'}"
    rivals = [name for name in ranks.index if name != against]
    rows, outcomes = [], {name: Counter[str]() for name in rivals}
    for dataset, runs in results.groupby("dataset", sort=False):
        values = runs.pivot(index="seed", columns="method", values=metric)
        means = values[ranks.index].mean().round(3)  # so that figures that look equal are both bold
        best = means.index[means == (means.max() if is_high else means.min())]
        row = [heading, str(dataset)]
        for name in names:
            words = cell(
                values[name], values[against], "t" if name in rivals else None, metric, "seeds"
            )
            figure = summed_up(values[name])
            row.append(words.replace(figure, bold(figure)) if name in best else words)
        rows.append(row)
        for name in rivals:
            outcomes[name][_outcome(values[against], values[name], is_high)] += 1

    counts = {n: f"{c[BETTER]}/{c['']}/{c[WORSE]}" for n, c in outcomes.items()}
    return [
        *rows,
        [heading, "mean rank", *(f"{ranks[name]:.2f}" if name in ranks else "" for name in names)],
        [heading, "wins/ties/losses", *(counts.get(name, "") for name in names)],
    ]


def _outcome(own: pd.Series, other: pd.Series, is_high: bool) -> str:
    """By the paired test. With one seed there is none, and the better figure wins."""
    if len(own) > 1:
        return mark(own, other, "t", is_high)
    gain = (own - other).iloc[0] * (1 if is_high else -1)
    return BETTER if gain > 0 else WORSE if gain < 0 else ""
