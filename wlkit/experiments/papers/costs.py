"""What a list of fine-tuning runs will cost, said before they start."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.base import clone

from wlkit._util.devices import choose_device, working_on
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS
from wlkit.encoders.pixels import Pixels
from wlkit.experiments import records
from wlkit.experiments.papers import protocols
from wlkit.experiments.papers.job import Job, arrange
from wlkit.experiments.trial import Trial
from wlkit.methods.entropy import EMAPL
from wlkit.methods.mime import MIME
from wlkit.training import Learner
from wlkit.training.checkpoints import seconds_between_saves

WARM_UP_STEPS = 1  # the first is slower
DISK_BYTES_A_SECOND = 1e8  # supposed, not measured


class Pace(NamedTuple):
    to_train: float  # seconds for one image
    to_score: float
    weights: int  # bytes
    device: str


class Sizes(NamedTuple):
    train: int
    clean: int  # 0 if the test images serve
    test: int


def estimate(jobs: list[Job]) -> str:
    """Time a few steps of each kind of network, and add up what the runs will do with it."""
    rows = defaultdict(list)
    for job in jobs:
        rows[job.dataset, name_of(job)].append(job)
    timed: dict[tuple, tuple[Pace, Sizes]] = {}
    found = []
    for (dataset, name), alike in rows.items():
        job, kind = alike[0], kind_of_network(alike[0])
        if kind not in timed:
            trial = arrange(job, job.data())
            with working_on(job.device()):
                timed[kind] = pace_of(trial), sizes_of(trial)
        found.append({"dataset": dataset, "method": name} | cost_of(alike, *timed[kind]))
    heading = "From a few timed steps, the runs left to do, each from its start:"
    return f"{heading}\n{describe_costs(found)}"


def cost_of(jobs: list[Job], pace: Pace, sizes: Sizes) -> dict[str, Any]:
    """Of one method's runs on one data set."""
    seconds = [seconds_for(job, pace, sizes) for job in jobs]
    return {
        "device": pace.device,
        "photos_trained_a_second": round(1 / pace.to_train, 2),
        "photos_scored_a_second": round(1 / pace.to_score, 2),
        "seconds_for_a_run": round(sum(seconds) / len(jobs)),
        "runs": len(jobs),
        "seconds_in_all": round(sum(seconds)),
    }


def describe_costs(costs: list[dict[str, Any]]) -> str:
    lines = [
        f"  {c['method']} on {c['dataset']}: {c['runs']} × {in_words(c['seconds_for_a_run'])}"
        for c in costs
    ]
    total = in_words(sum(cost["seconds_in_all"] for cost in costs))
    advice = "--methods, --trials, --small and --frozen make it shorter."
    return "\n".join(
        [*lines, f"About {total} of one device ({costs[0]['device']}) in all. {advice}"]
    )


def name_of(job: Job) -> str:
    if job.own_method:
        return job.name
    is_lent = job.settings.get("attention") and job.method not in ("mime", "lagc")
    return f"{job.method}+attention" if is_lent else job.method


def kind_of_network(job: Job) -> tuple:
    """Equal for jobs whose steps cost about the same."""
    model: Any = job.model()
    passes = 2 if job.method == "nmcb" else len(model.views)  # NMCB also passes the mixed images
    return job.dataset, str(model.network), model.attention, passes


def sizes_of(trial: Trial) -> Sizes:
    clean = 0 if trial.clean is trial.test else len(trial.clean)
    return Sizes(len(trial.train), clean, len(trial.test))


def official_sizes(job: Job) -> Sizes:
    train, test = IMAGE_BENCHMARKS[job.dataset].sizes
    clean = round(protocols.clean_share(job.paper, job.dataset) * train)
    return Sizes(train - clean, clean, test)


def images_for(job: Job, sizes: Sizes) -> tuple[float, float]:
    """How many images a whole run trains on, and how many it scores, counting each pass."""
    model: Any = job.model()
    held = model.validation_fraction * sizes.train
    each_epoch = held
    if "clean" in job.choices:
        each_epoch += sizes.clean or sizes.test
    scored = model.epochs * each_epoch + len(job.choices) * sizes.test
    scored += _relabelling_passes(model) * sizes.train
    return model.epochs * (sizes.train - held), scored


def seconds_for(job: Job, pace: Pace, sizes: Sizes) -> float:
    """A whole run, with its checkpoints."""
    model: Any = job.model().set_params(**job.resources)
    trained, scored = images_for(job, sizes)
    seconds = trained * pace.to_train + scored * pace.to_score

    checkpoint = 3 * pace.weights  # with the optimiser's two moments
    saves = seconds / max(1, seconds_between_saves(model.checkpoint_minutes, checkpoint))
    written = saves * checkpoint + model.epochs * 2 * pace.weights  # and the two best epochs
    return seconds + written / DISK_BYTES_A_SECOND


def _relabelling_passes(model: Learner) -> float:
    if isinstance(model, MIME) and model.promotion_threshold is not None:
        return max(0, model.epochs - max(1, model.warmup_epochs) + 1)
    if isinstance(model, EMAPL):
        return (1 - model.warmup) * model.epochs
    return 0


def pace_of(trial: Trial) -> Pace:
    """Time a copy of the trial's model. A CPU gets fewer and smaller steps than a GPU."""
    model, weak = clone(trial.model), trial.known.to_numpy()
    device = choose_device(model.device)
    size, steps = model.batch_size, 6
    if device.type == "cpu":
        size, steps = min(size, model.micro_batch or size), 2
    rows = np.resize(np.flatnonzero(weak.any(axis=1)), (WARM_UP_STEPS + steps + 1) * size)
    model.set_params(batch_size=size, validation_fraction=0, checkpoint=None, progress=False)
    images, starts = trial.train.X[rows], []

    def note_the_time(*_: Any) -> None:
        torch.get_device_module(device).synchronize()
        starts.append(time.perf_counter())
        if len(starts) > WARM_UP_STEPS + steps:
            raise _Timed

    epochs = model.fit_epochs(images, weak[rows])
    model.begin_step = note_the_time
    with suppress(_Timed):
        next(epochs)
    pixels = Pixels(images[: steps * size], model.image_size, model.micro_batch or size)
    model.score_rows(pixels, np.arange(pixels.chunk_rows).clip(max=len(pixels) - 1))  # to warm up
    start = time.perf_counter()
    model.score_rows(pixels)
    to_score = (time.perf_counter() - start) / len(pixels)
    to_train = np.median(np.diff(starts[WARM_UP_STEPS:])) / size
    weights = sum(weight.nbytes for weight in model.parameters())
    return Pace(float(to_train), to_score, weights, records.device_name(device))


class _Timed(Exception):
    """Enough steps have been timed."""


def in_words(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
