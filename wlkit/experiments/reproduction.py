"""The papers' tables, from one call."""

import os
import warnings
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit._checks import check_choice, check_number
from wlkit.datasets import NAMES
from wlkit.experiments import grid, protocols, records, tables
from wlkit.experiments.job import CHOICES, Job
from wlkit.methods import METHODS

Names = str | Iterable[str] | None
Cell = tuple[str, str, str, int]  # table, data set, variant, split


def reproduce(
    paper: str,
    *,
    datasets: Names = None,
    methods: Names = None,
    table: int | Names = None,
    quick: bool = False,
    full_search: bool = False,
    jobs: int = -1,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Run tables of the "nmcb" or "mime" paper under its protocol; see docs/reproducing.md.

    Parameters
    ----------
    datasets, methods : only these; by default each table's own.
    table : one or more of the paper's numbers, or "all". By default its main comparison.
    quick : a small trial of the machinery, by default on made data. Its figures mean little.
    full_search : search the paper's whole grid of settings, which takes many times as long.
    jobs : the number of processes; -1 uses every core.
    scheduler : the address of a Dask scheduler, to use its workers instead.
    out : a folder for the results. Each run is kept as it ends, and is never run again.

    The result has a row for each table, data set, method, split and `choice` of epoch. Failed
    runs raise a warning, and are listed in its `attrs["failures"]`.
    """
    check_choice("paper", paper, protocols.TABLES)
    if jobs != -1:
        check_number("jobs, unless it is -1,", jobs, at_least=1, whole=True)
    numbers = (
        _listed(str(table) if isinstance(table, int) else table) or protocols.MAIN_TABLES[paper]
    )
    numbers = list(protocols.TABLES[paper]) if "all" in numbers else numbers
    names = _listed(datasets) or (["digits"] if quick else [])
    plan = _plan(paper, numbers, names, _listed(methods), quick, full_search)
    for name in dict.fromkeys(dataset for _, dataset, _, _ in plan):
        protocols.prepared(paper, name, quick)  # a missing file should stop us before any run

    folder = None if out is None else Path(out).expanduser()
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    wanted = {key: job for candidates in plan.values() for key, job in candidates.items()}
    done, failures = grid.complete(
        wanted, folder / "runs.jsonl" if folder else None, jobs, scheduler
    )

    results = pd.DataFrame(
        row
        for cell, candidates in plan.items()
        for row in _rows(paper, cell, [done[key] for key in candidates if key in done])
    )
    results.attrs = {"quick": quick, "failures": failures}
    if folder and len(results):
        options = {"datasets": names, "methods": _listed(methods), "table": numbers}
        words = [f"--{name} {' '.join(values)}" for name, values in options.items() if values]
        words += ["--quick"] * quick + ["--full-search"] * full_search
        command = f"wlkit reproduce {paper} {' '.join(words)}"
        records.write(results, folder / "results.csv", command, **results.attrs)
        tables.export(results, folder)
    if failures:
        warnings.warn(
            f"{len(failures)} of {len(wanted)} runs failed. The first: {failures[0]}", stacklevel=2
        )
    return results


def _plan(
    paper: str,
    numbers: Iterable[str],
    datasets: list[str],
    methods: list[str],
    quick: bool,
    full_search: bool,
) -> dict[Cell, dict[str, Job]]:
    """For each cell of each table, the jobs among which it chooses, by key."""
    for number in numbers:
        check_choice("Each table", number, protocols.TABLES[paper])
    for name in datasets:
        check_choice("Each data set", name, NAMES)
    chosen = {number: protocols.TABLES[paper][number] for number in numbers}
    offered = list(dict.fromkeys(name for table in chosen.values() for name in table.variants))
    for name in methods:
        check_choice("Each method of these tables", name, offered)

    plan = {}
    for number, table in chosen.items():
        for dataset, (name, variant) in product(datasets or table.datasets, table.variants.items()):
            if methods and name not in methods:
                continue
            options = protocols.candidates(
                paper, table, dataset, METHODS[variant.method](), full_search
            )
            for split in range(protocols.split_count(paper, quick)):
                jobs = [
                    Job(paper, dataset, split, variant.method, o | variant.settings, quick)
                    for o in options
                ]
                plan[number, dataset, name, split] = {job.key: job for job in jobs}
    return plan


def _rows(paper: str, cell: Cell, finished: list[grid.Record]) -> Iterator[dict[str, Any]]:
    """Each way of choosing the epoch also chooses among the settings, by its own criterion."""
    number, dataset, method, split = cell
    about = {"paper": paper, "table": number, "dataset": dataset, "method": method, "split": split}
    if finished and "mislabelled" in protocols.TABLES[paper][number].metrics:
        for epoch, share in enumerate(finished[0]["mislabelled"], start=1):
            yield about | {"choice": "every epoch", "epoch": epoch, "mislabelled": share}
        return
    for choice in CHOICES if finished else ():
        best = max(finished, key=lambda record, choice=choice: record[choice]["criterion"])  # type: ignore[misc]
        figures = {name: value for name, value in best[choice].items() if name != "criterion"}
        clean = choice == "clean" or method == "supervised"
        settings = " ".join(f"{name}={value}" for name, value in best["settings"].items())
        yield about | {"choice": choice, "clean_labels": clean, "settings": settings, **figures}


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names or ())))
