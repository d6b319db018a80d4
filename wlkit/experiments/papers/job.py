"""One run of a protocol: one method, with one set of settings, on one split."""

import hashlib
import json
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from wlkit._util.devices import choose_device, working_on
from wlkit.datasets import Dataset
from wlkit.encoders import fine_tuning
from wlkit.encoders.extraction import BACKBONE
from wlkit.encoders.frozen import take_images
from wlkit.experiments import records
from wlkit.experiments.methods import labels_for, seeded
from wlkit.experiments.papers import kept_models, long_runs, protocols, tiers
from wlkit.experiments.papers.tiers import Parameters
from wlkit.experiments.papers.user_inputs import OwnData, OwnMethod
from wlkit.experiments.runner import Record, Run
from wlkit.experiments.trial import CHOICES, Outcome, Trial, simulate_quietly
from wlkit.methods.expected_positives import EPR
from wlkit.registry import METHODS
from wlkit.training import Estimator, Learner, tensor_files

KEY_PREFIX = "0.1.0"  # part of every stored key, so changing it would have every run made again
NO_EFFECT_BY_DEFAULT = (
    *("checkpoint", "checkpoint_minutes", "micro_batch"),
    *(*fine_tuning.SETTINGS, *tensor_files.ADDED_SETTINGS),
)


@dataclass(frozen=True)
class Job(Run):
    paper: str
    dataset: str
    split: int
    method: str
    settings: Parameters
    quick: bool = False
    tier: str = ""  # for an image set; see `tiers`
    contents: str = ""  # a hash of an image set's labels, which tells a sample from the whole
    extraction: Parameters = field(default_factory=dict)  # changes to the frozen tier's features
    choices: tuple[str, ...] = CHOICES
    own_method: OwnMethod | None = None  # it stands in for `method`, whose recipe it follows
    own_data: OwnData | None = None
    # These are no part of the key, so a run may be resumed with others.
    resources: Parameters = field(default_factory=dict)  # settings for memory and speed
    checkpoints: Path | None = None  # a folder for the state of an unfinished run
    models: Path | None = None  # a folder in which to keep its model
    callback: Callable[[Learner], None] | None = None  # called after each epoch

    def blank(self) -> Estimator:
        """The method, before the protocol has set anything."""
        return self.own_method.fresh() if self.own_method else METHODS[self.method]()

    def model(self) -> Estimator:
        model = self.blank()
        if isinstance(model, Estimator) and "scale" not in model.chosen_settings():
            model.set_params(scale=False)  # the papers take their features as they are
        if isinstance(model, Learner):
            chosen = model.chosen_settings()
            model.set_params(**{k: v for k, v in tiers.PAPERS_ATTENTION.items() if k not in chosen})
        model = seeded(model.set_params(**self.settings), self.split)
        if self.quick and isinstance(model, Learner):
            model.set_params(epochs=min(model.epochs, max(5, model.epochs // 5)))
        return model

    def data(self) -> Dataset:
        source = self.own_data or self.dataset
        return protocols.prepared(self.paper, source, self.quick, self.tier, **self.extraction)

    def device(self) -> torch.device:
        """Where it would fine-tune."""
        return choose_device(self.resources.get("device", "auto"))

    @property
    def is_long(self) -> bool:
        """Whether it fine-tunes a backbone."""
        return self.tier in tiers.FINE_TUNED and isinstance(self.blank(), Learner)

    @property
    def name(self) -> str:
        return self.own_method.name if self.own_method else self.method

    @property
    def key(self) -> str:
        """Equal for two jobs exactly when everything that shapes the result is."""
        what: list[Any] = [KEY_PREFIX, self.paper, self.dataset, self.split, self.quick]
        what += [self.method]
        what += [self.tier, self.contents] if self.tier else []
        what += [self.extraction] if self.extraction else []
        what += [self.choices] if self.choices != CHOICES else []
        what += [self.own_data.fingerprint] if self.own_data else []
        if self.own_method:
            shaping = {"own": self.own_method.fingerprint, "settings": self.settings}
        else:
            shaping = {
                name: value
                for name, value in self.model().get_params().items()
                if name in self.settings or name not in NO_EFFECT_BY_DEFAULT
            }
        text = json.dumps([*what, shaping], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def on_device(self, device: str) -> "Job":
        return replace(self, resources=self.resources | {"device": device})

    def shared_data(self) -> Dataset | None:
        return self.data() if self.tier == "frozen" else None

    def perform(self, data: Dataset | None = None, device: str | None = None) -> Record:
        """If it fails, the record has an `error`, and the other jobs go on."""
        job, start = self.on_device(device) if device else self, time.perf_counter()
        unrecorded = ("checkpoints", "models", "callback", "own_method", "own_data")
        about = {name: value for name, value in vars(job).items() if name not in unrecorded}
        about["method"] = job.name
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # seen already
                outcome = _train(job, job.data() if data is None else data)
        except Exception as error:
            return about | {"error": f"{type(error).__name__}: {error}"}
        seconds = round(time.perf_counter() - start, 1)
        return about | outcome | {"seconds": seconds} | records.environment()

    def tidy_up(self) -> None:
        if self.checkpoints:
            long_runs.discard(self.checkpoints, self.key)

    def __str__(self) -> str:
        return f"{self.name} {self.settings} on {self.dataset}, split {self.split}"


def arrange(job: Job, data: Dataset) -> Trial:
    """Split the data, hide the training rows' labels, and make the model."""
    train, clean, test = protocols.split(job.paper, data, job.split, job.own_data is not None)
    model = job.model()
    if isinstance(model, Learner):
        model.set_params(**{"progress": job.is_long} | job.resources)
    if isinstance(model, EPR) and model.cardinality is None:
        model.set_params(cardinality=train.cardinality)
    weak = simulate_quietly(train.Y, protocols.KINDS[job.paper], job.split)
    known = labels_for(model, train.Y, weak)
    if job.own_method and job.own_method.before:
        steps = seeded(job.own_method.before, job.split).fit(train.X, known)
        same = clean is test
        train, test = (replace(part, X=steps.transform(part.X)) for part in (train, test))
        clean = test if same else replace(clean, X=steps.transform(clean.X))
    by_label = bool(job.tier) and job.paper == "mime"
    trial = Trial(model, known, train, clean, test, job.choices, by_label)
    trial.keeps_history, trial.after_epoch = bool(job.tier), job.callback
    if job.models:
        trial.after_fit = partial(_keep_model, job, job.models, model)
    return trial


def _keep_model(job: Job, folder: Path, model: Estimator, outcome: Outcome) -> None:
    """A user's method may hold something that no file can. That must not cost the run."""
    if job.tier == "frozen" and job.extraction.get("backbone", BACKBONE) == BACKBONE:
        take_images(model, **{k: v for k, v in job.extraction.items() if k != "backbone"})
    try:
        kept_models.save(model, folder, job.key)
    except ValueError as error:
        outcome["unsaved"] = str(error)


def _train(job: Job, data: Dataset) -> Outcome:
    if not job.is_long:
        return arrange(job, data).run()
    patience = tiers.PATIENCE.get(job.method) if job.tier == "full" else None
    with working_on(job.device()):
        return long_runs.run(arrange(job, data), job.checkpoints, job.key, patience)
