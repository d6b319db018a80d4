"""Everything that a run of the playground depends on, and the presets."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from wlkit._util.checks import check_choice, check_number, plain_number
from wlkit.datasets.synthetic import DISCS_CARDINALITY, SHAPES
from wlkit.experiments.boundaries import regions, rules
from wlkit.experiments.boundaries.problem import (
    MOST_POINTS,
    Annotator,
    OwnPoints,
    Painted,
    Problem,
    make_problem,
)
from wlkit.experiments.methods import by_name, key_of
from wlkit.labels.encoding import KIND_NAMES
from wlkit.methods.expected_positives import EPR
from wlkit.methods.lagc import LAGC
from wlkit.methods.large_loss import LargeLoss
from wlkit.plots.style import title_of
from wlkit.registry import METHODS
from wlkit.training import Estimator, Learner

FRAMES = 25  # the most epochs that are mapped, besides the first
MOST_PAINTED = 2000
OWN_SHAPE = "your data"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults are the NMCB paper's Appendix B.2. It gives no width; 100 is ours."""

    methods: tuple[str, ...] = ("ccmn", "gdf", "nmcb")
    shape: str = "circles"
    points: int = 400
    test_points: int = 200
    noise: float = 0.2
    bias: float = 0.0
    mistakes: float = 0.0
    width: int = 100
    optimizer: str = "sgd"
    lr: float = 0.1
    weight_decay: float = 0.001
    epochs: int = 200
    seed: int = 0
    rule: str = rules.DEFAULT
    painted: Painted = ()

    # `changed` fills these from its arguments.
    of_methods: Mapping[tuple[str, str], Any] = field(default_factory=dict)  # by method and name
    given: Mapping[str, str | Estimator] = field(default_factory=dict)  # the user's, by name
    data: OwnPoints | None = None

    def __post_init__(self) -> None:
        for method in self.methods:
            check_choice("Each method", method, [*self.given, *METHODS])
        if not 2 <= len(set(self.methods)) == len(self.methods) <= 4:
            got = ", ".join(map(self.title, self.methods))
            raise ValueError(f"Pick two to four different methods; got {got}.")
        check_choice("shape", self.shape, self.shapes)
        check_choice("rule", self.rule, rules.CHOICES)
        check_number("points", self.points, at_least=10, at_most=MOST_POINTS, whole=True)
        check_number("test_points", self.test_points, at_least=10, at_most=MOST_POINTS, whole=True)
        check_number("noise", self.noise, at_least=0, at_most=2)
        check_number("bias", self.bias, at_least=0, at_most=1)
        check_number("mistakes", self.mistakes, at_least=0, at_most=1)
        check_number("width", self.width, at_least=1, at_most=1024, whole=True)
        check_number("epochs", self.epochs, at_least=1, at_most=10_000, whole=True)
        check_number("seed", self.seed, at_least=0, whole=True)
        with warnings.catch_warnings(action="ignore"):  # the method's panel will show them
            self._with_the_sliders(METHODS["gdf"](), {}).check_settings()
            for method in {method for method, _ in self.of_methods}:
                self.model(method).check_settings()

    def changed(self, **changes: Any) -> Self:
        """A copy with these arguments of `boundary_playground`."""
        changes = {key: plain_number(value) for key, value in changes.items()}
        if (data := changes.pop("data", None)) is not None:
            changes = {"shape": OWN_SHAPE, **changes, "data": OwnPoints.from_data(data)}
        given, of_methods = dict(self.given), dict(self.of_methods)
        if (methods := changes.pop("methods", None)) is not None:
            named = _by_name(methods)
            given |= {name: method for name, method in named if name != method}
            changes["methods"] = tuple(name for name, _ in named)
            chosen = (m.chosen_settings() for _, m in named if isinstance(m, Learner))
            longest = max((settings.get("epochs", 0) for settings in chosen), default=0)
            changes.setdefault("epochs", max(longest, self.epochs))
        if "painted" in changes:
            changes["painted"] = _checked_points(changes["painted"])
        for key in [key for key in changes if "__" in key]:
            method, _, name = key.rpartition("__")
            check_choice(f"The method in {key}", method, [*given, *METHODS])
            check_choice(f"The setting in {key}", name, _unfitted(given, method).get_params(False))
            of_methods[method, name] = changes.pop(key)
        for key in changes:
            check_choice("Each setting", key, [*self.plain(), "data"])
        return replace(self, given=given, of_methods=of_methods, **changes)

    def plain(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("of_methods", "given", "data")}

    def title(self, method: str) -> str:
        if method not in self.given:
            return title_of(method)
        built_in = (title_of(other) for other in self.methods if other not in self.given)
        return f"your {method}" if method in built_in else method

    def typed(self, method: str) -> set[str]:
        """The settings that the user gave this method alone."""
        own = {name for each, name in self.of_methods if each == method}
        return own.union(_unfitted(self.given, method).chosen_settings())

    @property
    def shapes(self) -> list[str]:
        return [*SHAPES, "blank", OWN_SHAPE] if self.data else [*SHAPES, "blank"]

    @property
    def problem(self) -> Problem:
        source = self.data if self.data and self.shape == OWN_SHAPE else self.shape
        sizes, annotator = (self.points, self.test_points), Annotator(self.bias, self.mistakes)
        return make_problem(source, *sizes, self.noise, self.seed, self.painted, annotator)

    @property
    def kinds(self) -> list[str]:
        """The kinds of weak label that these methods need. Those that take either get the first."""
        wanted = [_unfitted(self.given, method).learns_from for method in self.methods]
        return list(dict.fromkeys(KIND_NAMES[k[0]] for k in wanted if len(k) == 1)) or ["absent"]

    @property
    def mapped_epochs(self) -> list[int]:
        spaced = np.ceil(np.arange(1, FRAMES + 1) * self.epochs / FRAMES).astype(int)
        return sorted({1, *spaced.tolist()})

    def model(self, method: str) -> Estimator:
        """An unfitted model. A user's estimator keeps the settings that the user gave it."""
        model = _unfitted(self.given, method)
        kept, key = model.chosen_settings(), self.follows(method)
        shared = {name: value for (m, name), value in self.of_methods.items() if m == key}
        if key == "pard":
            shared.setdefault("helper_hidden", (self.width,))  # its own are too slow for a slider
        shared = {name: value for name, value in shared.items() if name not in kept}
        own = {name: value for (m, name), value in self.of_methods.items() if m == method}
        return self._with_the_sliders(model, kept).set_params(**shared | own)

    def follows(self, method: str) -> str | None:
        """The key whose own settings a method shares: a user's subclass shares its parent's."""
        source = self.given.get(method, method)
        if isinstance(source, str):
            return source
        key = None if source.is_built_in else key_of(source)
        return None if key in self.given else key

    def _with_the_sliders(self, model: Estimator, kept: Mapping[str, Any]) -> Estimator:
        wanted = {
            "network": "mlp",
            "hidden": (self.width,) * 3,
            "optimizer": self.optimizer,
            "lr": self.lr,
            "lr_drops": () if isinstance(model, LAGC) else (0.5, 0.75),  # LAGC has a schedule
            "weight_decay": self.weight_decay,
            "batch_size": 256,
            "cardinality": self._cardinality(is_required=isinstance(model, EPR)),
            "epochs": self.epochs,
            "random_state": self.seed,
            "validation_fraction": 0,  # keeping the best epoch would hide memorisation
            "scale": False,  # the points fill the map already
            "usually_present": True,
        }
        if isinstance(model, LargeLoss):  # by the end it distrusts as much as in its own ten epochs
            wanted["delta"] = model.delta * min(1, 10 / kept.get("epochs", self.epochs))
        wanted = {name: value for name, value in wanted.items() if name not in kept}
        if kept.get("network", "mlp") != "mlp":
            wanted.pop("hidden", None)
        wanted |= {"device": "cpu", "checkpoint": None}
        return model.set_params(**{k: wanted[k] for k in model.get_params(False) if k in wanted})

    @property
    def has_one_label(self) -> bool:
        """Whether each point has one. A few painted points do not change that for the circles."""
        return bool(np.mean(self._counts() == 1) >= (0.95 if self.shape == "circles" else 1))

    def _cardinality(self, is_required: bool) -> float | None:
        """Every method is told if each point has one label. Otherwise only those that must be."""
        if self.has_one_label:
            return 1
        return float(self._counts().mean()) if is_required else None

    def _counts(self) -> np.ndarray:
        if self.shape in SHAPES and not self.painted:
            return np.array([1 if self.shape == "circles" else DISCS_CARDINALITY])
        return (
            self.problem.train.Y.to_numpy().sum(axis=1) if len(self.problem.train) else np.ones(1)
        )


