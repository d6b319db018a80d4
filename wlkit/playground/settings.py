"""Everything that a run of the playground depends on, and the presets."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wlkit._checks import check_choice, check_number
from wlkit._encoding import KIND_NAMES
from wlkit.datasets.planar import DISCS_CARDINALITY, SHAPES
from wlkit.models import METHODS
from wlkit.training import Estimator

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
        defaults = vars(Settings())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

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
        told = {"cardinality": 1 if self.shape == "circles" else DISCS_CARDINALITY}
        own: dict[str, dict[str, Any]] = {
            "epr": told,
            "role": told,
            "lagc": {"lr_drops": ()},  # it has a schedule of its own
            "pard": {"helper_hidden": (self.width,)},  # its own are too slow for a slider
            "nmcb": {k: getattr(self, k) for k in ("alpha", "beta", "ramp", "correlation")},
        }
        wanted |= own.get(method, {})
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
