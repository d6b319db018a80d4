"""Result tables for reading."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit._util.checks import check_choice, first_few
from wlkit.experiments import table_files
from wlkit.experiments.cells import (
    STAND_IN,
    cell,
    key_to_marks,
    plus_minus,
    with_role,
)
from wlkit.experiments.papers import protocols
from wlkit.experiments.papers.tables import of_a_protocol
from wlkit.experiments.rankings import over_datasets
from wlkit.metrics.significance import paired_p_value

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
        shown = of_a_protocol(results, str(table), against)
    elif {"method", "seed"} <= set(results) and set(COMPARED) & set(results):
        shown = _of_a_comparison(results, against, metrics)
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


def _of_a_comparison(results: pd.DataFrame, against: str | None, metrics: Any) -> pd.DataFrame:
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
