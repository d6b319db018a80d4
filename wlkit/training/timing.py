"""How long a fit will take, judged from a few timed steps."""

import time
from typing import Any

import numpy as np
from sklearn.base import clone

from wlkit.training.learner import Learner
from wlkit.training.loop import train_epoch
from wlkit.training.randomness import seeded_torch

STEPS = 3


def seconds_per_row(model: Learner, X: Any, weak: np.ndarray) -> tuple[float, float]:
    """What it costs to train on a row once, and to score it. `model` is left untouched."""
    size = min(model.batch_size, model.micro_batch or model.batch_size)
    rows = np.resize(np.flatnonzero(weak.any(axis=1)), (1 + STEPS) * size)
    trial = clone(model).set_params(checkpoint=None, validation_fraction=0, progress=False)
    trial.fit_epochs(X[rows], weak[rows])
    run, (warm_up, *timed) = trial._run, np.arange(len(rows)).reshape(-1, size)

    times = []
    with seeded_torch(0, 0, trial._device):
        trial._set_training(True)
        for groups in ([warm_up], timed):
            train_epoch(run._loss, run.optimizer, run.batches(groups, 1), scaler=run.scaler)
            times.append(time.perf_counter())
    trial._set_training(False)
    trial._scores(run.X, np.concatenate(timed))
    del trial._run  # which frees the device's memory at once
    return (times[1] - times[0]) / (STEPS * size), (time.perf_counter() - times[1]) / (STEPS * size)
