"""The papers' tables, from one call."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from wlkit._util.checks import check_choice, check_number, warn
from wlkit._util.files import check_replaceable, check_writable, make_folder, replacing
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS
from wlkit.experiments import gpus, records, runner
from wlkit.experiments.papers import (
    changes,
    costs,
    dry_run,
    kept_models,
    protocols,
    tables,
    user_inputs,
)
from wlkit.experiments.papers.job import Job
from wlkit.experiments.papers.planning import Cell, Plan, Request, with_data
from wlkit.experiments.trial import CHOICES
from wlkit.training import Learner

PROMOTIONS = ("promoted", "recovered")  # MIME's promotions, and how many of them are true
Names = str | Iterable[str] | None


def reproduce(
    paper: str,
    *,
    datasets: Any = None,
    methods: Any = None,
    table: int | Names = None,
    quick: bool = False,
    frozen: bool = False,
    small: bool = False,
    trials: int | None = None,
    full_search: bool = False,
    jobs: int = -1,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    device: Names = None,
    settings: Mapping[str, Any] | None = None,
    clean: bool = True,
    rehearse: bool = False,
    callback: Callable[[str, Any], None] | None = None,
) -> pd.DataFrame:
    """Run tables of the "nmcb" or "mime" paper under its protocol; see docs/reproducing.md.

    Parameters
    ----------
    datasets : names, `Dataset`s, or files that `datasets.read` takes; by default each table's own.
    methods : keys of `METHODS`, estimators, or import paths such as "mine.py:MyLoss"; by default
        each table's own. A setting that you changed in an estimator stays, and the protocol sets
        the others. Either argument may be a dict by name.
    table : one or more of the paper's numbers, or "all". By default its main comparison.
    quick : a small trial of the machinery, by default on synthetic data. Its figures mean little.
    frozen, small : for image sets, train on cached features, or fine-tune at a size that a CPU
        manages. With neither, these are the papers' full runs, which need a GPU.
    trials : this many splits, at most 10, in place of the protocol's number.
    full_search : search the paper's whole grid of settings, which takes many times as long.
    jobs : the number of processes; -1 uses every core.
    scheduler : the address of a Dask scheduler, to use its workers instead.
    out : a folder for the results. Each run is kept as it ends, and is never run again. For an
        image set it also gets `history.csv`, and the first trial's models, at the epoch that weak
        labels chose, as `models/DATASET-METHOD.safetensors`.
    device : a PyTorch device such as "cuda:1", or several, for a run on each at once.
    settings : changes to the protocol's, such as {"epochs": 5}, for every method that has them.
        With `micro_batch`, `precision` or `checkpoint_minutes`, an unfinished run still resumes.
    clean : False leaves out the choice of epoch by clean labels, and the scoring that it needs.
    rehearse : take each method through a whole run on a few synthetic images, with no data set. It
        prints the peak memory, the speed and the real run's time, and keeps them in
        `attrs["rehearsal"]`. Its scores are meaningless.
    callback : called as `callback(name, model)` after each epoch; see `widgets.live_curves`. The
        runs are then done in this process, one at a time.

    The result has a row for each table, data set, method, split and `choice` of epoch. Failed
    runs raise a warning, and are listed in its `attrs["failures"]`.
    """
    check_choice("paper", paper, protocols.TABLES)
    if jobs != -1:
        check_number("jobs, unless it is -1,", jobs, at_least=1, whole=True)
    if frozen and small:
        raise ValueError("The tier must be either frozen or small. Choose one.")
    if trials is not None:
        check_number("trials", trials, at_least=1, at_most=10, whole=True)
    numbers = _listed(str(table) if isinstance(table, int) else table)
    datasets, methods = (list(x) if isinstance(x, Iterator) else x for x in (datasets, methods))
    method_names, own_methods = user_inputs.sort_methods(methods)
    if methods is not None and not method_names:
        raise ValueError("methods is empty. Name some, or leave it out to run every method.")
    names, own_data = user_inputs.sort_datasets(datasets)
    if not names and rehearse:
        names = [dry_run.USUAL_SET[paper]]
    elif not names and quick:
        names = ["digits"]
    tier = "small" if small or quick else "full"
    if frozen:
        tier = "frozen"
    request = Request(
        paper=paper,
        tables=numbers,
        datasets=names,
        methods=method_names,
        quick=quick,
        tier=tier,
        trials=trials,
        full_search=full_search,
        settings=changes.as_changes(settings),
        clean=clean,
        rehearse=rehearse,
        own_data=own_data,
        own_methods=own_methods,
    )
    image_sets = [name for _, name in request.pairs() if request.is_images(name)]
    if (frozen or small) and not image_sets:
        raise ValueError("With frozen or small, a data set must be an image set, such as voc2007.")
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_writable(folder / "results.csv")
        _check_only_ours(folder / "rehearsal" if rehearse else folder, request)
    plan = request.plan(folder / "checkpoints" if folder else None)

    named = [device] if isinstance(device, str | torch.device) else device or ()
    devices = [str(name) for name in named]
    if callback and (jobs > 1 or scheduler or len(devices) > 1):
        raise ValueError(
            "A callback runs in this process. Give one device, and no jobs or scheduler."
        )
    machines = runner.Machines(1 if callback else jobs, scheduler, devices)
    if scheduler is None:  # a cluster's GPUs are not here
        gpus.check_usable(devices)
        if image_sets and tier == "full" and not rehearse and set(devices) <= {"auto"}:
            gpus.check_there_is_a_gpu([name for name in image_sets if name not in own_data])

    notes: dict[str, Any] = {"quick": quick}
    if request.settings:
        notes["changed"] = changes.in_words(request.settings)
    if rehearse:
        folder = folder / "rehearsal" if folder else None
        finished, notes["failures"], notes["rehearsal"] = dry_run.rehearse(plan, machines)
    else:
        plan = _with_models_and_callback(plan, folder, callback)
        finished, notes["failures"] = _run(plan, folder, machines)
        if lost := sum("lost_epoch" in run for done in finished.values() for run in done):
            notes["lost_epochs"] = lost
        if folder:
            _name_the_models(plan, finished)
            _write_history(finished, folder / "history.csv")

    results = pd.DataFrame(
        row | _origin(request, plan[cell][0])
        for cell, done in finished.items()
        for row in _rows(plan[cell][0], cell, done)
    )
    benchmarks = () if rehearse else (IMAGE_BENCHMARKS.keys() & image_sets) - own_data.keys()
    if len(results) and (parts := [name for name in benchmarks if protocols.is_a_part(name)]):
        results["partial_data"] = results["dataset"].isin(parts)
    results.attrs = notes
    if folder and len(results):
        used = sorted({run.get("device", "cpu") for done in finished.values() for run in done})
        command = _command(request, datasets, methods)
        records.write(results, folder / "results.csv", command, **notes, devices=used)
        tables.export(results, folder)
    if failures := notes["failures"]:
        total = len(failures) + len({run["key"] for done in finished.values() for run in done})
        warn(f"{len(failures)} of {total} runs failed. The first: {failures[0]}")
    return results


def _check_only_ours(folder: Path, request: Request) -> None:
    """Refuse a folder in which someone's file has the name of one that will be written."""
    stems = [f"table-{number}" for number, _ in request.pairs()]
    has_images = any(request.is_images(name) for _, name in request.pairs())
    signs = {
        "results.csv": r"paper,table,dataset,method,split,",
        "results.json": r'\{\s*"format_version": \d+,\s*"command"',
        **({"history.csv": r"dataset,method,split,epoch,"} if has_images else {}),
        "runs.jsonl": r'\{"format_version"',
        **{f"{name}.csv": r"(metric,dataset,method|dataset,(method,)?epoch)," for name in stems},
        **{f"{name}.md": r"(NMCB|MIME), (Table|Figure) \w+: " for name in stems},
        **{f"{name}.tex": r"\\begin\{longtable\}.*\n\\caption\{(NMCB|MIME), " for name in stems},
    }
    for name, sign in signs.items():
        check_replaceable(folder / name, "a result of wlkit's", partial(_begins_with, sign))


