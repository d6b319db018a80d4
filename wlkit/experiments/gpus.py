"""Which device each job gets: one run on each, whichever process or cluster it runs in."""

import hashlib
import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from joblib.externals.loky import ProcessPoolExecutor

from wlkit._util import gpu_check
from wlkit._util.checks import warn
from wlkit._util.devices import check_device
from wlkit.datasets.image_benchmarks import needs_download

_used_here: list[str] = []  # a process stays with its GPU, since each that it touches costs memory


@dataclass(frozen=True)
class GPUs:
    """The devices of one command. With no `names`, every CUDA GPU that a worker sees.

    A job takes a lock on its own machine, so the same rule serves local processes and Dask's
    workers, and a worker that dies gives its GPU back.
    """

    names: tuple[str, ...] = ()
    command: str = field(default_factory=lambda: uuid.uuid4().hex)

    @contextmanager
    def claim(self) -> Iterator[str]:
        """Wait for a free device, and give its name."""
        names = self.names or tuple(f"cuda:{n}" for n in range(torch.cuda.device_count()))
        if not names:
            yield "auto"
            return
        name, lock = self._first_free(names)
        _used_here.append(name)
        try:
            yield name
        finally:
            lock.release()

    def _first_free(self, names: tuple[str, ...]) -> tuple[str, FileLock]:
        places = sorted(enumerate(names), key=lambda place: place[1] not in _used_here)
        while True:
            for number, name in places:
                lock = self._lock(number)
                with suppress(Timeout):
                    lock.acquire(blocking=False)
                    return name, lock
            time.sleep(0.5)

    def _lock(self, number: int) -> FileLock:
        # Workers that were each given a GPU of their own all call it cuda:0.
        place = f"{self.command} {number} {os.environ.get('CUDA_VISIBLE_DEVICES')}"
        digest = hashlib.sha256(place.encode()).hexdigest()[:24]
        return FileLock(Path(tempfile.gettempdir()) / f"wlkit-{digest}.lock")


def run_in_subprocess(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it in a process that then ends.

    A process holds each GPU that it has used for as long as it lives. On a cluster whose GPUs take
    one process each, that would shut out the workers.
    """
    with ProcessPoolExecutor(1) as child:
        return child.submit(function, *arguments).result()


def check_usable(names: list[str]) -> None:
    on_cuda = [name for name in names if name.startswith("cuda")]
    for name in names:
        if name != "auto" and name not in on_cuda:
            check_device(name)
    if on_cuda:
        run_in_subprocess(_check_cuda, on_cuda)


def _check_cuda(names: list[str]) -> None:
    for name in names:
        check_device(name)
        if problem := gpu_check.gpu_problem(name):
            raise ValueError(f"{problem.cause}. {problem.remedy}")


def check_there_is_a_gpu(datasets: list[str]) -> None:
    """For the full tier. With no GPU it does not start a download; with the data, it warns."""
    problem = gpu_check.why_no_gpu()
    if problem is None:
        if (count := torch.cuda.device_count()) > 1:
            every = " ".join(f"cuda:{n}" for n in range(count))
            print(f"Using one of {count} GPUs. For a run on each, add --device {every}")
        return
    message = (
        f"The full tier takes days or weeks without a GPU, and {problem.cause}. {problem.remedy} "
        "--frozen, --small and --rehearse need no GPU"
    )
    if any(map(needs_download, datasets)):
        raise ValueError(f"{message}; --device cpu goes on regardless. Nothing was downloaded.")
    warn(f"{message}. Going on with the CPU.")
