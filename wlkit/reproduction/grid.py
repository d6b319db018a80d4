"""Running many jobs in parallel, and keeping each result as it arrives."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from tqdm import tqdm

from wlkit._checks import warn
from wlkit._files import naming, replacing
from wlkit.datasets import Dataset
from wlkit.reproduction import long_runs
from wlkit.reproduction.cards import Cards
from wlkit.reproduction.estimates import estimate
from wlkit.reproduction.job import FORMAT_VERSION, Job, run

Record = dict[str, Any]
BYTES_OF_A_PROCESS = 7e8  # Python with PyTorch, before any data


@dataclass(frozen=True)
class Machines:
    """Where the jobs run."""

    processes: int = -1
    scheduler: str | None = None
    devices: Sequence[str] = ()

    def cards_for(self, job: Job, cards: Cards) -> Cards | None:
        """The cards among which `job` must claim one, if it cannot share its device."""
        if self.devices:
            return cards if job.is_long or set(self.devices) != {"cpu"} else None
        return cards if job.is_long and self.scheduler else None

    def processes_for(self, todo: list[Job]) -> int:
        if any(job.is_long for job in todo) or set(self.devices) - {"cpu"}:
            count = max(1, len(self.devices))
            if self.processes > count:
                warn("Each device takes one run at a time. For more, name more in --device.")
            return count
        frozen = {job.dataset: job for job in todo if job.tier == "frozen"}
        if self.processes == -1 and frozen:
            features = max(job.data().X.nbytes for job in frozen.values())
            each = BYTES_OF_A_PROCESS + 2 * features  # a run copies them as it splits them
            return max(1, min(effective_n_jobs(-1), int(psutil.virtual_memory().available / each)))
        return self.processes


def complete(
    wanted: Mapping[str, Job], store: Path | None, machines: Machines
) -> tuple[dict[str, Record], list[str]]:
    """The record of every job that succeeded, now or earlier, and a line for each that failed."""
    done = {key: record for key, record in read_store(store).items() if key in wanted}
    todo = [job for key, job in wanted.items() if key not in done]
    errors: dict[str, str] = {}
    stopped = "not run"
    if machines.scheduler is None and (long := [job for job in todo if job.is_long]):
        first = machines.devices[0] if machines.devices else "auto"
        print(estimate([on_device(job, first) for job in long]), flush=True)
    if todo and store and store.exists() and not (text := store.read_bytes()).endswith(b"\n"):
        with replacing(store) as scratch:  # end the line that a kill cut short
            scratch.write_bytes(text + b"\n")
    if todo:
        with (
            _backend(machines, todo),
            tqdm(total=len(wanted), initial=len(done), unit="run") as bar,
        ):
            try:
                for record in _records(todo, machines):
                    if "error" in record:
                        errors[record["key"]] = record["error"]
                    else:
                        _append(store, record)
                        done[record["key"]] = record
                        if folder := wanted[record["key"]].checkpoints:
                            long_runs.discard(folder, record["key"])
                    bar.update()
            except BrokenExecutor:
                stopped = "not run, because a worker was killed. If memory ran out, use fewer jobs."
    return done, [
        f"{job}: {errors.get(key, stopped)}" for key, job in wanted.items() if key not in done
    ]


def on_device(job: Job, device: str) -> Job:
    return replace(job, resources=job.resources | {"device": device})


def _records(todo: list[Job], machines: Machines) -> Iterator[Record]:
    cards = Cards(tuple(machines.devices))

    def task(job: Job) -> Any:
        # joblib shares one copy of the frozen features among this computer's processes.
        is_shared = job.tier == "frozen" and machines.scheduler is None
        return delayed(_work)(
            job, job.data() if is_shared else None, machines.cards_for(job, cards)
        )

    return Parallel(return_as="generator_unordered", batch_size=1)(map(task, todo))


def _work(job: Job, data: Dataset | None, cards: Cards | None) -> Record:
    if cards is None:
        return run(job, data)
    with cards.claim() as device:
        return run(on_device(job, device), data)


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
    with naming(store), store.open("a", encoding="utf-8", newline="\n") as file:
        print(json.dumps(record, separators=(",", ":")), file=file)


@contextmanager
def _backend(machines: Machines, todo: list[Job]) -> Iterator[None]:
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
