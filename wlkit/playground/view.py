"""The playground's controls, around its picture."""

import html
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import ipywidgets as w

from wlkit._checks import check_choice, check_number
from wlkit._panel import LABEL, ROW, Panel, menu, slider
from wlkit._trials import summary
from wlkit.datasets.planar import SHAPES
from wlkit.models import METHODS
from wlkit.playground.engine import BoundaryRun, Trace, curves
from wlkit.playground.picture import WIDTH, BoundaryPicture
from wlkit.playground.settings import PRESETS, Settings
from wlkit.plots.style import title_of
from wlkit.training.learner import OPTIMIZERS

SLIDERS: dict[str, tuple[str, list[Any]]] = {
    "points": ("points", [25, 50, 100, 200, 400, 800, 1600, 3200]),
    "test_points": ("test points", [200, 500, 2000]),
    "noise": ("noise", [0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]),
    "seed": ("seed", list(range(20))),
    "alpha": ("α", [0.1, 0.2, 0.4, 0.6, 0.9, 2.0, 4.0, 8.0]),
    "beta": ("β", [0.0, 0.1, 0.3, 1.0, 2.0, 5.0, 10.0, 20.0]),
    "ramp": ("ramp", [0.0, 0.1, 0.25, 0.5, 0.75, 1.0]),
    "width": ("width", [4, 8, 16, 32, 64, 100, 200]),
    "lr": ("learning rate", [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]),
    "weight_decay": ("weight decay", [0.0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03]),
    "epochs": ("epochs", [20, 50, 100, 200, 400, 600, 1000]),
}
GROUPS = {
    "Data": ["shape", "points", "test_points", "noise", "seed"],
    "Training": ["optimizer", "lr", "weight_decay", "width", "epochs"],
    "NMCB's mixup": ["alpha", "beta", "ramp", "correlation"],
}
PRESET_BUTTONS = {
    "paper": "The paper's settings",
    "memorisation": "Memorisation",
    "repair": "Mixup's repair",
    "failure": "A failure",
}
SEEDS = 5  # for the repeat button
REDRAW_SECONDS = 0.4  # while training
REMEMBERED_TRACES = 48  # 1.3 MB each


def boundary_playground(
    preset: str = "paper", *, epoch: int | None = None, repeats: int = 1, **settings: Any
) -> "Playground":
    """Train two to four methods side by side on points in a plane, with sliders.

    Parameters
    ----------
    preset : where to start: "paper", "memorisation", "repair" or "failure".
    epoch : the epoch to show, or the nearest that was mapped. By default the last.
    repeats : the number of seeds behind the curves.
    settings : changes to the preset. `methods` (keys of `wlkit.METHODS`), `shape` ("circles" or
        "discs"), `points`, `test_points`, `noise`, `seed`, `optimizer`, `lr`, `weight_decay`,
        `width`, `epochs`, and NMCB's `alpha`, `beta`, `ramp` and `correlation`.

    The result's `code` is a line of Python that gives its current picture, and `table()` gives
    the numbers behind its curves.
    """
    check_choice("preset", preset, PRESETS)
    check_number("repeats", repeats, at_least=1, at_most=20, whole=True)
    if epoch is not None:
        check_number("epoch", epoch, at_least=1)
    for name in settings:
        check_choice("Each setting", name, asdict(PRESETS[preset]))
    return Playground(replace(PRESETS[preset], **settings), epoch, repeats)


class Playground(Panel):
    def __init__(self, settings: Settings, epoch: int | None, repeats: int) -> None:
        super().__init__()
        self._memory: dict[Any, Trace] = {}
        self._others: list[BoundaryRun] = []
        self._listening = True
        self._make_controls(settings)
        self._lay_out()
        self._painter = BoundaryPicture(BoundaryRun(settings))
        self._train(settings)
        if repeats > 1:
            self._repeat(repeats)
        if epoch is not None:
            distances = [abs(mapped - epoch) for mapped in self.run.epochs]
            self.scrubber.value = distances.index(min(distances))

    @property
    def code(self) -> str:
        """One line of Python that gives the current picture."""
        arguments = self.run.settings.changes()
        if self.scrubber.value < len(self.run.epochs) - 1:
            arguments["epoch"] = self.run.epochs[self.scrubber.value]
        if self._others:
            arguments["repeats"] = 1 + len(self._others)
        listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        return f"wlkit.widgets.boundary_playground({listed})"

    def __str__(self) -> str:
        return self.code

    def table(self) -> Any:
        """Accuracy and boundary length for each method, seed and mapped epoch."""
        return curves([self.run, *self._others])

    def _make_controls(self, settings: Settings) -> None:
        self.controls: dict[str, Any] = {
            "shape": menu("shape", SHAPES, settings.shape),
            "optimizer": menu("optimiser", OPTIMIZERS, settings.optimizer),
            "correlation": w.Checkbox(
                settings.correlation, description="correlation layer", style=LABEL
            ),
            **{
                k: slider(name, values, getattr(settings, k))
                for k, (name, values) in SLIDERS.items()
            },
        }
        options = [("none", ""), *((title_of(method), method) for method in METHODS)]
        self.methods = [
            w.Dropdown(options=options, value=method, layout={"width": "135px"})
            for method in _four(settings.methods)
        ]
        for control in [*self.controls.values(), *self.methods]:
            control.observe(self._on_setting, "value")

        self.presets = {
            name: w.Button(description=text, layout={"width": "170px"})
            for name, text in PRESET_BUTTONS.items()
        }
        for name, button in self.presets.items():
            button.on_click(lambda _, name=name: self._on_preset(name))
        self.live = w.Checkbox(True, description="train on every change", indent=False)
        self.live.layout.width = "170px"
        self.live.observe(self._on_setting, "value")
        self.repeat = w.Button(description=f"Repeat over {SEEDS} seeds", layout={"width": "170px"})
        self.repeat.on_click(lambda _: self._repeat(SEEDS))

        self.scrubber = w.IntSlider(description="epoch", readout=False, continuous_update=False)
        self.scrubber.layout.flex = "1 1 250px"
        self.scrubber.observe(self._on_scrub, "value")
        self.play = w.Play(interval=200)
        self.play.observe(self._on_play, "value")
        self._code = w.HTML()

    def _lay_out(self) -> None:
        def heading(text: str) -> w.HTML:
            return w.HTML(f"<b>{text}</b>", layout={"min_width": "65px"})

        columns = [
            w.VBox([heading(title), *(self.controls[name] for name in names)])
            for title, names in GROUPS.items()
        ]
        self.layout.max_width = f"{WIDTH + 10}px"
        self.children = [
            w.Box([heading("Presets"), *self.presets.values()], layout=ROW),
            w.Box([heading("Methods"), *self.methods, self.live], layout=ROW),
            w.Box(columns, layout={"flex_flow": "row wrap"}),
            self.picture,
            w.Box([self.play, self.scrubber, self.repeat], layout=ROW),
            self.status,
            self._code,
        ]

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Move controls without setting off their callbacks."""
        self._listening = False
        try:
            yield
        finally:
            self._listening = True

    def _on_setting(self, _: Any) -> None:
        if not self._listening:
            return
        if not self.live.value:
            self.say("Paused. Tick “train on every change” to train with these settings.")
            return
        values = {name: control.value for name, control in self.controls.items()}
        try:
            self._train(Settings(methods=tuple(m.value for m in self.methods if m.value), **values))
        except ValueError as error:  # in a callback, an exception would go unseen
            self.say(str(error), problem=True)

    def _on_preset(self, name: str) -> None:
        settings = replace(PRESETS[name], seed=self.controls["seed"].value)
        with self._quietly():
            for key, control in self.controls.items():
                control.value = getattr(settings, key)
            for control, method in zip(self.methods, _four(settings.methods), strict=True):
                control.value = method
        self._train(settings)

    def _on_play(self, change: Any) -> None:
        if self._listening:
            self.scrubber.value = change["new"]

    def _on_scrub(self, _: Any) -> None:
        if self._listening:
            self._show()

    def _train(self, settings: Settings) -> None:
        self.say("Training…")
        self.run, self._others = BoundaryRun(settings, self._memory), []
        self._painter = self._painter.switch_to(self.run)
        frame, drawn = len(self.run.epochs) - 1, 0.0
        try:
            for frame in self.run.steps():
                if time.perf_counter() - drawn > REDRAW_SECONDS:
                    self.picture.value = self._painter.png(frame, so_far=True)
                    drawn = time.perf_counter()
            self.say(self._summary())
        except KeyboardInterrupt:
            frame = max(0, min(len(trace.logits) for trace in self.run.traces.values()) - 1)
            self.say("Interrupted. Move a control to train again.", problem=True)
        with self._quietly():
            self.scrubber.max = self.play.max = frame
            self.scrubber.value, self.play.value = frame, 0
        self._show()

    def _repeat(self, seeds: int) -> None:
        if not self.run.finished:  # it was interrupted
            self._train(self.run.settings)
        self._others, first = [], self.run.settings
        try:
            for step in range(1, seeds):
                self.say(f"Training seed {step + 1} of {seeds}…")
                settings = replace(first, seed=first.seed + step)
                self._others.append(BoundaryRun(settings, self._memory).finish())
                self._show()
        except KeyboardInterrupt:
            self._show()
        self.say(self._summary())

    def _show(self) -> None:
        self.picture.value = self._painter.png(self.scrubber.value, others=self._others)
        self._code.value = f'<code style="user-select: all">{html.escape(self.code)}</code>'
        while len(self._memory) > REMEMBERED_TRACES:
            del self._memory[next(iter(self._memory))]

    def _summary(self) -> str:
        table = self.table()
        last = table[table["epoch"] == self.run.epochs[-1]]
        ended = last["method"].value_counts()
        lost = [title_of(m) for m in self.run.traces if ended.get(m, 0) <= len(self._others)]
        warning = f"{' and '.join(lost)} diverged; lower the learning rate. " if lost else ""
        if not self._others:
            return (
                f"{warning}Done. This is one seed: repeat it before you trust a small difference."
            )
        figures = "; ".join(
            f"{title_of(str(method))} {row['accuracy']}, {row['length']}"
            for method, row in summary(last, "accuracy", "length").iterrows()
        )
        return f"{warning}Final accuracy and length, mean ± standard deviation: {figures}."


def _four(methods: tuple[str, ...]) -> list[str]:
    return [*methods, "", ""][:4]
