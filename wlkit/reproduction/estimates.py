"""What a list of fine-tuning runs will cost, said before they start."""

import time
from typing import Any

import numpy as np
from sklearn.base import clone

from wlkit.reproduction import records
from wlkit.reproduction.job import Job, arrange
from wlkit.training import Learner
from wlkit.vision.devices import choose_device

STEPS = 3


def estimate(jobs: list[Job]) -> str:
    """Time a few steps of the first run, and suppose that the others keep its pace."""
    pace, seconds = None, []
    for job in jobs:
        model, known, train, clean, test = arrange(job)
        if isinstance(model, Learner):
            if pace is None:
                first, pace = job, seconds_per_row(model, train.X, known.to_numpy())
            to_train, to_score = pace
            scored = len(test) if clean is test else len(test) + len(clean)
            seconds.append(model.epochs * (to_train * len(train) + to_score * scored))
    if pace is None:
        return "Nothing is left to fine-tune."
    device = records.device_name(choose_device("auto"))
    return (
        f"From a few timed steps on {device}: {first.method} on {first.dataset} will take about "
        f"{in_words(seconds[0])} from its start. At that pace the {len(seconds)} left to run need "
        f"{in_words(sum(seconds))}. --methods, --trials, --small and --frozen make it shorter."
    )


def seconds_per_row(model: Learner, X: Any, weak: np.ndarray) -> tuple[float, float]:
    """What it costs to train on a photo once, and to score it. `model` is left untouched."""
    size = min(model.batch_size, model.micro_batch or model.batch_size)
    rows = np.resize(np.flatnonzero(weak.any(axis=1)), STEPS * size)
    short = {"epochs": max(2, model.epochs), "batch_size": size, "validation_fraction": 0}
    trial = clone(model).set_params(checkpoint=None, progress=False, **short)
    epochs = trial.fit_epochs(X[rows], weak[rows])
    next(epochs)  # the first steps are slower
    warm = time.perf_counter()
    next(epochs)
    trained = time.perf_counter()
    trial.decision_function(X[rows])
    return (trained - warm) / len(rows), (time.perf_counter() - trained) / len(rows)


def in_words(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
