"""Result tables beside the published ones, with significance marks, as CSV, Markdown and LaTeX."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from wlkit._files import replacing
from wlkit._trials import plus_minus
from wlkit.reproduction import protocols, tiers
from wlkit.reproduction.records import published
from wlkit.reproduction.trial import CHOICES

BETTER, WORSE = "•", "◦"
TEST_NAMES = {"t": "a paired t-test", "wilcoxon": "Wilcoxon's signed-rank test"}
ROLES = {"frequency": "frequency (floor)", "supervised": "supervised (ceiling, clean labels)"}
LATEX = str.maketrans({"±": r"$\pm$", BETTER: r"$\bullet$", WORSE: r"$\circ$", "β": r"$\beta$"})


def results_table(results: pd.DataFrame, table: str | int = "2") -> pd.DataFrame:
    """One table of `reproduce`'s results, for reading. Its `attrs["caption"]` explains it.

    A row is a metric, a data set and a method. The columns are mean ± standard deviation over the
    splits for each choice of epoch, and the published figure.
    """
    rows = results[results["table"].astype(str) == str(table)]
    if rows.empty:
        raise ValueError(
            f"These results have no table {table}; they have {results['table'].unique()}."
        )
    paper = rows["paper"].iloc[0]
    layout = protocols.TABLES[paper][str(table)]
    if "mislabelled" in layout.metrics:
        by_epoch = rows.groupby(["dataset", "epoch"], sort=False)["mislabelled"]
        shown = by_epoch.agg(_summed_up).reset_index()
    else:
        shown = pd.DataFrame(_lines(rows, paper, str(table)))
    shown.attrs["caption"] = _caption(rows, paper, str(table), results.attrs)
    return shown


def mark(own: pd.Series, other: pd.Series, test: str, higher_is_better: bool) -> str:
    """Whether `own` is significantly better or worse than `other`, split by split, at 0.05."""
    gain = (own - other).dropna().to_numpy() * (1 if higher_is_better else -1)
    if len(gain) < 2 or not gain.any():
        return ""
    if test == "wilcoxon":
        chance = stats.wilcoxon(gain).pvalue
    else:
        chance = stats.ttest_1samp(gain, 0).pvalue if np.ptp(gain) > 1e-12 else 0
    if chance >= 0.05:
        return ""
    return BETTER if gain.mean() > 0 else WORSE


def export(results: pd.DataFrame, folder: Path) -> None:
    for number in results["table"].unique():
        shown = results_table(results, number)
        markdown = shown.to_markdown(index=False, disable_numparse=True)
        texts = {
            "csv": shown.to_csv(index=False, lineterminator="\n"),
            "md": f"{shown.attrs['caption']}\n\n{markdown}\n",
            "tex": latex(shown),
        }
        for suffix, text in texts.items():
            with replacing(folder / f"table-{number}.{suffix}") as scratch:
                # Excel needs the byte-order mark to read ± in a CSV file.
                scratch.write_text(text, encoding="utf-8-sig" if suffix == "csv" else "utf-8")


def latex(shown: pd.DataFrame) -> str:
    """A `longtable`, since a table can run over several pages."""
    style = shown.style.hide().format(escape="latex").format_index(escape="latex", axis="columns")
    caption = re.sub(r"[_%&#$]", r"\\\g<0>", shown.attrs["caption"])
    return style.to_latex(environment="longtable", caption=caption).translate(LATEX)


def _lines(rows: pd.DataFrame, paper: str, number: str) -> Iterator[dict[str, str]]:
    layout = protocols.TABLES[paper][number]
    theirs = published().astype({"table": str}).query("paper == @paper and table == @number")
    theirs = theirs.set_index(["dataset", "method", "metric"])
    for metric in layout.metrics:
        for dataset, group in rows.groupby("dataset", sort=False):
            values = group.pivot(index="split", columns=["method", "choice"], values=metric)
            splits = len(values)
            if "rehearsal" in set(group.get("tier", ())):
                dataset = f"{dataset} (rehearsal, meaningless)"
            for method in group["method"].unique():
                line = {"metric": metric, "dataset": dataset, "method": ROLES.get(method, method)}
                for choice in (choice for choice in CHOICES if (method, choice) in values):
                    ours = values[method, choice].dropna()
                    sign = ""
                    if layout.test and paper in values and method not in protocols.REFERENCES:
                        higher_is_better = metric.endswith("precision")
                        sign = mark(values[paper, choice], ours, layout.test, higher_is_better)
                    short = f"({len(ours)} of {splits} splits)" if len(ours) < splits else ""
                    line[choice] = " ".join(filter(None, [_summed_up(ours), sign, short]))
                line["published"] = ""
                if (dataset, method, metric) in theirs.index:
                    figure = theirs.loc[dataset, method, metric]
                    line["published"] = plus_minus(figure["mean"], figure["std"])
                yield line


def _summed_up(values: pd.Series) -> str:
    return plus_minus(values.mean(), values.std())


def _caption(rows: pd.DataFrame, paper: str, number: str, notes: dict) -> str:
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
        clean = dict.fromkeys(protocols.clean_choice(paper, name) for name in rows["dataset"])
        parts += [
            "last is the last epoch; weak is the best by held-out weak labels; clean USES CLEAN "
            f"LABELS, and is {' or '.join(clean)}."
        ]
    if layout.test and rows["split"].nunique() > 1:
        parts += [
            f"{BETTER} or {WORSE}: {name} is better or worse, by {TEST_NAMES[layout.test]} at 0.05."
        ]
    if rows["method"].isin(["epr", "role"]).any():
        parts += ["EPR and ROLE are told the training rows' true cardinality."]
    return " ".join(parts)
