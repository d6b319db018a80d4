"""A model with its rows, and the three ways of choosing the epoch whose test figures count."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wlkit import labels, metrics, theory
from wlkit._util.checks import check_choice
from wlkit.datasets import Dataset
from wlkit.experiments import records
from wlkit.methods.mime import MIME
from wlkit.training import Learner
from wlkit.training.loop import seeded_augmentation
from wlkit.training.pipelines import method_in

SIMULATORS = {"present": labels.single_positive, "absent": labels.complementary}
CHOICES = ("last", "weak", "clean")
Outcome = dict[str, Any]  # for each choice: its criterion, its epoch, and the test metrics then


@dataclass
class Trial:
    model: Any
    known: pd.DataFrame  # the labels of `train` that the model may see
    train: Dataset
    clean: Dataset  # the fully labelled rows of the "clean" choice; they may be `test` itself
    test: Dataset
    choices: tuple[str, ...] = CHOICES
    by_label: bool = False  # whether that choice goes by mAP, and not by each row's precision
    keeps_history: bool = False
    after_epoch: Callable[[Learner], None] | None = None
    after_fit: Callable[[Outcome], None] | None = None  # the model is then that of the weak choice

    def tested(self) -> dict[str, float]:
        """The test metrics of the model as it stands. Every method gets the same test rows."""
        with seeded_augmentation():
            scores = self.model.decision_function(self.test.X)
        return self._metrics(scores).to_dict()

    def run(self) -> Outcome:
        """Fit, and score the test rows after every epoch. For a table, that costs little."""
        outcome: Outcome = {}
        for epoch in self._epochs():
            scores = self.model.decision_function(self.test.X)
            chosen = {}
            if epoch == getattr(self.model, "best_epoch_", 1):
                chosen["weak"] = self.weak_criterion(epoch)
            if "clean" in self.choices:
                same = self.clean is self.test
                on_clean = scores if same else self.model.decision_function(self.clean.X)
                if is_best(outcome, "clean", criterion := self.clean_criterion(on_clean)):
                    chosen["clean"] = criterion
            if epoch == getattr(self.model, "epochs", 1):
                chosen["last"] = self.weak_criterion(epoch)
            if chosen:
                report = self.report(scores)
                for choice, value in chosen.items():
                    outcome[choice] = {"criterion": value, "epoch": epoch, **report}
            self.note_epoch(outcome, epoch)
        if self.after_fit:
            self.after_fit(outcome)
        return outcome | {"device": self.device_name()}

    def weak_criterion(self, epoch: int) -> float:
        return round(float(self.model.history_.get("weak_score", {}).get(epoch, 0.0)), 6)

    def clean_criterion(self, scores: np.ndarray) -> float:
        metric = metrics.mean_average_precision if self.by_label else metrics.average_precision
        return round(metric(self.clean.Y, scores), 6)

    def report(self, scores: np.ndarray) -> dict[str, float]:
        """The metrics of these scores of the test rows, rounded for the store."""
        return self._metrics(scores).round(5).to_dict()

    def note_epoch(self, outcome: Outcome, epoch: int) -> None:
        if self.keeps_history and isinstance(self.model, Learner):
            self._note_history(outcome, epoch)
        if hasattr(self.model, "lost_epoch_"):
            outcome["lost_epoch"] = self.model.lost_epoch_
        if self.after_epoch and isinstance(self.model, Learner):
            self.after_epoch(self.model)
        if isinstance(self.model, MIME):
            wrong = round(theory.observed_error_rate(self.train.Y, self.model.pseudo_labels_), 5)
            outcome["mislabelled"] = [*outcome.get("mislabelled", [])[: epoch - 1], wrong]

    def _note_history(self, outcome: Outcome, epoch: int) -> None:
        """Copy the model's history. For MIME, add how many of its promotions are true."""
        history = self.model.history_.round(6).to_dict("records")
        noted = outcome.get("history", [])[: epoch - 1]
        history[: len(noted)] = noted
        if isinstance(self.model, MIME):
            promoted = self.model.updater_.promoted.cpu().numpy()
            history[-1]["recovered"] = int(self.train.Y.to_numpy()[promoted].sum())
        outcome["history"] = history

    def device_name(self) -> str:
        if not isinstance(self.model, Learner):
            return "cpu"
        return records.device_name(next(self.model.parameters()).device)

    def _metrics(self, scores: np.ndarray) -> pd.Series:
        return metrics.report(self.test.Y, scores, method_in(self.model).decide(scores))

    def _epochs(self) -> Iterable[int]:
        """Fit, and pause after each epoch. A method without epochs has one."""
        if isinstance(self.model, Learner):
            return (model.epoch_ for model in self.model.fit_epochs(self.train.X, self.known))
        self.model.fit(self.train.X, self.known)
        return [1]


def simulate_quietly(Y: pd.DataFrame, kind: str, seed: int, **simulator: Any) -> pd.DataFrame:
    """Weak labels, for a caller that reports the rows without any in its own way."""
    check_choice("kind", kind, SIMULATORS)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return SIMULATORS[kind](Y, random_state=seed, **simulator)


def is_best(outcome: Outcome, choice: str, criterion: float) -> bool:
    """The later epoch wins a tie."""
    return choice not in outcome or criterion >= outcome[choice]["criterion"]
