"""Result tables for reading."""

import os
from pathlib import Path

import pandas as pd

from wlkit._util.checks import first_few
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

COMPARED = (*protocols.RANKING, "mean_average_precision", "hamming_loss")


def results_table(
    results: pd.DataFrame,
    table: str | int = "2",
    *,
    against: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """A table for reading, of what `reproduce` or `compare` gave. `attrs["caption"]` explains it.

    From `reproduce`, a row is a metric, a data set and a method. The columns are mean ± standard
    deviation over the splits for each choice of epoch, and the published figure. From `compare`, a
    row is a method, and the columns are the metrics.

    Parameters
    ----------
    table : the paper's number; `compare` has only one.
    against : the method that each other one is tested against. By default it is the paper's own,
        and failing that your first.
    out : a file to write it to as well, ending in .tex, .md or .csv.
    """
    if "table" in results:
        shown = of_a_protocol(results, str(table), against)
    elif {"method", "seed"} <= set(results) and set(COMPARED) & set(results):
        shown = _of_a_comparison(results, against)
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


def _of_a_comparison(results: pd.DataFrame, against: str | None) -> pd.DataFrame:
    if results.duplicated(["method", "seed"]).any():
        raise ValueError(
            "These results have a method more than once with one seed. Give those of one "
            "comparison, or after `follow` the rows that are `kept`."
        )
    names = results["method"].unique().tolist()
    keys = {name: str(name).lower() for name in names} | results.attrs.get("keys", {})
    if "clean_labels" in results:
        keys |= dict.fromkeys(results.loc[results["clean_labels"], "method"], "supervised")
    rivals = [name for name in names if keys[name] not in protocols.REFERENCES]
    if against is None:
        against = (rivals or names)[0]
    elif against not in names:
        raise ValueError(f"against must be one of {first_few(names, 20)}; got {against!r}.")

    shown = pd.DataFrame({"method": [with_role(name, keys[name]) for name in names]})
    for metric in (metric for metric in COMPARED if metric in results):
        values = results.pivot(index="seed", columns="method", values=metric)
        shown[metric] = [
            cell(values[name], values[against], "t" if name in rivals else None, metric, "seeds")
            for name in names
        ]
    seeds = results["seed"].nunique()
    parts = [f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."]
    if seeds > 1:
        parts += [key_to_marks(against, "t")]
    if "pard" in keys.values():
        parts += [STAND_IN]
    shown.attrs["caption"] = " ".join(parts)
    return shown
