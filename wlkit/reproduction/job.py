"""One run of a protocol: one method, with one set of settings, on one split."""

import hashlib
import json
import time
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wlkit import __version__, metrics, theory
from wlkit._files import replacing
from wlkit._trials import labels_for, seeded, simulate_quietly
from wlkit.datasets import Dataset
from wlkit.methods.expected_positives import EPR
from wlkit.methods.mime import MIME
from wlkit.models import METHODS
from wlkit.reproduction import protocols, records, tiers
from wlkit.training import Estimator, Learner
from wlkit.vision import fine_tuning

CHOICES = ("last", "weak", "clean")
FORMAT_VERSION = 1
NO_EFFECT_BY_DEFAULT = ("checkpoint", "checkpoint_minutes", "micro_batch", *fine_tuning.SETTINGS)


@dataclass(frozen=True)
class Job:
    paper: str
    dataset: str
    split: int
    method: str
    settings: dict[str, Any]
    quick: bool = False
    tier: str = ""  # for an image set; see `tiers`
    contents: str = ""  # a hash of an image set's labels, which tells a sample from the whole
    checkpoints: Path | None = None  # a folder for the state of an unfinished run

    def model(self) -> Estimator:
        model = seeded(METHODS[self.method](**self.settings), self.split)
        if self.quick and isinstance(model, Learner):
            model.set_params(epochs=min(model.epochs, max(5, model.epochs // 5)))
        return model

    @property
    def key(self) -> str:
        """Equal for two jobs exactly when everything that shapes the result is."""
        what = [__version__, self.paper, self.dataset, self.split, self.quick, self.method]
        what += [self.tier, self.contents] if self.tier else []
        shaping = {
            name: value
            for name, value in self.model().get_params().items()
            if name in self.settings or name not in NO_EFFECT_BY_DEFAULT
        }
        text = json.dumps([*what, shaping], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.method} {self.settings} on {self.dataset}, split {self.split}"


def run(job: Job) -> dict[str, Any]:
    """The job's record. If it fails, the record has an `error` and the other jobs go on."""
    about = {"format_version": FORMAT_VERSION, "key": job.key}
    about |= {name: value for name, value in vars(job).items() if name != "checkpoints"}
    start = time.perf_counter()
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the caller saw them
            outcome = _train(job)
    except Exception as error:
        return about | {"error": f"{type(error).__name__}: {error}"}
    seconds = round(time.perf_counter() - start, 1)
    return about | outcome | {"seconds": seconds} | records.environment()


def arrange(job: Job) -> tuple[Estimator, pd.DataFrame, Dataset, Dataset, Dataset]:
    """The model, the labels that it may see, and the training, clean and test rows."""
    data = protocols.prepared(job.paper, job.dataset, job.quick, job.tier)
    train, clean, test = protocols.split(job.paper, data, job.split)
    model = job.model()
    weak = simulate_quietly(train.Y, protocols.KINDS[job.paper], job.split)
    if isinstance(model, EPR):
        model.set_params(cardinality=train.cardinality)
    return model, labels_for(model, train.Y, weak), train, clean, test


def discard_checkpoints(job: Job) -> None:
    for path in job.checkpoints.glob(f"{job.key}.*") if job.checkpoints else ():
        path.unlink()


def _epochs_of(model: Estimator, X: Any, weak: Any) -> Iterable[int]:
    """Fit, and pause after each epoch. A method without epochs has one."""
    if isinstance(model, Learner):
        return (model.epoch_ for _ in model.fit_epochs(X, weak))
    model.fit(X, weak)
    return [1]


def _train(job: Job) -> dict[str, Any]:
    model, known, train, clean, test = arrange(job)
    # For each way of choosing: its criterion, the epoch, and the test metrics at that epoch.
    outcome: dict[str, Any] = {}
    notes = None
    if job.tier in tiers.FINE_TUNED and isinstance(model, Learner):
        model.set_params(progress=True)
        if job.checkpoints:
            model.set_params(checkpoint=job.checkpoints / f"{job.key}.safetensors")
            notes = job.checkpoints / f"{job.key}.json"
            outcome = json.loads(notes.read_bytes()) if notes.exists() else {}
    by_label = job.tier and job.paper == "mime"
    clean_metric = metrics.mean_average_precision if by_label else metrics.average_precision

    for epoch in _epochs_of(model, train.X, known):
        scores = model.decision_function(test.X)
        on_clean = scores if clean is test else model.decision_function(clean.X)
        weak_score = model.history_.get("weak_score", {}).get(epoch, 0.0)
        criteria = {
            "weak": round(float(weak_score), 6),
            "clean": round(clean_metric(clean.Y, on_clean), 6),
        }
        chosen = {
            choice: value
            for choice, value in criteria.items()
            if choice not in outcome or value >= outcome[choice]["criterion"]
        }
        if epoch == getattr(model, "epochs", 1):
            chosen["last"] = criteria["weak"]
        if chosen:
            report = metrics.report(test.Y, scores, model.decide(scores)).round(5).to_dict()
            outcome |= {c: {"criterion": v, "epoch": epoch, **report} for c, v in chosen.items()}
        if isinstance(model, MIME):
            wrong = round(theory.observed_error_rate(train.Y, model.pseudo_labels_), 5)
            outcome["mislabelled"] = [*outcome.get("mislabelled", [])[: epoch - 1], wrong]
        if notes:
            with replacing(notes) as scratch:
                scratch.write_text(json.dumps(outcome | {"format_version": FORMAT_VERSION}))
    device = next(model.parameters()).device if isinstance(model, Learner) else "cpu"
    return outcome | {"device": records.device_name(device)}
