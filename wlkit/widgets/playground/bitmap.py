"""view="picture": core widgets round a bitmap, for places where the canvas cannot load.

It trains inside a control's callback, so the kernel's Interrupt is its Stop.
"""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import ipywidgets as w

from wlkit.widgets.panel import LABEL, ROW, menu
from wlkit.widgets.playground import controls
from wlkit.widgets.playground.base import Playground
from wlkit.widgets.playground.session import SEEDS, Session

REDRAW_SECONDS = 1.0  # while training
OFF = "off"  # in place of None, which a slider cannot hold
# Play's own signs come from an icon font, which Colab does not load.
PLAY_SIGNS = """<style>
.wlkit-play i { font-style: normal; font-family: sans-serif !important; }
.wlkit-play .fa-play::before { content: "\\25BA"; }
.wlkit-play .fa-pause::before { content: "II"; font-weight: bold; }
.wlkit-play .fa-stop::before { content: "\\25A0"; }
.wlkit-play .fa-retweet::before { content: "\\21BB"; }
</style>"""


class PicturePlayground(Playground):
    view = "picture"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.mark_as_live()
        self._listening = True
        self.controls: dict[str, Any] = {}
        self.presets = {
            name: self._button(words, partial(session.preset, name))
            for name, words in controls.PRESET_BUTTONS.items()
        }
        self.repeat = self._button(f"Repeat over {SEEDS} seeds", session.repeat)
        self.live = w.Checkbox(True, description="train on every change", indent=False)
        self.live.observe(lambda _: self._act(lambda: None), "value")
        self.scrubber = w.SelectionSlider(options=[1], description="epoch", continuous_update=False)
        self.scrubber.observe(self._on_look, "value")
        self.play = w.Play(interval=500).add_class("wlkit-play")
        self.play.observe(self._on_play, "value")
        self.shown = menu("show", session.shows, session.show, width=330)
        self.shown.observe(self._on_look, "value")
        self._groups, self._line = w.Box(layout={"flex_flow": "row wrap"}), w.HTML()
        self.children = [
            w.Box([*self.presets.values(), self.repeat, self.live], layout=ROW),
            self.status,
            self._groups,
            w.Box([self.play, self.scrubber, self.shown, w.HTML(PLAY_SIGNS)], layout=ROW),
            self.tiles,
            self._line,
        ]
        self._refresh()

    def _button(self, words: str, action: Callable[[], None]) -> w.Button:
        button = w.Button(description=words, layout={"width": "auto"})
        button.on_click(lambda _: self._act(action, train=True))
        return button

    def _act(self, action: Callable[[], None], train: bool = False) -> None:
        if not self._listening:
            return
        try:
            action()
        except ValueError as error:  # in a callback, it would go unseen
            self.say(str(error), problem=True)
            return
        self._set_controls()
        if not (train or self.live.value):
            self.say("Paused. Tick “train on every change” to train with these settings.")
            return
        self.session.stopped = False
        try:
            while self.session.running:
                self.say(self.session.status())
                self.session.work(REDRAW_SECONDS)
                if self.session.running:
                    self.draw()
        except KeyboardInterrupt:
            self.session.stopped = True
        self._refresh()

    def _on_look(self, _: Any) -> None:
        if self._listening:
            self.session.epoch, self.session.show = self.scrubber.value, self.shown.value
            self._refresh()

    def _on_play(self, change: Any) -> None:
        if self._listening:
            self.scrubber.index = change["new"]

    def _refresh(self) -> None:
        session = self.session
        self._set_controls()
        with self._quietly():
            self.scrubber.options = session.run.epochs[: max(1, session.run.reached)]
            self.play.max = len(self.scrubber.options) - 1
            self.scrubber.index = self.play.value = session.index
            self.shown.options = list(session.shows)
            self.shown.value = session.show
        self.draw()
        self.keep()
        self.say(session.status())
        self._line.value = f'<code style="user-select: all">{html.escape(self.caption())}</code>'

    def _set_controls(self) -> None:
        groups = controls.groups(self.session.settings, self.session.menus)
        every = [control for _, group in groups for control in group]
        fits = [(c.key, _held(c.value) in self._values(c.key)) for c in every]
        if fits != [(key, True) for key in self.controls]:
            self.controls = {control.key: self._widget(control) for control in every}
            self._groups.children = [
                w.VBox(
                    [w.HTML(f"<b>{html.escape(title)}</b>"), *(self.controls[c.key] for c in group)]
                )
                for title, group in groups
            ]
        with self._quietly():
            for control in every:
                self.controls[control.key].value = _held(control.value)

    def _values(self, key: str) -> list[Any]:
        options = getattr(self.controls.get(key), "options", [("no", False), ("yes", True)])
        return [value for _, value in options]

    def _widget(self, control: controls.Control) -> w.ValueWidget:
        shared = {"description": control.name, "style": LABEL, "layout": {"width": "290px"}}
        options = list(zip(control.words, map(_held, control.values), strict=True))
        if control.kind == "box":
            widget = w.Checkbox(control.value, **shared)
        elif control.kind == "menu":
            widget = w.Dropdown(options=options, value=control.value, **shared)
        else:
            widget = w.SelectionSlider(options=options, continuous_update=False, **shared)

        def on_change(change: Any) -> None:
            is_off = control.kind == "slider" and change["new"] == OFF
            self._act(partial(self.session.move, control.key, None if is_off else change["new"]))

        widget.observe(on_change, "value")
        return widget

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Move controls without setting off their callbacks."""
        self._listening = False
        try:
            yield
        finally:
            self._listening = True


def _held(value: Any) -> Any:
    return OFF if value is None else value