def _begins_with(pattern: str, path: Path) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        return bool(re.match(pattern, file.read(1000)))


def _run(
    plan: Plan, folder: Path | None, machines: runner.Machines
) -> tuple[dict[Cell, list[runner.Record]], list[str]]:
    """Each cell's finished runs, and a line for each run that failed."""
    # With several devices the workers have them, and this process must touch none.
    has_workers = len(machines.devices) > 1 and any("cuda" in name for name in machines.devices)
    if has_workers and any(jobs[0].tier == "frozen" for jobs in plan.values()):
        gpus.run_in_subprocess(_fill_the_cache, plan)
    keyed = with_data(plan)
    if folder:
        make_folder(folder)
    wanted = {key: job for cell in keyed.values() for key, job in cell.items()}
    store = folder / "runs.jsonl" if folder else None
    stored = runner.read_store(store)
    long = [job for key, job in wanted.items() if job.is_long and key not in stored]
    if long and machines.scheduler is None:
        first = machines.devices[0] if machines.devices else "auto"
        timed = [job.on_device(first) for job in long]
        print(
            gpus.run_in_subprocess(costs.estimate, timed) if has_workers else costs.estimate(timed),
            flush=True,
        )
    done, failures = runner.complete(wanted, store, machines)
    return {cell: [done[k] for k in keys if k in done] for cell, keys in keyed.items()}, failures


