"""The playground's controls as data, which each view turns into sliders and menus."""

import warnings
from dataclasses import fields
from typing import Any, NamedTuple

from sklearn.base import clone

from wlkit.experiments.boundaries import rules
from wlkit.experiments.boundaries.settings import OWN_SHAPE, Settings
from wlkit.experiments.methods import METHODS
from wlkit.methods.mime import MIME
from wlkit.methods.nmcb import NMCB
from wlkit.training import Estimator, Learner
from wlkit.training.learner import OPTIMIZERS

Stops = dict[str, tuple[str, list[Any]]]  # for each setting, its name on the screen and its values

PRESET_BUTTONS = {
    "paper": "NMCB's paper",
    "memorisation": "Memorisation",
    "repair": "Mixup's repair",
    "failure": "A failure",
    "promotion": "Promotion",
    "runaway": "Runaway",
}
MADE_DATA: Stops = {
    "points": ("points", [25, 50, 100, 200, 400, 800, 1600, 3200]),
    "test_points": ("test points", [200, 500, 2000]),
    "noise": ("noise", [0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]),
}
TRAINING: Stops = {
    "lr": ("learning rate", [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]),
    "weight_decay": ("weight decay", [0.0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03]),
    "width": ("width", [4, 8, 16, 32, 64, 100, 200]),
    "epochs": ("epochs", [20, 50, 100, 200, 400, 600, 1000]),
}
OF_THE_PAPERS: dict[type, Stops] = {
    NMCB: {
        "alpha": ("α", [0.1, 0.2, 0.4, 0.6, 0.9, 2.0, 4.0, 8.0]),
        "beta": ("β", [0.0, 0.1, 0.3, 1.0, 2.0, 5.0, 10.0, 20.0]),
        "ramp": ("ramp", [0.0, 0.1, 0.25, 0.5, 0.75, 1.0]),
        "correlation": ("correlation layer", [False, True]),
    },
    MIME: {
        "promotion_threshold": ("threshold", [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, None]),
        "beta": ("β", [0.0, 0.0001, 0.001, 0.01, 0.1, 0.3, 1.0]),
        "warmup_epochs": ("warm-up", [1, 2, 5, 10, 30, 50, 100]),
        "code_size": ("code size, k", [1, 2, 4, 8, 16, 32, 64]),
    },
}


class Control(NamedTuple):
    key: str  # an argument of `boundary_playground`, or "method 1" to "method 4"
    name: str
    kind: str  # "slider", "menu" or "box"
    values: list[Any]
    words: list[str]
    value: Any


def groups(settings: Settings, menus: list[str]) -> list[tuple[str, list[Control]]]:
    """Every control that matters with these settings, under its heading."""
    keys = ["", *dict.fromkeys([*settings.given, *METHODS])]
    titles = ["none", *map(settings.title, keys[1:])]
    methods = [
        Control(f"method {i}", f"method {i}", "menu", keys, titles, method)
        for i, method in enumerate(menus, start=1)
    ]
    methods.append(_menu("rule", "say yes for", [rules.DEFAULT, *rules.RULES], settings.rule))

    stops = {} if settings.shape in ("blank", OWN_SHAPE) else MADE_DATA
    data = [_menu("shape", "shape", settings.shapes, settings.shape)]
    data += _sliders(stops | {"seed": ("seed", list(range(20)))}, vars(settings))
    training = [_menu("optimizer", "optimiser", list(OPTIMIZERS), settings.optimizer)]
    training += _sliders(TRAINING, vars(settings))

    found = [("Methods", methods)]
    for method in settings.methods:
        model = settings.model(method)
        if own := _sliders(_stops_of(model), model.get_params(False), f"{method}__"):
            found.append((settings.title(method), own))
    return [*found, ("Data", data), ("Training", training)]


def _menu(key: str, name: str, values: list[str], value: str) -> Control:
    return Control(key, name, "menu", values, values, value)


def _sliders(stops: Stops, now: dict[str, Any], prefix: str = "") -> list[Control]:
    controls = []
    for key, (name, usual) in stops.items():
        values = sorted({*usual, now[key]}, key=lambda value: (value is None, value))
        words = ["off" if value is None else f"{value:g}" for value in values]
        kind = "box" if isinstance(now[key], bool) else "slider"
        controls.append(Control(prefix + key, name, kind, values, words, now[key]))
    return controls


def _stops_of(model: Estimator) -> Stops:
    """Any number or switch that a method adds to `Learner`'s gets a range round its default."""
    paper = next((cls for cls in OF_THE_PAPERS if isinstance(model, cls)), Learner)
    stops, shared = dict(OF_THE_PAPERS.get(paper, {})), {each.name for each in fields(paper)}
    for each in fields(model):
        usual: Any = each.default
        now = getattr(model, each.name)
        if each.name in shared or not all(isinstance(v, int | float) for v in (usual, now)):
            continue
        if isinstance(usual, bool):
            values: list[Any] = [False, True]
        elif isinstance(usual, int) and each.type in (int, "int"):
            values = [round((usual or 4) * factor) for factor in (0.25, 0.5, 1, 2, 4)]
        else:
            values = [round((usual or 1) * factor, 12) for factor in (0, 0.1, 0.3, 1, 1.5, 3, 10)]
        allowed = [value for value in values if _takes(model, each.name, value)]
        stops[each.name] = each.name.replace("_", " "), allowed
    return stops


def _takes(model: Estimator, name: str, value: Any) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(model).set_params(**{name: value}).check_settings()
    except Exception:  # a user's check may raise anything
        return False
    return True
