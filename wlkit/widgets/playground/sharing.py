"""One line of Python that gives a playground's picture again."""

from typing import Any

from torch import nn

from wlkit.experiments.boundaries.settings import OWN_SHAPE, PRESETS, Settings
from wlkit.training import Estimator
from wlkit.widgets.playground.session import ANSWERS, Session

MOST_ROWS = 300  # of a user's own data, for it to be written out in the line


def line(session: Session, view: str = "canvas") -> str:
    """A user's own class, module or larger data must be defined first."""
    settings, run = session.settings, session.run
    preset, changes = nearest_preset(settings)
    arguments = {name: repr(value) for name, value in changes.items()}
    if settings.given.keys() & set(settings.methods):
        written = {m: _method(settings.given.get(m, m)) for m in settings.methods}
        arguments["methods"] = "{" + ", ".join(f"{m!r}: {w}" for m, w in written.items()) + "}"
        arguments["epochs"] = repr(settings.epochs)  # or a method's own would lengthen the run
    if settings.data and settings.shape == OWN_SHAPE:
        X, Y = settings.data.X, settings.data.Y
        fits = len(X) <= MOST_ROWS and X.columns.is_unique
        arguments["data"] = repr((X.to_dict("list"), Y.to_dict("list"))) if fits else "(X, Y)"
        del arguments["shape"]
    is_the_latest = session.epoch is None and session.running
    if run.reached and session.index < len(run.epochs) - 1 and not is_the_latest:
        arguments["epoch"] = repr(run.epochs[session.index])
    if session.stopped and not run.finished:
        arguments["stop_at"] = repr(max(1, run.epoch))
    if session.finished_seeds > 1:
        arguments["repeats"] = repr(session.finished_seeds)
    if session.show != ANSWERS:
        arguments["show"] = repr(session.show)
    if view != "canvas":
        arguments["view"] = repr(view)

    words = [] if preset == "paper" else [repr(preset)]
    words += [f"{k}={v}" if k.isidentifier() else f"**{{{k!r}: {v}}}" for k, v in arguments.items()]
    return f"import wlkit; wlkit.widgets.boundary_playground({', '.join(words)})"


def nearest_preset(settings: Settings) -> tuple[str, dict[str, Any]]:
    """Its name, and the arguments that differ from it."""
    own = _values_in_use(settings)
    changes = {name: _differences(settings, own, preset) for name, preset in PRESETS.items()}
    return min(changes.items(), key=lambda pair: len(pair[1]))


def _values_in_use(settings: Settings) -> dict[str, dict[str, Any]]:
    """The settings of each method that is shown or followed, if it or any preset changes one."""
    in_use = {*settings.methods, *map(settings.follows, settings.methods)}
    changed = {method for each in (settings, *PRESETS.values()) for method, _ in each.of_methods}
    return {method: settings.model(method).get_params(False) for method in changed & in_use}


def _differences(
    settings: Settings, own: dict[str, dict[str, Any]], preset: Settings
) -> dict[str, Any]:
    changes = {k: v for k, v in settings.plain().items() if v != getattr(preset, k)}
    for method, name in {**preset.of_methods, **settings.of_methods}:
        if name in own.get(method, ()):
            value = own[method][name]
            if (method, name) not in preset.of_methods or value != preset.of_methods[method, name]:
                changes[f"{method}__{name}"] = value
    return changes


def _method(method: str | Estimator) -> str:
    if isinstance(method, str):
        return repr(method)
    listed = ", ".join(
        f"{name}={name if isinstance(value, nn.Module) else repr(value)}"
        for name, value in method.chosen_settings().items()
    )
    name = type(method).__name__
    return f"wlkit.{name}({listed})" if method.is_built_in else f"{name}({listed})"