def _unfitted(given: Mapping[str, str | Estimator], method: str) -> Estimator:
    source = given.get(method, method)
    return METHODS[source]() if isinstance(source, str) else clone(source)


def _by_name(methods: Any) -> list[tuple[str, str | Estimator]]:
    if isinstance(methods, list | tuple) and all(isinstance(key, str) for key in methods):
        return [(key, key) for key in methods]  # as the menus give them, perhaps with a repeat
    named = by_name(methods)
    for name, method in named.items():
        if name in ("", "bayes"):
            raise ValueError(f"A method cannot be named {name!r}. Give it another name.")
        if isinstance(method, str):
            if method != name:
                check_choice("Each method", method, METHODS)
        elif not isinstance(method, Estimator):
            raise ValueError(
                "Each method must be a key of wlkit.METHODS, or a wlkit estimator such as your own "
                f"Learner; got a {type(getattr(method, 'classifier', method)).__name__}."
            )
        elif isinstance(method, Learner) and "epochs" not in method.get_params(False):
            raise ValueError(
                f"{type(method).__name__} has an __init__ that hides Learner's settings. "
                "Delete it, and write each setting in the class, such as `gain: float = 2.0`."
            )
        else:
            method.set_params(**{k: plain_number(v) for k, v in method.chosen_settings().items()})
    return list(named.items())


