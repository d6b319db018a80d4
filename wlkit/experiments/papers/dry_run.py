"""A whole run on a few synthetic images: does it work here, how much memory, and for how long?

Each method has a process of its own, so that its peak memory is its own, and so that a kill for
lack of memory can be reported.
"""

import gc
import io
import math
import os
import tempfile
import warnings
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import torch
from joblib.externals.loky import ProcessPoolExecutor
from PIL import Image

from wlkit._util.devices import working_on
from wlkit._util.files import cache_folder, make_folder
from wlkit._util.memory import peak_bytes
from wlkit.datasets import Dataset
from wlkit.encoders.images import ImageSet
from wlkit.encoders.pixels import bytes_kept
from wlkit.experiments import runner
from wlkit.experiments.papers import costs
from wlkit.experiments.papers.job import Job, arrange
from wlkit.experiments.papers.long_runs import LongRun
from wlkit.experiments.papers.planning import Cell, Plan
from wlkit.experiments.runner import Record
from wlkit.training.loop import LESS_MEMORY, memory_advice

USUAL_SET = {"mime": "voc2012", "nmcb": "voc2007"}
LABELS = {"voc2007": 20, "voc2012": 20, "coco2014": 80, "nuswide": 81, "cub": 312}
TEST_IMAGES = 4
TRAINED_SHARE = 0.8 * 0.9  # of the training images, after both kinds of validation


def rehearse(
    plan: Plan, machines: runner.Machines
) -> tuple[dict[Cell, list[Record]], list[str], list[dict[str, Any]]]:
    """One dry run for each row of the tables. Give its record, any failures, and what it costs."""
    rows = _rows_of(plan, machines)
    device = machines.devices[0] if machines.devices else "auto"
    finished: dict[Cell, list[Record]] = {}
    failures: list[str] = []
    reports: list[dict[str, Any]] = []
    for cell, jobs in rows.items():
        _, dataset, name, _ = cell
        print(f"A dry run of {name}, on synthetic images in place of {dataset}.", flush=True)
        record = _run_in_own_process(jobs[0].on_device(device))
        if "error" in record:
            failures.append(f"{name} on {dataset}: {record['error']}")
            continue
        finished[cell] = [record | {"tier": "rehearsal", "key": jobs[0].key}]
        if "pace" in record:
            reports.append({"dataset": dataset, "method": name} | _cost(record, jobs))
            print(_in_words(reports[-1]), flush=True)
    if reports:
        print("Without --rehearse, and after any download:")
        print(costs.describe_costs(reports))
    return finished, failures, reports


def _rows_of(plan: Plan, machines: runner.Machines) -> Plan:
    """For each data set and method, its first cell and all its jobs."""
    if machines.scheduler:
        raise ValueError(
            "A dry run measures this computer. Run it on a worker, without a scheduler."
        )
    first: dict[tuple[str, str], Cell] = {}
    by_row: dict[Cell, dict[str, Job]] = {}
    for cell, jobs in plan.items():
        if jobs[0].tier in ("", "frozen"):
            raise ValueError(
                "A dry run is for fine-tuning on an image set, such as coco2014. For a table or "
                "frozen features, use --quick."
            )
        if jobs[0].own_data:
            raise ValueError("A dry run makes images like a benchmark's. For yours, use --quick.")
        row = by_row.setdefault(first.setdefault(cell[1:3], cell), {})
        row |= {job.key: job for job in jobs}
    return {cell: list(jobs.values()) for cell, jobs in by_row.items()}


def _run_in_own_process(job: Job) -> Record:
    make_folder(cache_folder())
    with (
        tempfile.TemporaryDirectory(prefix="rehearsal-", dir=cache_folder()) as folder,
        ProcessPoolExecutor(1) as process,
    ):
        try:
            return process.submit(_perform, job, Path(folder)).result()
        except BrokenExecutor:
            return {"error": f"Its process was killed, probably for lack of memory. {LESS_MEMORY}"}
        except KeyboardInterrupt:
            process.shutdown(kill_workers=True)
            raise
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"}


