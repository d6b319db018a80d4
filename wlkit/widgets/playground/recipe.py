"""What the browser's trainer needs in order to take over from a session, as JSON."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from wlkit.experiments.boundaries.problem import Problem
from wlkit.experiments.boundaries.settings import OWN_SHAPE, PRESETS, Settings
from wlkit.plots import label_sets, style
from wlkit.widgets.playground import controls, scene, scripts
from wlkit.widgets.playground.session import SEVERAL_LABELS

# The methods that trainer/methods.js has, with what each is told and its default rule.
IN_THE_BROWSER = {
    "ccmn": ("absent", "p > 0.5"),
    "gdf": ("absent", "top fifth of the range"),
    "nmcb": ("absent", "top fifth of the range"),
    "an": ("present", "upper half of the range"),
    "mime": ("present", "upper half of the range"),
    "supervised": ("clean", "p > 0.5"),
}
EVERY_CONTROL = Settings(methods=("nmcb", "mime"))


def recipe(settings: Settings) -> dict[str, Any]:
    shapes = {
        shape: scene.labelling(replace(EVERY_CONTROL, shape=shape).problem)
        for shape in EVERY_CONTROL.shapes
    }
    if settings.data:
        problem = replace(settings, shape=OWN_SHAPE, painted=()).problem
        shapes[OWN_SHAPE] = scene.labelling(problem) | {"points": _points_of(problem)}
    return {
        "trainer": scripts.trainer(),
        "buttons": controls.PRESET_BUTTONS,
        "presets": _presets(),
        "controls": _controls(settings),
        "shapes": shapes,
        "methods": {
            key: scene.legend_entry(style.title_of(key), style.look_of(key), key)
            | {"kind": kind, "rule": rule}
            for key, (kind, rule) in IN_THE_BROWSER.items()
        },
        "severalLabels": SEVERAL_LABELS,
        **start(settings),
    }


def start(settings: Settings) -> dict[str, Any]:
    """The nearest state that the browser can train, and a notice of how that differs."""
    keys = _keys_in_the_browser(settings)
    able = list(keys.values())
    spare = [method for method in ("gdf", "an") if method not in able]
    methods = tuple(able + spare[: max(0, 2 - len(able))])
    changed = settings.of_methods.items()
    of_methods = {key: v for key, v in changed if key[0] not in settings.given}
    of_methods |= {(keys[method], name): v for (method, name), v in changed if method in keys}
    state = _state(replace(settings, methods=methods, given={}, of_methods=of_methods))
    notice = "The browser has taken over, with random numbers of its own."
    lost = [settings.title(method) for method in settings.methods if method not in keys]
    own = (f"{keys[method]}__{name}" for method, name in settings.of_methods if method in keys)
    if lost := lost + [key for key in own if key not in state]:
        notice += f" It leaves out {', '.join(lost)}, which only Python has."
    return {"state": state, "notice": notice}


def can_repeat(settings: Settings) -> bool:
    """Whether the browser can train each of these methods."""
    return len(_keys_in_the_browser(settings)) == len(settings.methods)


def _keys_in_the_browser(settings: Settings) -> dict[str, str]:
    """By each method's name here, which may be the user's own name for one of ours."""
    keys: dict[str, str] = {}
    for method in settings.methods:
        key = settings.given.get(method, method)
        if isinstance(key, str) and key in IN_THE_BROWSER and key not in keys.values():
            keys[method] = key
    return keys


def _state(settings: Settings) -> dict[str, Any]:
    state = settings.plain()
    for method in EVERY_CONTROL.methods:
        model = settings.model(method)
        for name in controls.OF_THE_PAPERS[type(model)]:
            state[f"{method}__{name}"] = getattr(model, name)
    return state


@cache
def _presets() -> dict[str, dict[str, Any]]:
    return {name: _state(preset) for name, preset in PRESETS.items()}


def _controls(settings: Settings) -> dict[str, dict[str, Any]]:
    found = {c.key: c._asdict() for _, group in controls.groups(EVERY_CONTROL) for c in group}
    found["shape"] = controls.shape_control(settings)._asdict()
    titles = ["none", *map(style.title_of, IN_THE_BROWSER)]
    for slot in range(1, 5):
        found[f"method {slot}"] |= {"values": ["", *IN_THE_BROWSER], "words": titles}
    return found


def _points_of(problem: Problem) -> dict[str, list[list[float]]]:
    """Each point is x, y and its set's number."""
    parts = {"train": problem.train, "test": problem.test}
    return {
        name: np.column_stack([part.X, label_sets.set_numbers(part.Y)]).round(3).tolist()
        for name, part in parts.items()
    }