def _checked_points(points: Any) -> Painted:
    if len(points) > MOST_PAINTED:
        raise ValueError(f"At most {MOST_PAINTED:,} points can be painted. Clear them first.")
    for point in points:
        if np.shape(point) != (3,):
            raise ValueError(f"Each painted point must be (x, y, a set's number); got {point!r}.")
        for value in point[:2]:
            check_number("A painted place", value, at_least=-regions.REACH, at_most=regions.REACH)
        check_number("A painted set's number", point[2], at_least=0, whole=True)
    return tuple(tuple(map(plain_number, point)) for point in points)


_OVERFIT = Settings(
    methods=("gdf", "nmcb"),
    test_points=2000,
    width=64,
    optimizer="adam",
    lr=0.01,
    weight_decay=0.0,
    epochs=600,
)
_PROMOTION = _OVERFIT.changed(
    methods=("an", "mime"),
    shape="discs",
    noise=0.1,
    width=32,
    epochs=100,
    rule=rules.FOR_PRESENT,
    mime__promotion_threshold=0.6,
    mime__warmup_epochs=30,
    mime__code_size=8,
)
PRESETS = {
    "paper": Settings(),
    "memorisation": _OVERFIT,
    "repair": _OVERFIT.changed(nmcb__beta=5.0, nmcb__correlation=False),
    "failure": Settings(methods=("gdf", "nmcb", "supervised"), points=50, test_points=2000),
    "promotion": _PROMOTION,
    "runaway": _PROMOTION.changed(mime__promotion_threshold=0.4),
    "neglect": _PROMOTION.changed(bias=0.9),
}
