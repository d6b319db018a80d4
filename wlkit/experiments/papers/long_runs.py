"""A trial that fine-tunes a backbone: it resumes, and it scores the test images sparingly.

A pass over COCO's test images costs a fifth of an epoch, so each choice of epoch gets one, at the
end. Until then the fit keeps the weights of the weak choice, and a file those of the clean one.
docs/formats.md describes the files.
"""

import json
import tempfile
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from wlkit._util.files import cache_folder, delete_if_possible, make_folder, replacing
from wlkit.experiments.trial import Outcome, Trial, is_best
from wlkit.loading import load

FORMAT_VERSION = 2


def run(trial: Trial, folder: Path | None, key: str, patience: int | None = None) -> Outcome:
    """Without a `folder`, nothing is kept for resuming."""
    if folder is not None:
        return LongRun(trial, folder, key).finish(patience)
    make_folder(cache_folder())
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        return LongRun(trial, Path(scratch), key, resumable=False).finish(patience)


def discard(folder: Path, key: str, pattern: str = "*") -> None:
    """Delete a run's files, with any scratch files that a kill left."""
    for path in [*folder.glob(f"{key}.{pattern}"), *folder.glob(f".{key}.{pattern}")]:
        delete_if_possible(path)


class LongRun:
    def __init__(self, trial: Trial, folder: Path, key: str, resumable: bool = True) -> None:
        self.trial, self.model, self.folder, self.key = trial, trial.model, folder, key
        if resumable:
            self.model.set_params(checkpoint=folder / f"{key}.safetensors")
        self.notes = folder / f"{key}.json"
        self.outcome: Outcome = json.loads(self.notes.read_bytes()) if self.notes.exists() else {}
        self.outcome.pop("format_version", None)
        clean = self.outcome.get("clean")
        if clean and not _is_scored(clean) and not self._weights_of(clean["epoch"]).exists():
            del self.outcome["clean"]  # that file was lost, so choose among the epochs to come

    def finish(self, patience: int | None = None) -> Outcome:
        """Train what is left, and score. Only the notes stay, until the result has been stored."""
        if "device" not in self.outcome:  # which is noted last
            for _ in self.epochs(patience):
                pass
            self._score_the_choices()
            if self.trial.after_fit:
                self.trial.after_fit(self.outcome)
            self.outcome["device"] = self.trial.device_name()
            self._write_notes()
        discard(self.folder, self.key, "*safetensors")
        return self.outcome

    def epochs(self, patience: int | None = None) -> Generator[None, None, None]:
        """Train, and pause after each epoch. At the end the model is that of the weak choice."""
        trial = self.trial
        with closing(self.model.fit_epochs(trial.train.X, trial.known)) as epochs:
            for _ in epochs:
                epoch = self.model.epoch_
                if "clean" in trial.choices:
                    self._choose_by_clean_labels(epoch)
                is_last = epoch == self.model.epochs or _has_stalled(self.model, patience)
                if is_last:
                    chosen = {"criterion": trial.weak_criterion(epoch), "epoch": epoch}
                    self.outcome["last"] = chosen | self._report(self.model, epoch)
                trial.note_epoch(self.outcome, epoch)
                self._write_notes()
                self._discard_beaten_weights()
                yield
                if is_last:
                    return

    def _choose_by_clean_labels(self, epoch: int) -> None:
        trial = self.trial
        scores = self.model.decision_function(trial.clean.X)
        criterion = trial.clean_criterion(scores)
        if is_best(self.outcome, "clean", criterion):
            self.outcome["clean"] = {"criterion": criterion, "epoch": epoch}
            if trial.clean is trial.test:
                self.outcome["clean"] |= trial.report(scores)
            elif epoch < self.model.epochs:  # the last epoch is scored in any case
                self.model.save(self._weights_of(epoch))

    def _score_the_choices(self) -> None:
        epoch = self.model.epoch_
        chosen = {"criterion": self.trial.weak_criterion(epoch), "epoch": epoch}
        self.outcome["weak"] = chosen | self._report(self.model, epoch)
        if clean := self.outcome.get("clean"):
            self.outcome["clean"] = clean | self._report(None, clean["epoch"])

    def _report(self, model: Any, epoch: int) -> dict[str, Any]:
        """The test metrics at an epoch. With no `model`, that epoch's weights are in a file."""
        for choice in self.trial.choices:
            known = self.outcome.get(choice)
            if known and known["epoch"] == epoch and _is_scored(known):
                return {k: v for k, v in known.items() if k not in ("criterion", "epoch")}
        if model is None:
            model = load(self._weights_of(epoch))
            model.to(self.model.device)
        return self.trial.report(model.decision_function(self.trial.test.X))

    def _weights_of(self, epoch: int) -> Path:
        return self.folder / f"{self.key}.clean-{epoch}.safetensors"

    def _discard_beaten_weights(self) -> None:
        for path in self.folder.glob(f"{self.key}.clean-*"):
            if path != self._weights_of(self.outcome["clean"]["epoch"]):
                delete_if_possible(path)

    def _write_notes(self) -> None:
        with replacing(self.notes) as scratch:
            scratch.write_text(json.dumps(self.outcome | {"format_version": FORMAT_VERSION}))


def _is_scored(chosen: dict[str, Any]) -> bool:
    return "average_precision" in chosen


def _has_stalled(model: Any, patience: int | None) -> bool:
    """Whether the last stage has gone `patience` epochs without one that is worth keeping."""
    start = max(model.stage_starts(), default=1)
    return patience is not None and model.epoch_ - max(start, model.best_epoch_) >= patience
