"""Result tables for reading: beside the published figures, with significance marks."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit._checks import check_choice, first_few
from wlkit._trials import plus_minus
from wlkit.reproduction import protocols, records, table_files, tiers
from wlkit.reproduction.significance import key_to_marks, mark
from wlkit.reproduction.trial import CHOICES

ROLES = {"frequency": "floor", "supervised": "ceiling, clean labels", "pard": "stand-in"}
STAND_IN = "Our PARD is a stand-in, built from its abstract, and says nothing of the real method."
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
        shown = _of_a_protocol(results, str(table), against)
    elif {"method", "seed"} <= set(results) and set(COMPARED) & set(results):
        shown = _of_a_comparison(results, against)
    else:
        raise ValueError("Give what experiments.reproduce or experiments.compare returned.")
    if out is not None:
        table_files.write(shown, Path(out).expanduser())
    return shown


def export(results: pd.DataFrame, folder: Path) -> None:
    for number in results["table"].unique():
        shown = results_table(results, number)
        for suffix in table_files.SUFFIXES:
            table_files.write(shown, folder / f"table-{number}{suffix}")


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

    shown = pd.DataFrame({"method": [_with_role(name, keys[name]) for name in names]})
    for metric in (metric for metric in COMPARED if metric in results):
        values = results.pivot(index="seed", columns="method", values=metric)
        shown[metric] = [
            _cell(values[name], values[against], "t" if name in rivals else None, metric, "seeds")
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


def _of_a_protocol(results: pd.DataFrame, number: str, against: str | None) -> pd.DataFrame:
    rows = results[results["table"].astype(str) == number]
    if rows.empty:
        raise ValueError(
            f"These results have no table {number}; they have {results['table'].unique()}."
        )
    if "key" not in rows:  # nothing in it is the user's own
        rows = rows.assign(key=rows["method"], own_method=False, own_data=False)
    paper = rows["paper"].iloc[0]
    if against is None:
        against = _usual_rival(rows, paper)
    else:
        check_choice("against", against, rows["method"].unique().tolist())

    if "mislabelled" in protocols.TABLES[paper][number].metrics:
        by = (
            ["dataset", "method", "epoch"] if rows["method"].nunique() > 1 else ["dataset", "epoch"]
        )
        shown = rows.groupby(by, sort=False)["mislabelled"].agg(_summed_up).reset_index()
    else:
        shown = pd.DataFrame(_lines(rows, paper, number, against))
    shown.attrs["caption"] = _caption(rows, paper, number, against, results.attrs)
    return shown


def _usual_rival(rows: pd.DataFrame, paper: str) -> str | None:
    if paper in set(rows["method"]):
        return paper
    theirs = rows["method"][(rows["key"] == paper) & rows["method"].str.lower().eq(paper)]
    return next(iter([*theirs, *rows["method"][rows["own_method"]]]), None)


def _lines(
    rows: pd.DataFrame, paper: str, number: str, against: str | None
) -> Iterator[dict[str, str]]:
    layout, theirs = protocols.TABLES[paper][number], _published(paper, number)
    for metric in layout.metrics:
        for dataset, group in rows.groupby("dataset", sort=False):
            values = group.pivot(index="split", columns=["method", "choice"], values=metric)
            if "rehearsal" in set(group.get("tier", ())):
                dataset = f"{dataset} (rehearsal, meaningless)"
            for row in group.drop_duplicates("method").to_dict("records"):
                method, key = row["method"], row["key"]
                line = {"metric": metric, "dataset": dataset, "method": _with_role(method, key)}
                test = None if key in protocols.REFERENCES else layout.test
                for choice in (choice for choice in CHOICES if (method, choice) in values):
                    rival = values.get((against, choice))
                    line[choice] = _cell(values[method, choice], rival, test, metric, "splits")
                line["published"] = ""
                if (entry := _entry_of(row, layout, metric)) in theirs.index:
                    figure = theirs.loc[entry]
                    line["published"] = plus_minus(figure["mean"], figure["std"])
                yield line


def _published(paper: str, number: str) -> pd.DataFrame:
    figures = records.published().astype({"table": str})
    figures = figures[(figures["paper"] == paper) & (figures["table"] == number)]
    later = records.published_later()
    both = pd.concat([figures, later[later["paper"] == paper]])
    return both.set_index(["dataset", "method", "metric"])


def _entry_of(row: dict[Any, Any], layout: protocols.PaperTable, metric: str) -> tuple:
    """Where a row's published figure would be. What is the user's own has none."""
    if row["own_method"] or row["own_data"] or row.get("tier") == "rehearsal":
        return "", "", ""
    variant = layout.variants.get(row["method"])
    is_a_variant = variant is not None and variant.method == row["key"]
    return row["dataset"], row["method"] if is_a_variant else row["key"], metric


def _cell(values: pd.Series, rival: Any, test: str | None, metric: str, unit: str) -> str:
    words, count = [_summed_up(values)], values.count()
    if test and rival is not None:
        words.append(mark(rival, values, test, higher_is_better=metric.endswith("precision")))
    if count < len(values):
        words.append(f"({count} of {len(values)} {unit})")
    return " ".join(filter(None, words))


def _with_role(name: Any, key: str | None) -> str:
    return f"{name} ({ROLES[key]})" if key in ROLES else str(name)


def _summed_up(values: pd.Series) -> str:
    return plus_minus(values.mean(), values.std())


def _caption(rows: pd.DataFrame, paper: str, number: str, against: str | None, notes: dict) -> str:
    layout, name = protocols.TABLES[paper][number], paper.upper()
    parts = [f"{name}, {'Table' if number.isdigit() else 'Figure'} {number}: {layout.title}."]
    if notes.get("quick"):
        parts += ["A quick trial, whose figures mean little."]
    parts += [tiers.NOTES[tier] for tier in rows.get("tier", pd.Series()).dropna().unique()]
    if notes.get("changed"):
        parts += [f"CHANGED from that protocol: {', '.join(notes['changed'])}."]
    parts += ["Mean ± standard deviation over the splits."]
    if "last" in set(rows["choice"]) and "clean" not in set(rows["choice"]):
        parts += ["last is the last epoch; weak is the best by held-out weak labels."]
    elif "mislabelled" not in layout.metrics:
        sets = zip(rows["dataset"], rows["own_data"], strict=True)
        clean = dict.fromkeys(protocols.clean_choice(paper, *each) for each in sets)
        parts += [
            "last is the last epoch; weak is the best by held-out weak labels; clean USES CLEAN "
            f"LABELS, and is {' or '.join(clean)}."
        ]
    if layout.test and rows["split"].nunique() > 1 and against:
        parts += [key_to_marks(name if against == paper else against, layout.test)]
    if rows["key"].isin(["epr", "role"]).any():
        parts += ["EPR and ROLE are told the training rows' true cardinality."]
    if rows["key"].eq("pard").any():
        parts += [STAND_IN]
    return " ".join(parts + _sources(rows, paper))


def _sources(rows: pd.DataFrame, paper: str) -> list[str]:
    """Whose the published figures are, where they are not this paper's."""
    ours = rows[~(rows["own_method"] | rows["own_data"])][["dataset", "key"]]
    later = records.published_later().rename(columns={"method": "key"})
    shown = later[later["paper"] == paper].merge(ours.drop_duplicates())
    return [
        f"Published for {', '.join(group['key'].unique())}: {source}."
        for source, group in shown.groupby("source", sort=False)
    ]
