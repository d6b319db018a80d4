"""A figure that is drawn again whenever one of its controls moves."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from wlkit._panel import ROW, Panel
from wlkit.plots.style import Figure


class Explorer(Panel):
    """Redraw `draw(**values)` whenever one of the controls, given by keyword, changes."""

    def __init__(self, draw: Callable[..., Figure], **controls: w.ValueWidget) -> None:
        super().__init__()
        self.controls, self._draw = controls, draw
        self.children = [w.Box(list(controls.values()), layout=ROW), self.picture, self.status]
        self._redraw()
        for control in controls.values():
            control.observe(self._on_change, "value")

    def _redraw(self) -> None:
        values = {name: control.value for name, control in self.controls.items()}
        self.picture.value = self._draw(**values)._repr_png_()

    def _on_change(self, _: Any) -> None:
        self.say("Working…")
        try:
            self._redraw()
        except ValueError as error:  # in a callback, an exception would go unseen
            self.say(str(error), problem=True)
        else:
            self.say("")
