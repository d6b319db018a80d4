"""Result tables for reading."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit._util.checks import check_choice, first_few
from wlkit.experiments import table_files
from wlkit.experiments.papers import protocols
from wlkit.experiments.papers.tables import protocol_table
from wlkit.experiments.table_cells import (
    BETTER,
    STAND_IN,
    WORSE,
    bold,
    cell,
    key_to_marks,
    mark,
    plus_minus,
    summed_up,
    with_role,
)
from wlkit.experiments.table_files import BOLD
from wlkit.metrics.significance import friedman as friedman  # public as experiments.friedman
from wlkit.metrics.significance import higher_is_better, mean_ranks, paired_p_value

COMPARED = (*protocols.RANKING, "mean_average_precision", "hamming_loss")


def results_table(
    results: pd.DataFrame,
    table: str | int = "2",
    *,
    against: str | None = None,
    metrics: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """A table for reading, of what `reproduce` or `compare` gave. `attrs["caption"]` explains it.

    From `reproduce`, a row is a metric, a data set and a method. The columns are mean ± standard
    deviation over the splits for each choice of epoch, and the published figure. From `compare`, a
    row is a method, and the columns are the metrics. If it had several data sets, a row is a
    metric and a data set, and a column is a method; mean ranks and wins, ties and losses follow.

    Parameters
    ----------
    table : the paper's number; `compare` has only one.
    against : the method that each other one is tested against. By default it is the paper's own,
        and failing that your first.
    metrics : which of `compare`'s metrics to show. By default all.
    out : a file to write it to as well, ending in .tex, .md or .csv.
    """
    if "table" in results:
        if metrics is not None:
            raise ValueError("A paper's table has that paper's metrics. Leave out metrics=.")
        shown = protocol_table(results, str(table), against)
    elif {"method", "seed"} <= set(results) and set(COMPARED) & set(results):
        shown = _comparison_table(results, against, metrics)
    else:
        raise ValueError("Give what experiments.reproduce or experiments.compare returned.")
    if out is not None:
        table_files.write(shown, Path(out).expanduser())
    return shown


def summary(results: pd.DataFrame, *columns: str, by: str | list[str] = "method") -> pd.DataFrame:
    """Each of `columns` as "mean ± standard deviation" over the seeds, for reading."""

    def in_words(values: pd.Series) -> str:
        if values.isna().all():
            return "-"
        size = results[values.name].abs().max()  # one precision for the whole column
        if size >= 100 or values.dtype.kind == "i":
            return plus_minus(values.mean(), values.std(), 0)
        return plus_minus(values.mean(), values.std(), 3 if size < 5 else 1)

    return results.groupby(by, sort=False)[list(columns or ["average_precision"])].agg(in_words)


def p_values(
    results: pd.DataFrame, metric: str = "average_precision", against: str | None = None
) -> pd.DataFrame:
    """The paired t-tests behind the marks of `compare`'s table, by data set and method.

    Each is two-sided, over the seeds, and is not corrected for the number of tests.
    """
    _, against = _roles(results, against)
    check_choice("metric", metric, [name for name in COMPARED if name in results])
    rows = {}
    for name, runs in results.groupby(results.get("dataset", lambda _: "data"), sort=False):
        values = runs.pivot(index="seed", columns="method", values=metric)[runs["method"].unique()]
        gains = values.drop(columns=against).rsub(values[against], axis=0)
        rows[name] = gains.apply(lambda gain: paired_p_value(gain.dropna().to_numpy()))
    return pd.DataFrame(rows).T.rename_axis("dataset")


def _roles(results: pd.DataFrame, against: str | None) -> tuple[dict[Any, Any], Any]:
    """The key of the built-in method that each one descends from, and the one to test against."""
    if results.duplicated(
        [name for name in ("dataset", "method", "seed") if name in results]
    ).any():
        raise ValueError(
            "These results have a method more than once with one seed. Give those of one "
            "comparison, or after `follow` the rows that are `kept`."
        )
    names = results["method"].unique().tolist()
    keys = {name: results.attrs.get("keys", {}).get(name, str(name).lower()) for name in names}
    if "clean_labels" in results:
        keys |= dict.fromkeys(results.loc[results["clean_labels"], "method"], "supervised")
    if against is None:
        against = next((name for name in names if keys[name] not in protocols.REFERENCES), names[0])
    elif against not in names:
        raise ValueError(f"against must be one of {first_few(names, 20)}; got {against!r}.")
    return keys, against


def _comparison_table(results: pd.DataFrame, against: str | None, metrics: Any) -> pd.DataFrame:
    keys, against = _roles(results, against)
    measured = [metric for metric in COMPARED if metric in results]
    metrics = [metrics] if isinstance(metrics, str) else list(metrics or measured)
    for metric in metrics:
        check_choice("Each metric", metric, measured)
    titles = {name: with_role(name, key) for name, key in keys.items()}
    if "dataset" in results and results["dataset"].nunique() > 1:
        shown = over_datasets(results, titles, against, metrics)
    else:
        shown = _on_one_dataset(results, keys, against, metrics)
    if "pard" in keys.values():
        shown.attrs["caption"] += f" {STAND_IN}"
    return shown


def _on_one_dataset(
    results: pd.DataFrame, keys: dict[Any, Any], against: Any, metrics: list[str]
) -> pd.DataFrame:
    shown = pd.DataFrame({"method": [with_role(name, key) for name, key in keys.items()]})
    tests = {name: None if key in protocols.REFERENCES else "t" for name, key in keys.items()}
    for metric in metrics:
        values = results.pivot(index="seed", columns="method", values=metric)
        shown[metric] = [
            cell(values[name], values[against], test, metric, "seeds")
            for name, test in tests.items()
        ]
    seeds = results["seed"].nunique()
    summed_up = f"Mean ± standard deviation over {seeds} seeds. {key_to_marks(against, 't')}"
    shown.attrs["caption"] = summed_up if seeds > 1 else "One seed."
    return shown


# A comparison over several data sets, laid out as papers do.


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
