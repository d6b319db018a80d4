"""The playground's controls as data, which the view turns into sliders and menus."""

import warnings
from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any, NamedTuple

from sklearn.base import clone

from wlkit.experiments.boundaries import rules
from wlkit.experiments.boundaries.problem import OwnPoints, make_problem
from wlkit.experiments.boundaries.settings import OWN_SHAPE, Settings
from wlkit.methods.mime import MIME
from wlkit.methods.nmcb import NMCB
from wlkit.plots.style import GREY
from wlkit.registry import METHODS
from wlkit.training import Estimator, Learner
from wlkit.training.learner import OPTIMIZERS


class Slider(NamedTuple):
    name: str
    stops: list[Any]
    help: str


PRESET_BUTTONS = {
    "paper": {
        "words": "NMCB's paper",
        "hint": "The paper's own experiment. Look for three rings, found from absent labels alone.",
    },
    "memorisation": {
        "words": "Memorisation",
        "hint": "Harder training. Watch the rings break up as the networks fit single points.",
    },
    "repair": {
        "words": "Mixup's repair",
        "hint": "The same hard training, with stronger mixup. NMCB's boundary stays shorter.",
    },
    "failure": {
        "words": "A failure",
        "hint": "Only 50 points. Clean labels still find the rings, and absent labels do not.",
    },
    "promotion": {
        "words": "Promotion",
        "hint": "One present label each. After epoch 30, watch MIME fill in the discs' overlaps.",
    },
    "runaway": {
        "words": "Runaway",
        "hint": "A lower threshold. Watch MIME's false promotions (×) spread over the plane.",
    },
    "neglect": {
        "words": "Neglect",
        "hint": "“top” is seldom the tag, and retreats from the overlaps. Try a lower bias.",
    },
}
SYNTHETIC_DATA = {
    "points": Slider(
        "points",
        [25, 50, 100, 200, 400, 800, 1600, 3200],
        "How many points the methods learn from.",
    ),
    "test_points": Slider(
        "test points", [200, 500, 2000], "How many new points the accuracy is measured on."
    ),
    "noise": Slider(
        "noise",
        [0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5],
        "How far each point is moved at random. More noise makes the labels overlap.",
    ),
}
ANNOTATOR = {
    "bias": Slider(
        "bias",
        [0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 0.99, 1.0],
        "How much the annotator neglects the first label. τ is the least probability that a "
        "present label is the tag.",
    ),
    "mistakes": Slider(
        "mistakes",
        [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0],
        "The share of the tags that are wrong. The test points keep their true labels.",
    ),
}
THUMBNAIL_POINTS = 150
SEED = Slider("seed", list(range(20)), "Each seed gives other random points and starting weights.")
TRAINING = {
    "lr": Slider(
        "learning rate",
        [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0],
        "The size of each step. It falls tenfold at 50% and again at 75% of the epochs.",
    ),
    "weight_decay": Slider(
        "weight decay",
        [0.0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03],
        "How strongly the weights are pulled towards 0. More gives smoother boundaries.",
    ),
    "width": Slider(
        "width", [4, 8, 16, 32, 64, 100, 200], "The number of units in each of three hidden layers."
    ),
    "epochs": Slider(
        "epochs",
        [20, 50, 100, 200, 400, 600, 1000],
        "How many times training goes through all the points.",
    ),
}
OF_THE_PAPERS: dict[type, dict[str, Slider]] = {
    NMCB: {
        "alpha": Slider(
            "α",
            [0.1, 0.2, 0.4, 0.6, 0.9, 2.0, 4.0, 8.0],
            "How evenly mixup blends two points. With a small α, a blend stays near one of them.",
        ),
        "beta": Slider(
            "β",
            [0.0, 0.1, 0.3, 1.0, 2.0, 5.0, 10.0, 20.0],
            "The weight of the loss on blended points. At 0, NMCB is the same as GDF.",
        ),
        "ramp": Slider(
            "ramp",
            [0.0, 0.1, 0.25, 0.5, 0.75, 1.0],
            "The share of the epochs over which that weight rises from 0 to β.",
        ),
        "correlation": Slider(
            "correlation",
            [False, True],
            "Whether a learned layer gives the target for a blend, or the blended labels do.",
        ),
    },
    MIME: {
        "promotion_threshold": Slider(
            "threshold",
            [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, None],
            "A label whose probability passes this is promoted: it counts as present from then on.",
        ),
        "beta": Slider(
            "β",
            [0.0, 0.0001, 0.001, 0.01, 0.1, 0.3, 1.0],
            "The cost of information in the bottleneck. With too much, nothing is learned.",
        ),
        "warmup_epochs": Slider(
            "warm-up", [1, 2, 5, 10, 30, 50, 100], "The number of epochs before any promotion."
        ),
        "code_size": Slider(
            "code size, k", [1, 2, 4, 8, 16, 32, 64], "How many numbers each label's code has."
        ),
    },
}
MENU_HELP = {
    "method": "Choose two to four methods to compare.",
    "rule": "The decision rule, which turns probabilities into answers. It needs no new training.",
    "shape": "The pattern of the points. On the discs, a point can have several labels.",
    "optimizer": "The rule for each step. Adam fits single points much sooner than SGD.",
}


