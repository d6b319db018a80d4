"""The playground's experiment: train methods an epoch at a time, and map their answers.

Nothing here knows a widget. A run can pause after any epoch, and gives the same numbers however
often it does.
"""

import math
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wlkit._util.checks import check_choice
from wlkit.experiments.boundaries import regions, rules
from wlkit.experiments.boundaries.isolation import (
    OwnRandomNumbers,
    fit_in_the_background,
    one_thread,
)
from wlkit.experiments.boundaries.problem import Problem, accuracy
from wlkit.experiments.boundaries.settings import PRESETS, Settings
from wlkit.experiments.methods import labels_for
from wlkit.labels.encoding import KIND_NAMES
from wlkit.plots.label_sets import set_numbers
from wlkit.training import DivergenceError, Estimator, Learner


class NoLabelsError(ValueError):
    """There is no weak label of a method's kind."""


class Marks(NamedTuple):
    accuracy: float
    length: float


@dataclass(eq=False)
class Frame:
    """A method's logits at one mapped epoch. Any decision rule can be applied to them later."""

    grid: np.ndarray
    train: np.ndarray
    test: np.ndarray
    promoted: np.ndarray | None  # for each training point, the set of labels that MIME has added
    marks: dict[str, Marks] = field(default_factory=dict)  # by rule, once they are asked for


class Trace:
    """One method on one problem, with a frame for each mapped epoch that it has reached."""

    def __init__(self, model: Estimator, problem: Problem, kind: str, mapped: list[int]) -> None:
        self.model, self.problem, self.kind, self.mapped = model, problem, kind, mapped
        self.frames: list[Frame] = []
        self.epoch, self.finished, self.own_rule, self.warning = 0, False, "", ""
        self.error: Exception | None = None
        self._steps: Iterator[None] | None = None
        self._random = OwnRandomNumbers(getattr(model, "random_state", None) or 0)

    def advance(self) -> None:
        """Train for one epoch. An error ends this method's run, and no other's."""
        if self._steps is None:
            self.frames, self.epoch, self._steps = [], 0, self._train()
            self._random.restart()
        try:
            with nullcontext() if self.model.is_built_in else self._random.in_use():
                next(self._steps)
        except StopIteration:
            self.finished = True
        except Exception as error:
            self.finished, self.error = True, error
        except KeyboardInterrupt:
            self._steps = None  # it stopped within an epoch, so it must begin again
            raise

    def answers(self, logits: np.ndarray, rule: str) -> np.ndarray:
        rule = rules.rule_for(self.model, rule)
        if rule == rules.DEFAULT:
            return rules.own_answers(self.model, logits)
        return rules.RULES[rule](logits)

    def marks(self, frame: Frame, rule: str) -> Marks:
        if rule not in frame.marks:
            right = accuracy(self.problem.test, self.answers(frame.test, rule))
            length = regions.length(regions.as_map(self.answers(frame.grid, rule)))
            frame.marks[rule] = Marks(right, length)
        return frame.marks[rule]

    def wrong_pseudo_labels(self, frame: Frame) -> float | None:
        """The share of MIME's training targets that differ from the truth."""
        if frame.promoted is None:
            return None
        seen, labels = self.problem.seen_sets("present"), len(self.problem.labels)
        wrong = ((seen | frame.promoted) ^ self.problem.true_sets)[seen > 0]
        return sum(map(int.bit_count, wrong.tolist())) / (labels * len(wrong))

    def map(self, frame: Frame, rule: str) -> np.ndarray:
        """The answers on the fine grid."""
        return regions.as_map(self.answers(regions.refine(frame.grid), rule))

    def _train(self) -> Iterator[None]:
        model, train = self.model, self.problem.train
        if not len(train):
            raise NoLabelsError("There is nothing to learn from. Paint some points.")
        known = labels_for(model, train.Y, self.problem.weak[self.kind]).to_numpy()
        rows = known.any(axis=1)
        if not rows.any():
            raise NoLabelsError(f"No point has a label that is {self.kind}. Paint some that do.")
        if not isinstance(model, Learner):
            yield from fit_in_the_background(model, train.X[rows], known[rows])
            self.frames = [self._frame(rows)] * len(self.mapped)
            return
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as said:
            epochs = model.fit_epochs(train.X[rows], known[rows])
        self.warning = " ".join(str(w.message) for w in said if w.category is UserWarning)
        last = min(model.epochs, self.mapped[-1])  # a user's method may have epochs of its own
        for _ in epochs:
            self.epoch = model.epoch_
            if self.epoch == last:
                epochs.close()  # it goes back to its best epoch, if it holds rows out
                self.frames += [self._frame(rows)] * (len(self.mapped) - len(self.frames))
            elif self.epoch in self.mapped:
                self.frames.append(self._frame(rows))
            yield

    def _frame(self, rows: np.ndarray) -> Frame:
        places = regions.grid(regions.COARSE), self.problem.train.X, self.problem.test.X
        grid, train, test = map(self.model.decision_function, places)
        if not all(np.isfinite(logits).all() for logits in (grid, train, test)):
            raise DivergenceError("The scores are no longer finite.")
        self.own_rule = self.own_rule or rules.name_of_own_rule(self.model)
        promoted = None
        if hasattr(self.model, "updater_"):
            promoted = np.zeros(len(rows), int)
            promoted[rows] = set_numbers(self.model.updater_.promoted.numpy())
        return Frame(grid, train, test, promoted)


