"""One run of a protocol: one method, with one set of settings, on one split."""

import hashlib
import json
import math
import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from wlkit import __version__, metrics, theory
from wlkit.datasets import Dataset
from wlkit.experiments import protocols, records
from wlkit.experiments.trials import labels_for, seeded, simulate_quietly
from wlkit.methods import EPR, METHODS, MIME
from wlkit.training import Estimator, Learner

CHOICES = ("last", "weak", "clean")
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Job:
    paper: str
    dataset: str
    split: int
    method: str
    settings: dict[str, Any]
    quick: bool = False

    def model(self) -> Estimator:
        model = seeded(METHODS[self.method](**self.settings), self.split)
        if self.quick and isinstance(model, Learner):
            model.set_params(epochs=max(5, model.epochs // 5))
        return model

    @property
    def key(self) -> str:
        """Equal for two jobs exactly when everything that shapes the result is."""
        what = [__version__, self.paper, self.dataset, self.split, self.quick, self.method]
        text = json.dumps([*what, self.model().get_params()], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.method} {self.settings} on {self.dataset}, split {self.split}"


def run(job: Job) -> dict[str, Any]:
    """The job's record. If it fails, the record has an `error` and the other jobs go on."""
    about = {"format_version": FORMAT_VERSION, "key": job.key, **vars(job)}
    start = time.perf_counter()
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the caller saw them
            outcome = _train(job)
    except Exception as error:
        return about | {"error": f"{type(error).__name__}: {error}"}
    return (
        about
        | outcome
        | {"seconds": round(time.perf_counter() - start, 1), **records.environment()}
    )


def _train(job: Job) -> dict[str, Any]:
    data = protocols.prepared(job.paper, job.dataset, job.quick)
    train, clean, test = protocols.split(job.paper, data, job.split)
    model = job.model()
    known = labels_for(
        model, train.Y, simulate_quietly(train.Y, protocols.KINDS[job.paper], job.split)
    )
    if isinstance(model, EPR):
        model.set_params(cardinality=train.cardinality)
    epochs = (
        model.fit_epochs(train.X, known)
        if isinstance(model, Learner)
        else [model.fit(train.X, known)]
    )

    # For each way of choosing: its criterion, the epoch, and the test scores at that epoch.
    chosen: dict[str, tuple[float, int, np.ndarray]] = {}
    mislabelled = []
    for epoch, _ in enumerate(epochs, start=1):
        scores = model.decision_function(test.X)
        weak = model._history[-1].get("weak_score", 0.0) if model._history else 0.0
        on_clean = scores if clean is test else model.decision_function(clean.X)
        for choice, criterion in (
            ("weak", weak),
            ("clean", metrics.average_precision(clean.Y, on_clean)),
        ):
            if criterion >= chosen.get(choice, (-math.inf,))[0]:
                chosen[choice] = (criterion, epoch, scores)
        chosen["last"] = (weak, epoch, scores)
        if isinstance(model, MIME):
            mislabelled.append(round(theory.observed_error_rate(train.Y, model.pseudo_labels_), 5))
    outcome: dict[str, Any] = {choice: _tested(model, test, *chosen[choice]) for choice in CHOICES}
    return outcome | ({"mislabelled": mislabelled} if mislabelled else {})


def _tested(
    model: Estimator, test: Dataset, criterion: float, epoch: int, scores: np.ndarray
) -> dict[str, float]:
    report = metrics.report(test.Y, scores, model.decide(scores)).round(5)
    return {"criterion": round(criterion, 6), "epoch": epoch, **report.to_dict()}
