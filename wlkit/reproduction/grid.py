"""Running many jobs in parallel, and keeping each result as it arrives."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from wlkit._files import replacing
from wlkit.reproduction import tiers
from wlkit.reproduction.estimates import estimate
from wlkit.reproduction.job import FORMAT_VERSION, Job, discard_checkpoints, run

Record = dict[str, Any]


def complete(
    wanted: Mapping[str, Job], store: Path | None, workers: int, scheduler: str | None
) -> tuple[dict[str, Record], list[str]]:
    """The record of every job that succeeded, now or earlier, and a line for each that failed."""
    done = {key: record for key, record in read_store(store).items() if key in wanted}
    todo = [job for key, job in wanted.items() if key not in done]
    errors: dict[str, str] = {}
    stopped = "not run"
    if fine_tuned := [job for job in todo if job.tier in tiers.FINE_TUNED]:
        workers = 1  # one such run fills the machine
        if scheduler is None:
            print(estimate(fine_tuned), flush=True)
    if todo and store and store.exists() and not (text := store.read_bytes()).endswith(b"\n"):
        with replacing(store) as scratch:  # end the line that a kill cut short
            scratch.write_bytes(text + b"\n")
    if todo:
        with (
            _backend(workers, scheduler),
            tqdm(total=len(wanted), initial=len(done), unit="run") as bar,
        ):
            try:
                for record in Parallel(return_as="generator_unordered", batch_size=1)(
                    map(delayed(run), todo)
                ):
                    if "error" in record:
                        errors[record["key"]] = record["error"]
                    else:
                        _append(store, record)
                        done[record["key"]] = record
                        discard_checkpoints(wanted[record["key"]])
                    bar.update()
            except BrokenExecutor:
                stopped = "not run, because a worker was killed. If memory ran out, use fewer jobs."
    return done, [
        f"{job}: {errors.get(key, stopped)}" for key, job in wanted.items() if key not in done
    ]


def read_store(store: Path | None) -> dict[str, Record]:
    """The records in a file of one JSON object a line. A line cut short by a kill is skipped."""
    records = {}
    for line in store.read_bytes().splitlines() if store and store.exists() else ():
        try:
            record = json.loads(line)
            key, version = record["key"], record["format_version"]
        except (ValueError, KeyError, TypeError):
            continue
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{store} was written by a newer wlkit. Upgrade, or use another folder."
            )
        records[key] = record
    return records


def _append(store: Path | None, record: Record) -> None:
    if store is None:
        return
    with store.open("a", encoding="utf-8", newline="\n") as file:
        print(json.dumps(record, separators=(",", ":")), file=file)


@contextmanager
def _backend(workers: int, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with parallel_config(n_jobs=workers):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("A scheduler needs Dask. Install wlkit's extra `cluster`.") from None
    try:
        client = Client(scheduler, timeout=15)
    except OSError:
        raise OSError(f"No Dask scheduler answers at {scheduler}. Check its address.") from None
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield
