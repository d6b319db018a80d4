"""A session as JSON, for canvas.js. Arrays travel as base64, which Colab passes on too."""

import base64
from typing import Any

import numpy as np
from scipy.special import expit

from wlkit.experiments.boundaries import regions
from wlkit.plots import label_sets, style
from wlkit.widgets.playground import controls, sharing
from wlkit.widgets.playground.session import Session

DASHES = {"-": [], "--": [4, 2], "-.": [5, 2, 1, 2], ":": [1, 2]}


def scene(session: Session) -> dict[str, Any]:
    """All that stays the same during a run."""
    settings, problem = session.settings, session.run.problem
    methods = [
        {"title": settings.title(method), "colour": look.colour, "dash": _dash(look)}
        for method, look in zip(settings.methods, session.looks, strict=True)
    ]
    return {
        "presets": controls.PRESET_BUTTONS,
        "groups": [
            {"title": title, "controls": [control._asdict() for control in group]}
            for title, group in controls.groups(settings, session.menus)
        ],
        "labels": problem.labels,
        "keys": [key._asdict() for key in problem.keys],
        "features": problem.features,
        "middle": problem.middle.tolist(),
        "unit": problem.unit.tolist(),
        "reach": regions.REACH,
        "tint": label_sets.TINT,
        "points": _packed(problem.train.X, "<f4"),
        "truth": _packed(problem.true_sets, "<u4"),
        "seen": {kind: _packed(problem.seen_sets(kind), "<u4") for kind in settings.kinds},
        "painted": len(settings.painted),
        "bayes": [line.round(3).tolist() for line in problem.bayes.borders]
        if problem.bayes
        else [],
        "measure": problem.measure,
        "methods": methods,
        "epochs": session.run.epochs,
        "shows": [{"words": words, **show._asdict()} for words, show in session.shows.items()],
        "show": session.show,
        "index": None if session.epoch is None else session.index,
    }


def progress(session: Session) -> dict[str, Any]:
    """All that changes during a run, besides its frames."""
    return {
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
        "accuracy": accuracy,
        "length": length,
    }


def _packed(array: np.ndarray, kind: str) -> str:
    return base64.b64encode(np.asarray(array).astype(kind).tobytes()).decode()


def _dash(look: style.Look) -> list[int]:
    return DASHES[look.line] if isinstance(look.line, str) else list(look.line[1])
