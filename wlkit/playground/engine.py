"""The playground's experiment: train methods in step on points in a plane, and map them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from wlkit._checks import check_choice
from wlkit._encoding import KIND_NAMES
from wlkit._trials import epochs_of, labels_for, simulate_quietly
from wlkit.datasets import Dataset
from wlkit.datasets.planar import SHAPES
from wlkit.playground import regions
from wlkit.playground.settings import PRESETS, Settings
from wlkit.training import DivergenceError, Estimator


@dataclass(frozen=True, eq=False)
class Problem:
    """The points, what each kind of learner sees of them, and the best possible answer."""

    train: Dataset
    test: Dataset
    weak: dict[str, pd.DataFrame]
    bayes_map: np.ndarray
    bayes_accuracy: float
    bayes_length: float


@lru_cache(maxsize=16)
def make_problem(shape: str, points: int, test_points: int, noise: float, seed: int) -> Problem:
    make, bayes = SHAPES[shape]
    train = make(points, noise, np.random.default_rng([seed, 1]))
    test = make(test_points, noise, np.random.default_rng([seed, 2]))
    weak = {kind: simulate_quietly(train.Y, kind, seed) for kind in KIND_NAMES.values()}
    best = _bayes_map(shape, noise)
    return Problem(
        train, test, weak, best, _accuracy(test, bayes(test.X, noise)), regions.length(best)
    )


@lru_cache(maxsize=16)
def _bayes_map(shape: str, noise: float) -> np.ndarray:
    return regions.as_map(SHAPES[shape].bayes(regions.grid(regions.FINE), noise))


@dataclass(eq=False)
class Trace:
    """One method's run, with an entry for each mapped epoch reached so far."""

    model: Estimator
    logits: list[np.ndarray] = field(default_factory=list)  # on the coarse grid
    accuracy: list[float] = field(default_factory=list)  # of whole rows of test labels
    length: list[float] = field(default_factory=list)
    finished: bool = False  # with fewer entries than mapped epochs, it diverged

    def record(self, test: Dataset) -> None:
        logits = self.model.decision_function(regions.grid(regions.COARSE))
        if not np.isfinite(logits).all():
            raise DivergenceError("The scores are no longer finite.")
        accuracy = _accuracy(test, self.model.predict(test.X))
        self.logits.append(logits)
        self.accuracy.append(accuracy)
        self.length.append(regions.length(regions.as_map(self.model.decide(logits))))

    def map(self, frame: int) -> np.ndarray | None:
        """The answers on the fine grid, or None if the run did not get that far."""
        if frame >= len(self.logits):
            return None
        return regions.as_map(self.model.decide(regions.refine(self.logits[frame])))


class BoundaryRun:
    """The methods of `settings`, on one problem.

    Finished traces are kept in `memory`, if given, and any with the same settings is reused.
    """

    def __init__(self, settings: Settings, memory: dict[Any, Trace] | None = None) -> None:
        s = self.settings = settings
        self._data_key = (s.shape, s.points, s.test_points, s.noise, s.seed)
        self._memory = {} if memory is None else memory
        self.problem = make_problem(*self._data_key)
        self.epochs = settings.mapped_epochs
        models = {method: settings.model(method) for method in settings.methods}
        self.traces = {
            method: self._memory.get(self._key(model)) or Trace(model)
            for method, model in models.items()
        }

    @property
    def finished(self) -> bool:
        return all(trace.finished for trace in self.traces.values())

    def steps(self) -> Iterator[int]:
        """Train in lock step, yielding the number of each frame as it is ready."""
        todo = [trace for trace in self.traces.values() if not trace.finished]
        if not todo:
            return
        runs = [self._frames(trace) for trace in todo]
        for frame in range(len(self.epochs)):
            for run in runs:
                next(run, None)
            yield frame
        for trace in todo:
            trace.finished = True
            self._memory[self._key(trace.model)] = trace

    def finish(self) -> "BoundaryRun":
        for _ in self.steps():
            pass
        return self

    def _kind(self, model: Estimator) -> str:
        one = len(model.learns_from) == 1
        return KIND_NAMES[model.learns_from[0]] if one else self.settings.kinds[0]

    def _key(self, model: Estimator) -> Any:
        settings = tuple(model.get_params().items())
        return self._data_key, self.settings.epochs, type(model), self._kind(model), settings

    def _frames(self, trace: Trace) -> Iterator[None]:
        model, train = trace.model, self.problem.train
        known = labels_for(model, train.Y, self.problem.weak[self._kind(model)]).to_numpy()
        X, known = train.X[known.any(axis=1)], known[known.any(axis=1)]
        with suppress(DivergenceError):
            for epoch in epochs_of(model, X, known, otherwise=self.epochs):
                if epoch in self.epochs:
                    trace.record(self.problem.test)
                    yield


def boundary_study(
    preset: str = "paper", seeds: Iterable[int] = range(5), **changes: Any
) -> pd.DataFrame:
    """The playground's curves over several seeds, as a table. "bayes" is the best possible rule.

    `changes` are settings of `widgets.boundary_playground`.
    """
    check_choice("preset", preset, PRESETS)
    settings = replace(PRESETS[preset], **changes)
    return curves(BoundaryRun(replace(settings, seed=seed)).finish() for seed in seeds)


def curves(runs: Iterable[BoundaryRun]) -> pd.DataFrame:
    """Accuracy and boundary length, with a row for each method, seed and mapped epoch."""
    rows = []
    for run in runs:
        seed, problem = run.settings.seed, run.problem
        for method, trace in run.traces.items():
            reached = zip(run.epochs, trace.accuracy, trace.length, strict=False)
            rows += [(method, seed, *figures) for figures in reached]
        rows += [
            ("bayes", seed, e, problem.bayes_accuracy, problem.bayes_length) for e in run.epochs
        ]
    return pd.DataFrame(rows, columns=["method", "seed", "epoch", "accuracy", "length"])


def _accuracy(test: Dataset, predictions: np.ndarray) -> float:
    return float((predictions == test.Y.to_numpy()).all(axis=1).mean())