def _fill_the_cache(plan: Plan) -> None:
    with_data(plan)


def _with_models_and_callback(
    plan: Plan, folder: Path | None, callback: Callable[[str, Any], None] | None
) -> Plan:
    changed = {}
    for cell, jobs in plan.items():
        _, dataset, name, split = cell
        first = jobs[0]
        is_alone = not (first.own_method and first.own_method.before)  # no file holds a pipeline
        models = None
        if folder and first.tier and split == 0 and is_alone and isinstance(first.blank(), Learner):
            models = folder / "models"
            kept_models.check_is_ours(kept_models.path_of(models, dataset, name))
        on_epoch = partial(callback, name) if callback else None
        changed[cell] = [replace(job, models=models, callback=on_epoch) for job in jobs]
    return changed


def _name_the_models(plan: Plan, finished: Mapping[Cell, list[runner.Record]]) -> None:
    chosen: dict[Path, runner.Record] = {}
    for cell, jobs in plan.items():
        if jobs[0].models:
            path = kept_models.path_of(jobs[0].models, *cell[1:3])
            chosen[path] = _best(finished[cell], "weak") if finished[cell] else {}
    keys = {path: record.get("key") for path, record in chosen.items()}
    if keys:
        for path in kept_models.give_names(next(iter(keys)).parent, keys):
            reason = chosen[path].get("unsaved", "Its run is stored, but its model is not here.")
            print(f"There is no {path.name}. {reason} To train it again, give another folder.")


def _write_history(finished: Mapping[Cell, list[runner.Record]], path: Path) -> None:
    """Each epoch of the runs that the weak choice reports."""
    rows = []
    for (_, dataset, method, split), done in finished.items():
        record = _best(done, "weak") if done else {}
        for epoch, figures in enumerate(record.get("history", ()), start=1):
            about = {"dataset": dataset, "method": method, "split": split, "epoch": epoch}
            rows.append(about | {"kept": epoch == record["weak"]["epoch"]} | figures)
    if rows:
        with replacing(path) as scratch:
            table = pd.DataFrame(rows).drop_duplicates()
            table.to_csv(scratch, index=False, float_format="%.6g", lineterminator="\n")


def _best(finished: list[runner.Record], choice: str) -> runner.Record:
    return max(finished, key=lambda record: record[choice]["criterion"])


def _rows(job: Job, cell: Cell, finished: list[runner.Record]) -> Iterator[dict[str, Any]]:
    """Each way of choosing the epoch also chooses among the settings, by its own criterion."""
    paper, (number, dataset, method, split) = job.paper, cell
    about = {"paper": paper, "table": number, "dataset": dataset, "method": method, "split": split}
    if finished and finished[0].get("tier"):
        about["tier"] = finished[0]["tier"]
    if finished and "mislabelled" in protocols.TABLES[paper][number].metrics:
        for epoch, share in enumerate(finished[0]["mislabelled"], start=1):
            yield about | {"choice": "every epoch", "epoch": epoch, "mislabelled": share}
        return
    for choice in (choice for choice in CHOICES if finished and choice in finished[0]):
        best = _best(finished, choice)
        figures = {name: value for name, value in best[choice].items() if name != "criterion"}
        if "history" in best:
            that_epoch = best["history"][figures["epoch"] - 1]
            figures |= {name: that_epoch[name] for name in PROMOTIONS if name in that_epoch}
        clean = choice == "clean" or job.method == "supervised"
        settings = " ".join(f"{name}={value}" for name, value in best["settings"].items())
        yield about | {"choice": choice, "clean_labels": clean, "settings": settings, **figures}


def _origin(request: Request, job: Job) -> dict[str, Any]:
    """More columns, so that a row of the user's is never taken for the paper's by its name."""
    if not (request.own_data or request.own_methods):
        return {}
    key = job.own_method.key if job.own_method else job.method
    return {"key": key or "", "own_method": bool(job.own_method), "own_data": bool(job.own_data)}


def _command(request: Request, datasets: Any, methods: Any) -> str:
    files, paths = user_inputs.as_typed(datasets), user_inputs.as_typed(methods)
    if files is None or paths is None:
        return f"experiments.reproduce, in Python, with the options of: {request.command()}"
    return replace(request, datasets=files or request.datasets, methods=paths).command()


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names or ())))
