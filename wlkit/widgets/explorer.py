"""A figure that is drawn again whenever one of its controls moves."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from wlkit.plots.style import Figure
from wlkit.widgets.panel import ROW, Panel


class Explorer(Panel):
    """Redraw `draw(**values)` whenever one of the controls, given by keyword, changes."""

    def __init__(self, draw: Callable[..., Figure], **controls: w.ValueWidget) -> None:
        super().__init__()
        self.mark_as_live()
        self.controls, self._draw = controls, draw
        self.children = [w.Box(list(controls.values()), layout=ROW), self.status, self.tiles]
        self.draw()
        for control in controls.values():
            control.observe(self._on_change, "value")

    def figure(self) -> Figure:
        return self._draw(**{name: control.value for name, control in self.controls.items()})

    def caption(self) -> str:
        return "; ".join(f"{c.description}: {_in_words(c)}" for c in self.controls.values())

    def _on_change(self, _: Any) -> None:
        self.say("Working…")
        try:
            self.draw()
        except ValueError as error:  # in a callback, an exception would go unseen
            self.say(str(error), problem=True)
        else:
            self.keep()
            self.say("")


def _in_words(control: Any) -> Any:
    """ipywidgets leaves a slider's `label` empty while it is at its first stop."""
    return control.options[control.index][0] if hasattr(control, "options") else control.value
