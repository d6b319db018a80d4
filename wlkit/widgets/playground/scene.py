"""A session as JSON, for the view. Arrays travel as base64, which Colab passes on too."""

import base64
from typing import Any

import numpy as np
from scipy.special import expit

from wlkit.experiments.boundaries import regions
from wlkit.experiments.boundaries.problem import Problem
from wlkit.plots import label_sets, style
from wlkit.registry import METHODS
from wlkit.training import Estimator
from wlkit.widgets.playground import controls, sharing
from wlkit.widgets.playground.session import Session

BETWEEN_DOTS = 0.05
DASHES = {"-": [], "--": [4, 2], "-.": [5, 2, 1, 2], ":": [1, 2]}


def scene(session: Session) -> dict[str, Any]:
    """All that stays the same during a run."""
    settings, problem = session.settings, session.run.problem
    titles = map(settings.title, settings.methods)
    keys = [settings.given.get(method, method) for method in settings.methods]
    preset, changes = sharing.nearest_preset(settings)
    return {
        **labelling(problem),
        "presets": controls.PRESET_BUTTONS,
        "preset": preset,
        "isChanged": bool(changes.keys() - {"seed"}),
        "groups": [
            {"title": title, "controls": [control._asdict() for control in group]}
            for title, group in controls.groups(settings)
        ],
        "shape": settings.shape,
        "points": _packed(problem.train.X, "<f4"),
        "truth": _packed(problem.true_sets, "<u4"),
        "seen": {kind: _packed(problem.seen_sets(kind), "<u4") for kind in settings.kinds},
        "aboutTags": {kind: problem.describe_tags(kind) for kind in settings.kinds},
        "painted": settings.painted,
        "bayes": _dots(problem.bayes.borders) if problem.bayes else [],
        "methods": list(map(legend_entry, titles, session.looks, keys)),
        "epochs": session.run.epochs,
        "shows": [{"words": words, **show._asdict()} for words, show in session.shows.items()],
        "show": session.show,
        "index": None if session.epoch is None else session.index,
    }


def labelling(problem: Problem) -> dict[str, Any]:
    """The names and colours of the labels, and the names and units of the axes."""
    return {
        "labels": problem.labels,
        "keys": [key._asdict() for key in problem.keys],
        "features": problem.features,
        "middle": problem.middle.tolist(),
        "unit": problem.unit.tolist(),
        "reach": regions.REACH,
        "tint": label_sets.TINT,
        "measure": problem.measure,
    }


def legend_entry(title: str, look: style.Look, method: str | Estimator) -> dict[str, Any]:
    dash = DASHES[look.line] if isinstance(look.line, str) else list(look.line[1])
    about, lesson = explain(method)
    return {"title": title, "colour": look.colour, "dash": dash, "about": about, "lesson": lesson}


def progress(session: Session) -> dict[str, Any]:
    """All that changes during a run, besides its frames."""
    this_seed = session.runs[-1].epoch / session.settings.epochs
    return {
        "done": (len(session.runs) - 1 + this_seed) / session.seeds,
        "running": session.running,
        "unfinished": session.finished_seeds < session.seeds,
        "status": session.status(),
        "trouble": bool(session.trouble),
        "line": sharing.line(session),
        "reached": session.run.reached,
        "seeds": len(session.counted_runs),
        "best": session.best(),
        "methods": [
            {
                "rule": session.rule(method),
                "remark": session.remark(method),
                "failed": bool(session.run.traces[method].error),
                "bands": session.bands(method).round(4).tolist(),
            }
            for method in session.settings.methods
        ],
    }


def frames_in(session: Session) -> list[tuple[int, int]]:
    """The method's number and the frame's, for every frame so far. The shown ones come first."""
    traces, shown = enumerate(session.run.traces.values()), session.index
    pairs = [(method, index) for method, trace in traces for index in range(len(trace.frames))]
    return sorted(pairs, key=lambda pair: abs(pair[1] - shown))


def frame(session: Session, method: int, index: int) -> dict[str, Any]:
    """The answers are decided here, by the real rule, and sent as runs of equal cells."""
    trace, rule = session.run.traces[session.settings.methods[method]], session.settings.rule
    kept = trace.frames[index]
    cells = trace.map(kept, rule).ravel()
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    accuracy, length = trace.marks(kept, rule)
    return {
        "method": method,
        "index": index,
        "sets": _packed(cells[starts], "<u4"),
        "counts": _packed(np.diff(starts, append=len(cells)), "<u2"),
        "grid": _packed(np.round(255 * expit(kept.grid)), "u1"),
        "points": _packed(np.round(255 * expit(kept.train)), "u1"),
        "promoted": None if kept.promoted is None else _packed(kept.promoted, "<u4"),
        "wrongPseudoLabels": trace.wrong_pseudo_labels(kept),
        "accuracy": accuracy,
        "length": length,
    }


def _packed(array: np.ndarray, kind: str) -> str:
    return base64.b64encode(np.asarray(array).astype(kind).tobytes()).decode()


def _dots(lines: list[np.ndarray]) -> list[list[float]]:
    """Places along the lines, at equal distances."""
    dots = []
    for line in lines:
        along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
        places = np.arange(0, along[-1], BETWEEN_DOTS)
        dots += np.transpose([np.interp(places, along, axis) for axis in line.T]).round(3).tolist()
    return dots


# What each method is, in the lines under the playground.

# A sentence, and the lesson that teaches the method.
EXPLANATIONS = {
    "ccmn": (
        "Told one absent label. It takes the rest as present, and corrects its loss for the "
        "errors that this makes.",
        "02_complementary_labels",
    ),
    "gdf": (
        "Told one absent label. It takes the rest as present. The labels that are seldom ruled "
        "out get the highest scores.",
        "02_complementary_labels",
    ),
    "nmcb": (
        "GDF with mixup. It also trains on blends of two points, to resist memorising them.",
        "03_mixup_and_nmcb",
    ),
    "an": (
        "Assume negative. Told one present label, it takes the rest as absent, and so it misses "
        "labels where they overlap.",
        "05_single_positives",
    ),
    "mime": (
        "AN with an information bottleneck. It promotes the labels that it is sure of, and then "
        "trains on these pseudo-labels.",
        "07_mime",
    ),
    "supervised": (
        "The same network, told every true label. It shows what the weak labels cost.",
        "01_labels_and_metrics",
    ),
}


def explain(method: str | Estimator) -> tuple[str, str | None]:
    """Any other of our methods has its docstring's first line. A user knows their own."""
    if not isinstance(method, str):
        return "", None
    first_line = (METHODS[method].__doc__ or "").partition("\n")[0]
    return EXPLANATIONS.get(method, (first_line, None))