def _perform(job: Job, folder: Path) -> Record:
    """Read, train an epoch, write a checkpoint, stop, resume, finish, and score."""
    os.environ["WLKIT_CACHE"] = str(folder)  # so that no synthetic image's features are kept
    warnings.simplefilter("ignore", UserWarning)
    if not job.is_long:
        return job.perform(_synthetic_benchmark(job.dataset, folder, 10, TEST_IMAGES))

    model: Any = job.model().set_params(**job.resources)
    in_memory = min(model.batch_size, model.micro_batch or model.batch_size)
    data = _synthetic_benchmark(
        job.dataset, folder, math.ceil(in_memory / TRAINED_SHARE) + 2, TEST_IMAGES
    )
    device, short = job.device(), _shortened(job, folder)
    with memory_advice(LESS_MEMORY), working_on(device):
        checkpoint_bytes = _first_epoch(short, data, folder)
        gc.collect()
        record = short.perform(data)
        gc.collect()
        if "error" in record:
            return record
        pace = costs.pace_of(arrange(job, data))
    on_gpu = torch.cuda.max_memory_reserved(device) if device.type == "cuda" else None
    return record | {
        **{"pace": pace, "checkpoint_bytes": checkpoint_bytes},
        **{"host_bytes": peak_bytes(), "card_bytes": on_gpu},
    }


def synthetic_jpeg(seed: int) -> bytes:
    """Blurred noise at COCO's usual size, which takes about as long to decode as an image."""
    noise = np.random.default_rng(seed).integers(256, size=(107, 160, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).resize((640, 427)).save(file, "JPEG", quality=90)
    return file.getvalue()


def _synthetic_benchmark(name: str, folder: Path, n_train: int, n_test: int) -> Dataset:
    """JPEG files in `folder`, with as many labels as the benchmark has."""
    rng, n = np.random.default_rng(0), n_train + n_test
    Y = rng.random((n, LABELS[name])) < 0.1
    Y[np.arange(n), rng.integers(LABELS[name], size=n)] = True
    paths = [folder / f"{row}.jpg" for row in range(n)]
    for row, path in enumerate(paths):
        path.write_bytes(synthetic_jpeg(row))
    truth = pd.DataFrame(Y.astype(np.int8)).add_prefix("label ")
    return Dataset(ImageSet(paths), truth, name, in_test=np.arange(n) >= n_train)


def _shortened(job: Job, folder: Path) -> Job:
    """Two epochs that reach every stage of the method, with a checkpoint after each step."""
    settings = job.settings | {"epochs": 2}
    if job.method == "mime":
        settings["warmup_epochs"] = 1
    resources = job.resources | {"checkpoint_minutes": 0, "progress": False}
    return replace(job, settings=settings, resources=resources, checkpoints=folder)


def _first_epoch(job: Job, data: Dataset, folder: Path) -> int:
    """Stop after one epoch, as a lost connection would. Give the size of what is left on disk."""
    epochs = LongRun(arrange(job, data), folder, job.key).epochs()
    next(epochs)
    epochs.close()
    return sum(path.stat().st_size for path in folder.glob(f"{job.key}.*"))


def _cost(record: Record, jobs: list[Job]) -> dict[str, Any]:
    sizes, image_size = costs.official_sizes(jobs[0]), jobs[0].model().get_params()["image_size"]
    return costs.cost_of(jobs, record["pace"], sizes) | {
        "host_bytes": record["host_bytes"] + psutil.Process().memory_info().rss,  # both processes
        "card_bytes": record["card_bytes"],
        "decoded_bytes": bytes_kept(sizes.train, image_size),
        "checkpoint_bytes": record["checkpoint_bytes"],
    }


def _in_words(cost: dict[str, Any]) -> str:
    host = f"{cost['host_bytes'] / 1e9:.1f} GB of {psutil.virtual_memory().total / 1e9:.1f}"
    if cost["decoded_bytes"]:
        host += (
            f"; a real run adds {cost['decoded_bytes'] / 1e9:.1f} GB of images, if there is room"
        )
    gpu = f"{cost['card_bytes'] / 1e9:.1f} GB" if cost["card_bytes"] else "no CUDA GPU was used"
    lines = {
        "passed": f"reading, training, a checkpoint, a resume and scoring, on {cost['device']}",
        "peak memory, host": host,
        "peak memory, GPU": gpu,
        "checkpoints": f"{cost['checkpoint_bytes'] / 1e9:.1f} GB on disk",
        "speed": f"{cost['photos_trained_a_second']:g} images a second in training, and "
        f"{cost['photos_scored_a_second']:g} in scoring",
    }
    return "\n".join(f"  {subject:18} {text}" for subject, text in lines.items())
