"""A paper's table for reading, with the published figures beside ours."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit._util.checks import check_choice
from wlkit.datasets.catalogue import FAULTS
from wlkit.experiments import records, table_files
from wlkit.experiments.papers import protocols, tiers
from wlkit.experiments.table_cells import (
    STAND_IN,
    cell,
    key_to_marks,
    plus_minus,
    summed_up,
    with_role,
)
from wlkit.experiments.trial import CHOICES


def export(results: pd.DataFrame, folder: Path) -> None:
    for number in results["table"].unique():
        shown = protocol_table(results, number, None)
        for suffix in table_files.SUFFIXES:
            table_files.write(shown, folder / f"table-{number}{suffix}")


def protocol_table(results: pd.DataFrame, number: str, against: str | None) -> pd.DataFrame:
    rows = results[results["table"].astype(str) == number]
    if rows.empty:
        raise ValueError(
            f"These results have no table {number}; they have {results['table'].unique()}."
        )
    if "key" not in rows:  # nothing in it is the user's own
        rows = rows.assign(key=rows["method"], own_method=False, own_data=False)
    if "partial_data" not in rows:
        rows = rows.assign(partial_data=False)
    paper = rows["paper"].iloc[0]
    if against is None:
        against = _usual_rival(rows, paper)
    else:
        check_choice("against", against, rows["method"].unique().tolist())

    if "mislabelled" in protocols.TABLES[paper][number].metrics:
        by = (
            ["dataset", "method", "epoch"] if rows["method"].nunique() > 1 else ["dataset", "epoch"]
        )
        shown = rows.groupby(by, sort=False)["mislabelled"].agg(summed_up).reset_index()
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
                dataset = f"{dataset} (dry run, meaningless)"
            for row in group.drop_duplicates("method").to_dict("records"):
                method, key = row["method"], row["key"]
                line = {"metric": metric, "dataset": dataset, "method": with_role(method, key)}
                test = None if key in protocols.REFERENCES else layout.test
                for choice in (choice for choice in CHOICES if (method, choice) in values):
                    rival = values.get((against, choice))
                    line[choice] = cell(values[method, choice], rival, test, metric, "splits")
                line["published"] = ""
                if (entry := _entry_of(row, layout, metric)) in theirs.index:
                    figure = theirs.loc[entry]
                    line["published"] = plus_minus(figure["mean"], figure["std"])
                if _has_promotions(rows):
                    is_chosen = (group["method"] == method) & (group["choice"] == "weak")
                    line["promoted"] = _promotions(group[is_chosen])
                yield line


def _has_promotions(rows: pd.DataFrame) -> bool:
    return "recovered" in rows and bool(rows["recovered"].notna().any())


def _promotions(rows: pd.DataFrame) -> str:
    promoted, recovered = rows["promoted"].mean(), rows["recovered"].mean()
    return "" if pd.isna(recovered) else f"{promoted:,.0f} ({recovered:,.0f} true)"


def _published(paper: str, number: str) -> pd.DataFrame:
    figures = records.published().astype({"table": str})
    figures = figures[(figures["paper"] == paper) & (figures["table"] == number)]
    later = records.published_later()
    both = pd.concat([figures, later[later["paper"] == paper]])
    return both.set_index(["dataset", "method", "metric"])


def _entry_of(row: dict[Any, Any], layout: protocols.PaperTable, metric: str) -> tuple:
    """Where a row's published figure would be. What is the user's own has none."""
    is_other_data = row["own_data"] or row["partial_data"] is True or row.get("tier") == "rehearsal"
    if row["own_method"] or is_other_data:
        return "", "", ""
    variant = layout.variants.get(row["method"])
    is_a_variant = variant is not None and variant.method == row["key"]
    return row["dataset"], row["method"] if is_a_variant else row["key"], metric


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
    if _has_promotions(rows):
        parts += ["promoted counts the pseudo-labels that MIME had added by the weak epoch."]
    if rows["key"].isin(["epr", "role"]).any():
        parts += ["EPR and ROLE are told the training rows' true cardinality."]
    if rows["key"].eq("pard").any():
        parts += [STAND_IN]
    if failures := notes.get("failures"):
        parts += [f"FAILED runs, which no mean or search includes: {len(failures)}."]
    if lost := notes.get("lost_epochs"):
        parts += [f"Runs that LOST their best epoch's file, and chose a later epoch: {lost}."]
    return " ".join(parts + _about_the_data(rows) + _sources(rows, paper))


def _about_the_data(rows: pd.DataFrame) -> list[str]:
    partial = rows["dataset"][rows["partial_data"].eq(True)].unique()
    benchmarks = rows["dataset"][~rows["own_data"]].unique()
    return [
        *(f"This copy of {name} is not whole, so it has no published figure." for name in partial),
        *(f"The usual {name} is faulty: {FAULTS[name]}." for name in benchmarks if name in FAULTS),
    ]


def _sources(rows: pd.DataFrame, paper: str) -> list[str]:
    """Whose the published figures are, where they are not this paper's."""
    ours = rows[~(rows["own_method"] | rows["own_data"])][["dataset", "key"]]
    later = records.published_later().rename(columns={"method": "key"})
    shown = later[later["paper"] == paper].merge(ours.drop_duplicates())
    return [
        f"Published for {', '.join(group['key'].unique())}: {source}."
        for source, group in shown.groupby("source", sort=False)
    ]
