"""The one runner. It does a list of runs on this machine's cores, its GPUs or a Dask cluster."""

import json
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from pathlib import Path
from pickle import PicklingError
from typing import Any

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from wlkit._util.checks import warn
from wlkit._util.files import naming, replacing
from wlkit.datasets import Dataset
from wlkit.experiments.gpus import GPUs
from wlkit.training.loop import progress_bar

FORMAT_VERSION = 1
BYTES_OF_A_PROCESS = 7e8  # Python with PyTorch, before any data
KILLED = "not run, because a worker was killed. If memory ran out, use fewer jobs."

Record = dict[str, Any]  # what a run found, or its "error"


class Run(ABC):
    """One method, with its settings, on one split of one data set."""

    @abstractmethod
    def perform(self, data: Dataset | None = None, device: str | None = None) -> Record:
        """`data` is what `shared_data` gave, and `device` is one that this run has to itself."""

    @property
    def is_long(self) -> bool:
        """Whether it fine-tunes a backbone, and so cannot share a device."""
        return False

    def shared_data(self) -> Dataset | None:
        """Large features, of which this computer's processes should share one copy."""
        return None

    def tidy_up(self) -> None:
        """Called once its record has been stored."""
        return None


@dataclass(frozen=True)
class Machines:
    """Where the runs are done."""

    processes: int = -1
    scheduler: str | None = None
    devices: Sequence[str] = ()

    def needs_a_gpu(self, run: Run) -> bool:
        if self.devices:
            return run.is_long or set(self.devices) != {"cpu"}
        return run.is_long and self.scheduler is not None

    def processes_for(self, runs: list[Run]) -> int:
        if any(run.is_long for run in runs) or set(self.devices) - {"cpu"}:
            count = max(1, len(self.devices))
            if self.processes > count:
                warn("Each device takes one run at a time. For more, name more in --device.")
            return count
        sizes = [data.X.nbytes for run in runs if (data := run.shared_data())]
        if self.processes == -1 and sizes:
            each = BYTES_OF_A_PROCESS + 2 * max(sizes)  # a run copies them as it splits them
            return max(1, min(effective_n_jobs(-1), int(psutil.virtual_memory().available / each)))
        return self.processes


def complete(
    wanted: Mapping[str, Run], store: Path | None, machines: Machines
) -> tuple[dict[str, Record], list[str]]:
    """The record of every run that succeeded, now or earlier, and a line for each that failed.

    `wanted` has the runs by key. Each record is added to the file `store` as it arrives.
    """
    done = {key: record for key, record in read_store(store).items() if key in wanted}
    todo = {key: run for key, run in wanted.items() if key not in done}
    if done:
        print(f"{len(done)} of {len(wanted)} runs are read from {store}.", flush=True)
    errors = dict.fromkeys(todo, KILLED)
    if todo and store and store.exists() and not (text := store.read_bytes()).endswith(b"\n"):
        with replacing(store) as scratch:  # end the line that a kill cut short
            scratch.write_bytes(text + b"\n")
    with progress_bar(total=len(wanted), initial=len(done), unit="run", delay=2) as bar:
        if todo:
            for record in _records(todo, machines):
                key = record["key"]
                if "error" in record:
                    errors[key] = record["error"]
                else:
                    _append(store, record)
                    done[key] = record
                    wanted[key].tidy_up()
                bar.update()
    return done, [f"{run}: {errors[key]}" for key, run in todo.items() if key not in done]


def _records(todo: Mapping[str, Run], machines: Machines) -> Iterator[Record]:
    gpus = GPUs(tuple(machines.devices))
    parent = None if machines.scheduler else os.getpid()

    def task(key: str, run: Run) -> Any:
        data = None if machines.scheduler else run.shared_data()
        return delayed(_work)(key, run, data, gpus if machines.needs_a_gpu(run) else None, parent)

    with _backend(machines, list(todo.values())), suppress(BrokenExecutor):
        parallel = Parallel(return_as="generator_unordered", batch_size=1)
        try:
            yield from parallel(starmap(task, todo.items()))
        except PicklingError as error:
            raise ValueError(
                "Your method could not be sent to a worker. Use jobs=1, or let its code name no "
                "open file or lock."
            ) from error


def _work(
    key: str, run: Run, data: Dataset | None, gpus: GPUs | None, parent: int | None
) -> Record:
    if parent not in (None, os.getpid()):
        _exit_with(parent)
    with gpus.claim() if gpus else nullcontext() as device:
        return {"format_version": FORMAT_VERSION, "key": key} | run.perform(data, device)


@cache
def _exit_with(parent: int) -> None:
    """End this worker if its parent is killed. It would otherwise stay, and hold its memory."""

    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def read_store(store: Path | None) -> dict[str, Record]:
    """The records in a file of one JSON object a line. A line cut short by a kill is skipped."""
    records = {}
    if store and store.exists():
        for line in store.read_bytes().splitlines():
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
    with naming(store), store.open("a", encoding="utf-8", newline="\n") as file:
        print(json.dumps(record, separators=(",", ":")), file=file)


@contextmanager
def _backend(machines: Machines, todo: list[Run]) -> Iterator[None]:
    scheduler = machines.scheduler
    if scheduler is None:
        with parallel_config(n_jobs=machines.processes_for(todo)):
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
