"""What one playground is doing and showing. It knows no view."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wlkit.experiments.boundaries import regions
from wlkit.experiments.boundaries.engine import BoundaryRun, Frame, NoLabelsError, Trace, curves
from wlkit.experiments.boundaries.rules import DEFAULT, rule_for
from wlkit.experiments.boundaries.settings import PRESETS, Settings
from wlkit.experiments.table_cells import plus_minus
from wlkit.plots import style
from wlkit.training import DivergenceError, Learner

SEEDS = 5  # for the repeat button
REMEMBERED_LOGITS = 20_000_000  # of earlier runs, at 4 bytes each
ANSWERS = "the answers"
SEVERAL_LABELS = "Many points now have no label or several, so each method uses its own rule."


class Show(NamedTuple):
    """What the maps show: the answers, one `label`'s probability, or where a `pair` differ."""

    label: int | None = None
    pair: tuple[int, int] | None = None


class Session:
    def __init__(self, settings: Settings) -> None:
        self._memory: dict[Any, Trace] = {}
        self.show, self.starts = ANSWERS, 0
        self.start(settings)

    def start(self, settings: Settings) -> None:
        """Drop the run in hand for one with these settings. `work` trains it."""
        self.runs = [BoundaryRun(settings, self._memory)]
        self.settings, self.seeds, self.stopped, self.trouble = settings, 1, False, ""
        self.epoch: float | None = None  # the one to show; None is the latest
        self.starts += 1
        if self.show not in self.shows:
            self.show = ANSWERS
        self._forget_the_oldest()

    def move(self, key: str, value: Any) -> None:
        """Act on one of `controls.groups`."""
        if key.startswith("method ") and "__" not in key:
            slot, menus = int(key[-1]) - 1, [*self.settings.methods, "", ""]
            if value and value in menus:  # the two change places
                menus[menus.index(value)] = menus[slot]
            menus[slot] = value
            methods = list(filter(None, menus))
            self.start(self.settings.changed(methods=methods, epochs=self.settings.epochs))
        elif key == "shape":
            self.start(self.settings.changed(shape=value, painted=()))
        elif key == "rule":  # which needs no training, so the runs stay
            self.settings, self.starts = self.settings.changed(rule=value), self.starts + 1
            for run in self.runs:
                run.settings = replace(run.settings, rule=value)
        else:
            self.start(self.settings.changed(**{key: value}))

    def preset(self, name: str) -> None:
        """The lesson's picture, or its training on the points that the user has painted.

        The user's own methods and data stay in the menus.
        """
        self.show, now = ANSWERS, self.settings
        preset = replace(PRESETS[name], given=self._given_beside(name), data=now.data)
        self.start(replace(preset, shape=now.shape, painted=now.painted) if now.painted else preset)

    def repeat(self) -> None:
        self.seeds, self.stopped = max(self.seeds, SEEDS), False

    def complain(self, trouble: str) -> None:
        """Say why a move was refused. The controls go back to the settings that are in use."""
        self.trouble, self.starts = trouble, self.starts + 1

    def work(self, seconds: float = math.inf, stop_at: int | None = None) -> None:
        """Train for about this long, and stop for good at that epoch."""
        while self.running:
            if self.runs[-1].finished:
                following = replace(self.settings, seed=self.settings.seed + len(self.runs))
                self.runs.append(BoundaryRun(following, self._memory))
            run = self.runs[-1].train(seconds, stop_at or math.inf)
            self.stopped = stop_at is not None and run.epoch >= stop_at and not run.finished
            if seconds < math.inf:
                return

    @property
    def run(self) -> BoundaryRun:
        """The first seed's, which the maps show."""
        return self.runs[0]

    @property
    def running(self) -> bool:
        return not self.stopped and self.finished_seeds < self.seeds

    @property
    def finished_seeds(self) -> int:
        return sum(run.finished for run in self.runs)

    @property
    def counted_runs(self) -> list[BoundaryRun]:
        return [self.run, *(run for run in self.runs[1:] if run.finished)]

    @property
    def index(self) -> int:
        """The number of the frame that is shown."""
        reached = np.array(self.run.epochs[: max(1, self.run.reached)])
        return len(reached) - 1 if self.epoch is None else int(abs(reached - self.epoch).argmin())

    @property
    def shows(self) -> dict[str, Show]:
        titles = list(map(self.settings.title, self.settings.methods))
        shows = {ANSWERS: Show()}
        for label, name in enumerate(self.run.problem.labels):
            shows[f"probability of {name}"] = Show(label=label)
        for a, b in zip(*np.triu_indices(len(titles), 1), strict=True):
            shows[f"where {titles[a]} and {titles[b]} disagree"] = Show(pair=(int(a), int(b)))
        return shows

    @property
    def looks(self) -> list[style.Look]:
        """Each method's colour and line. A user's own gets one that no other here has."""
        given = self.settings.given
        return style.looks_of([f"_{m}" if m in given else m for m in self.settings.methods])

    def frame(self, method: str) -> Frame | None:
        frames = self.run.traces[method].frames
        return frames[self.index] if self.index < len(frames) else None

    def rule(self, method: str) -> str:
        trace = self.run.traces[method]
        rule = rule_for(trace.model, self.settings.rule)
        return trace.own_rule if rule == DEFAULT else rule

    def remark(self, method: str) -> str:
        """What went wrong with this method, or what a reader must know of it."""
        trace = self.run.traces[method]
        if isinstance(trace.error, DivergenceError):
            return f"It diverged in epoch {trace.epoch + 1}. Lower the learning rate."
        if isinstance(trace.error, NoLabelsError):
            return str(trace.error)
        if trace.error:
            return f"{type(trace.error).__name__}: {trace.error}"
        model, remarks = trace.model, [trace.warning]
        is_own = isinstance(self.settings.given.get(method), Learner)
        if isinstance(model, Learner) and (
            is_own or {"lr", "optimizer"} & self.settings.typed(method)
        ):
            remarks.append(f"{model.optimizer} at {model.lr:g}.")  # the user's, or the sliders'
            if model.epochs < self.settings.epochs:
                remarks.append(f"It stops after its own {model.epochs} epochs.")
        if getattr(model, "is_the_ceiling", False):
            remarks.append("It is given clean labels.")
        if self.seeds > 1:
            remarks.append(self._over_the_seeds(method))
        return " ".join(filter(None, remarks))

    def bands(self, method: str) -> np.ndarray:
        """The mean, least and most over the seeds, of each frame's accuracy and length."""
        series = [run.series(method) for run in self.counted_runs]
        frames = min(map(len, series))
        values = np.array([marks[:frames] for marks in series]).reshape(len(series), frames, 2)
        return np.stack([values.mean(axis=0), values.min(axis=0), values.max(axis=0)])

    def best(self) -> list[float] | None:
        """The Bayes rule's accuracy and length, if it is known."""
        known = [run.problem.bayes[1:] for run in self.counted_runs if run.problem.bayes]
        return np.mean(known, axis=0).tolist() if known else None

    def table(self) -> pd.DataFrame:
        return curves(self.counted_runs)

    def status(self) -> str:
        has_changed = self.settings.shape == "circles" and not self.settings.has_one_label
        return self.trouble or self._progress() + (f" {SEVERAL_LABELS}" if has_changed else "")

    def _progress(self) -> str:
        if not len(self.run.problem.train):
            return "Choose a label under “paint”, and draw on any map."
        if not self.run.finished:
            doing = "Stopped" if self.stopped else "Training:"
            return f"{doing} at epoch {self.run.epoch} of {self.settings.epochs}."
        if self.running:
            return f"Training seed {self.finished_seeds + 1} of {self.seeds}."
        traces = [pair for run in self.counted_runs for pair in run.traces.items()]
        failed = dict.fromkeys(self.settings.title(method) for method, t in traces if t.error)
        ending = f" {' and '.join(failed)} failed or diverged." if failed else ""
        if self.seeds == 1:
            return f"Done.{ending} This is one seed: repeat it before you trust a small difference."
        start = "Done:" if self.finished_seeds == self.seeds else "Stopped after"
        count = f"{self.finished_seeds} of {self.seeds} seeds"
        return f"{start} {count}.{ending} The captions give the last epoch's mean ± deviation."

    def _over_the_seeds(self, method: str) -> str:
        every = (run.series(method) for run in self.counted_runs)
        ends = pd.DataFrame(series[-1] for series in every if len(series) == len(self.run.epochs))
        if len(ends) < 2:
            return ""
        accuracy = plus_minus(ends["accuracy"].mean(), ends["accuracy"].std())
        length = plus_minus(ends["length"].mean(), ends["length"].std(), 1)
        return f"{len(ends)} seeds: {accuracy}, {length}."

    def _given_beside(self, preset: str) -> dict[str, Any]:
        """A user's method that has taken the name of one of the preset's gets another."""
        taken = PRESETS[preset].methods
        return {f"my {k}" if k in taken else k: v for k, v in self.settings.given.items()}

    def _forget_the_oldest(self) -> None:
        def size(trace: Trace) -> int:
            places = regions.COARSE**2 + len(trace.problem.train) + len(trace.problem.test)
            return places * len(trace.problem.labels) * len(trace.mapped)

        while sum(map(size, self._memory.values())) > REMEMBERED_LOGITS:
            del self._memory[next(iter(self._memory))]
