"""The playground's experiment: train methods in step on points in a plane, and map them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from wlkit._checks import check_choice, check_number
from wlkit.datasets import Dataset
from wlkit.datasets.planar import DISCS_CARDINALITY, SHAPES
from wlkit.experiments import regions
from wlkit.experiments.trials import labels_for, simulate_quietly
from wlkit.labels import KIND_NAMES
from wlkit.methods import METHODS
from wlkit.training import DivergenceError, Estimator, Learner

FRAMES = 25  # the most epochs that are mapped, besides the first


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults are the NMCB paper's Appendix B.2. It gives no width; 100 is ours."""

    methods: tuple[str, ...] = ("ccmn", "gdf", "nmcb")
    shape: str = "circles"
    points: int = 400
    test_points: int = 200
    noise: float = 0.2
    alpha: float = 0.9
    beta: float = 1.0
    ramp: float = 0.5
    correlation: bool = True
    width: int = 100
    optimizer: str = "sgd"
    lr: float = 0.1
    weight_decay: float = 0.001
    epochs: int = 200
    seed: int = 0

    def __post_init__(self) -> None:
        methods = (self.methods,) if isinstance(self.methods, str) else tuple(self.methods)
        object.__setattr__(self, "methods", methods)
        for method in methods:
            check_choice("Each method", method, METHODS)
        if not 2 <= len(set(methods)) == len(methods) <= 4:
            raise ValueError(f"Pick two to four different methods; got {', '.join(methods)}.")
        check_choice("shape", self.shape, SHAPES)
        check_number("points", self.points, at_least=10, at_most=20_000, whole=True)
        check_number("test_points", self.test_points, at_least=10, at_most=20_000, whole=True)
        check_number("noise", self.noise, at_least=0, at_most=2)
        check_number("width", self.width, at_least=1, at_most=1024, whole=True)
        check_number("epochs", self.epochs, at_least=1, at_most=10_000, whole=True)
        check_number("seed", self.seed, at_least=0, whole=True)
        self.model("nmcb").check_settings()

    def changes(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        return {
            f.name: getattr(self, f.name)
            for f in fields(self)
            if getattr(self, f.name) != f.default
        }

    @property
    def kinds(self) -> list[str]:
        """The kinds of weak label that these methods need. Those that take either get the first."""
        wanted = [METHODS[method].learns_from for method in self.methods]
        return list(dict.fromkeys(KIND_NAMES[k[0]] for k in wanted if len(k) == 1)) or ["absent"]

    @property
    def mapped_epochs(self) -> list[int]:
        spaced = np.ceil(np.arange(1, FRAMES + 1) * self.epochs / FRAMES).astype(int)
        return sorted({1, *spaced.tolist()})

    def model(self, method: str) -> Estimator:
        """An unfitted model. Nothing is held out: the best epoch would hide memorisation."""
        model = METHODS[method]()
        wanted = {
            "network": "mlp",
            "hidden": (self.width,) * 3,
            "optimizer": self.optimizer,
            "lr": self.lr,
            "lr_drops": (0.5, 0.75),
            "weight_decay": self.weight_decay,
            "epochs": self.epochs,
            "batch_size": 256,
            "validation_fraction": 0,
            "device": "cpu",
            "random_state": self.seed,
            "cardinality": 1 if self.shape == "circles" else None,
        }
        if method in ("epr", "role") and self.shape == "discs":
            wanted["cardinality"] = DISCS_CARDINALITY
        if method == "lagc":
            wanted["lr_drops"] = ()  # it has a schedule of its own
        if method == "pard":
            wanted["helper_hidden"] = (self.width,)  # its own are too slow for a slider
        if method == "nmcb":
            wanted |= {k: getattr(self, k) for k in ("alpha", "beta", "ramp", "correlation")}
        return model.set_params(**{k: v for k, v in wanted.items() if k in model.get_params()})


_OVERFIT = Settings(
    methods=("gdf", "nmcb"),
    test_points=2000,
    width=64,
    optimizer="adam",
    lr=0.01,
    weight_decay=0.0,
    epochs=600,
)
PRESETS = {
    "paper": Settings(),
    "memorisation": _OVERFIT,
    "repair": replace(_OVERFIT, beta=5.0, correlation=False),
    "failure": Settings(methods=("gdf", "nmcb", "supervised"), points=50, test_points=2000),
}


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
    accuracy: list[float] = field(
        default_factory=list
    )  # share of test points with all labels right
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
        if isinstance(model, Learner):
            epochs: Iterator[int] = (model.epoch_ for _ in model.fit_epochs(X, known))
        else:
            model.fit(X, known)
            epochs = iter(self.epochs)
        with suppress(DivergenceError):
            for epoch in epochs:
                if epoch in self.epochs:
                    trace.record(self.problem.test)
                    yield


def boundary_study(
    preset: str = "paper", seeds: Iterable[int] = range(5), **changes: Any
) -> pd.DataFrame:
    """The playground's curves over several seeds, as a table. The rows of "bayes" are the target.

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