class BoundaryRun:
    """The methods of `settings`, on one problem.

    Any trace in `memory` that has the same settings is used again, as far as it has got.
    """

    def __init__(self, settings: Settings, memory: dict[Any, Trace] | None = None) -> None:
        self.settings, self.problem = settings, settings.problem
        self.epochs, self.traces = settings.mapped_epochs, {}
        memory = {} if memory is None else memory
        for method in settings.methods:
            model, given = settings.model(method), settings.given.get(method, method)
            takes_one = len(model.learns_from) == 1
            kind = KIND_NAMES[model.learns_from[0]] if takes_one else settings.kinds[0]
            key = self.problem, settings.epochs, kind, method, given, repr(model.get_params(False))
            trace = memory.pop(key, None) or Trace(model, self.problem, kind, self.epochs)
            self.traces[method] = memory[key] = trace  # the last to be used is the last to go

    @property
    def finished(self) -> bool:
        return all(trace.finished for trace in self.traces.values())

    @property
    def reached(self) -> int:
        """How many frames can be shown. A method that has failed, or has no epochs, delays none."""
        traces = self.traces.values()
        stepping = [t for t in traces if isinstance(t.model, Learner) and not t.error]
        if stepping:
            return min(len(trace.frames) for trace in stepping)
        return max(len(trace.frames) for trace in traces)

    @property
    def epoch(self) -> int:
        """That of the slowest method."""
        going = (
            t.epoch for t in self.traces.values() if isinstance(t.model, Learner) and not t.finished
        )
        return min(going, default=self.settings.epochs if self.finished else 0)

    def train(self, seconds: float = math.inf, stop_at: float = math.inf) -> "BoundaryRun":
        """Go on for about this long, or to that epoch, keeping the methods in step."""
        deadline = time.perf_counter() + seconds
        with one_thread():
            while todo := [trace for trace in self.traces.values() if not trace.finished]:
                stepping = [trace for trace in todo if isinstance(trace.model, Learner)]
                lowest = min((trace.epoch for trace in stepping), default=0)
                if stop_at <= lowest < self.settings.epochs:
                    break
                for trace in (trace for trace in todo if trace.epoch <= lowest):
                    trace.advance()
                    if time.perf_counter() >= deadline and trace in (stepping or todo[-1:]):
                        return self
        return self

    def series(self, method: str) -> list[Marks]:
        trace = self.traces[method]
        return [trace.marks(frame, self.settings.rule) for frame in trace.frames]


def boundary_study(
    preset: str = "paper", seeds: Iterable[int] = range(5), **changes: Any
) -> pd.DataFrame:
    """The playground's curves over several seeds, as a table. "bayes" is the best possible rule.

    `changes` are settings of `widgets.boundary_playground`.
    """
    check_choice("preset", preset, PRESETS)
    settings = PRESETS[preset].changed(**changes)

    def finished(seed: int) -> BoundaryRun:
        run = BoundaryRun(replace(settings, seed=seed)).train()
        for trace in run.traces.values():
            if trace.error and not isinstance(trace.error, DivergenceError):
                raise trace.error
        return run

    return curves(map(finished, seeds))


def curves(runs: Iterable[BoundaryRun]) -> pd.DataFrame:
    """Accuracy and boundary length, with a row for each method, seed and mapped epoch."""
    rows = []
    for run in runs:
        seed, bayes = run.settings.seed, run.problem.bayes
        for method in run.traces:
            reached = zip(run.epochs, run.series(method), strict=False)
            rows += [(method, seed, epoch, *marks) for epoch, marks in reached]
        if bayes:
            rows += [("bayes", seed, epoch, bayes.accuracy, bayes.length) for epoch in run.epochs]
    return pd.DataFrame(rows, columns=["method", "seed", "epoch", "accuracy", "length"])
