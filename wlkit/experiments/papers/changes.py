"""Settings that the user changes from a protocol's, and which part of a job each belongs to."""

import difflib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from wlkit.encoders import fine_tuning
from wlkit.experiments.papers import tiers
from wlkit.experiments.papers.job import Job
from wlkit.experiments.papers.tiers import Parameters
from wlkit.methods.expected_positives import EPR
from wlkit.training import Estimator
from wlkit.training.tensor_files import plain

RESOURCES = ("checkpoint_minutes", "micro_batch", "precision", "progress")
EXTRACTION = ("backbone", "image_size", "pretrained")  # in the frozen tier, these make the features
NOT_OURS_TO_CHANGE = {
    "device": "Use --device.",
    "checkpoint": "Checkpoints are kept in the folder --out.",
    "random_state": "Each trial has a seed of its own; --trials says how many there are.",
}


def as_changes(settings: Mapping[str, Any] | None) -> Parameters:
    """The settings as plain values, which a job's key and record can hold."""
    changes = {}
    for name, given in (settings or {}).items():
        if name in NOT_OURS_TO_CHANGE:
            raise ValueError(f"{name} cannot be set here. {NOT_OURS_TO_CHANGE[name]}")
        value = plain(name, given)
        changes[name] = tuple(value) if isinstance(value, list) else value
    return changes


def changed(job: Job, changes: Parameters) -> Job:
    """The job, with those of the changes that apply to its method."""
    if not changes:
        return job
    extraction = _only(changes, EXTRACTION if job.tier == "frozen" else ())
    own = _only(changes, set(job.blank().get_params()) - set(extraction))
    resources = _only(own, RESOURCES)
    settings = job.settings | _only(own, set(own) - set(resources))
    if "image_size" in own and "freeze" not in own:
        settings = tiers.with_safe_norms(settings)
    return replace(job, settings=settings, extraction=extraction, resources=resources)


def check(changes: Parameters, jobs: Iterable[Job]) -> None:
    """Refuse a name that no job has, or a wrong value, before any data is fetched."""
    known: set[str] = set()
    if changes:
        for job in jobs:
            model = job.model().set_params(**job.resources)
            known |= {*model.get_params(), *job.extraction}
            if isinstance(model, EPR) and model.cardinality is None:
                model.set_params(cardinality=1)  # the true one comes with the data
            if isinstance(model, Estimator):
                model.check_settings()
            if job.is_long:
                fine_tuning.check_settings(model)
    for name in changes.keys() - known:
        offered = sorted(known - set(NOT_OURS_TO_CHANGE))
        close = difflib.get_close_matches(name, offered, 1)
        advice = f"Did you mean {close[0]}?" if close else f"They have {', '.join(offered)}."
        raise ValueError(f"None of these methods has a setting {name!r}. {advice}")


def in_words(changes: Parameters) -> list[str]:
    """Each change as KEY=VALUE, in the form that `--set` reads."""
    return [
        f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for name, value in changes.items()
    ]


def _only(settings: Parameters, names: Iterable[str]) -> Parameters:
    return {name: value for name, value in settings.items() if name in names}