class Control(NamedTuple):
    key: str  # an argument of `boundary_playground`, or "method 1" to "method 4"
    name: str
    kind: str  # "slider", "menu", "box" or "thumbnails"
    values: list[Any]
    words: list[str]
    value: Any
    help: str
    thumbnails: Sequence[Any] = ()  # for each value, some points as x, y and a colour


def groups(settings: Settings) -> list[tuple[str, list[Control]]]:
    """Every control that matters with these settings, under its heading."""
    keys = ["", *dict.fromkeys([*settings.given, *METHODS])]
    titles = ["none", *map(settings.title, keys[1:])]
    methods = [
        Control(f"method {i}", f"method {i}", "menu", keys, titles, method, MENU_HELP["method"])
        for i, method in enumerate([*settings.methods, "", ""][:4], start=1)
    ]
    methods.append(_menu("rule", "rule", rules.CHOICES, settings.rule))

    sliders = {} if settings.shape in ("blank", OWN_SHAPE) else SYNTHETIC_DATA
    data = [shape_control(settings)]
    data += _sliders(sliders | {"seed": SEED}, vars(settings))
    training = [_menu("optimizer", "optimiser", list(OPTIMIZERS), settings.optimizer)]
    training += _sliders(TRAINING, vars(settings))

    found = [("Methods", methods)]
    for method in settings.methods:
        model, typed = settings.model(method), settings.typed(method)
        sliders = _sliders_of(model)
        for name in (name for name in ("lr", "weight_decay") if name in typed):
            sliders[name] = TRAINING[name]._replace(help="This method has a value of its own.")
        if own := _sliders(sliders, model.get_params(False), f"{method}__"):
            found.append((settings.title(method), own))
    annotator = _sliders(ANNOTATOR, vars(settings))
    return [*found, ("Data", data), ("Training", training), ("Annotator", annotator)]


def shape_control(settings: Settings) -> Control:
    sources = [settings.data if shape == OWN_SHAPE else shape for shape in settings.shapes]
    menu = _menu("shape", "shape", settings.shapes, settings.shape)
    return menu._replace(kind="thumbnails", thumbnails=list(map(_thumbnail, sources)))


@lru_cache(maxsize=4)
def _thumbnail(source: str | OwnPoints) -> list[tuple[float, float, str]]:
    problem = make_problem(source, THUMBNAIL_POINTS, 10, noise=0.03, seed=0)
    colours = {key.number: key.colour for key in problem.keys}
    points = zip(problem.train.X[:THUMBNAIL_POINTS].tolist(), problem.true_sets, strict=False)
    return [(round(x, 2), round(y, 2), colours.get(labels, GREY)) for (x, y), labels in points]


def _menu(key: str, name: str, values: list[str], value: str) -> Control:
    return Control(key, name, "menu", values, values, value, MENU_HELP[key])


def _sliders(sliders: dict[str, Slider], now: dict[str, Any], prefix: str = "") -> list[Control]:
    controls = []
    for key, slider in sliders.items():
        values = sorted({*slider.stops, now[key]}, key=lambda value: (value is None, value))
        words = ["off" if value is None else f"{value:g}" for value in values]
        kind = "box" if isinstance(now[key], bool) else "slider"
        controls.append(
            Control(prefix + key, slider.name, kind, values, words, now[key], slider.help)
        )
    return controls


def _sliders_of(model: Estimator) -> dict[str, Slider]:
    """Any number or switch that a method adds to `Learner`'s gets a range round its default."""
    paper = next((cls for cls in OF_THE_PAPERS if isinstance(model, cls)), Learner)
    sliders, shared = dict(OF_THE_PAPERS.get(paper, {})), {each.name for each in fields(paper)}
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
        help = f"The setting {each.name}, which help({type(model).__name__}) describes."
        sliders[each.name] = Slider(each.name.replace("_", " "), allowed, help)
    return sliders


def _takes(model: Estimator, name: str, value: Any) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(model).set_params(**{name: value}).check_settings()
    except Exception:  # a user's check may raise anything
        return False
    return True
