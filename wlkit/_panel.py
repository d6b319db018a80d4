"""The frame that every widget shares: controls, a status line and one picture.

Only what ipywidgets 7.7 has is used, with no threads and no browser-side links, as Colab needs.
"""

import html
from collections.abc import Iterable, Mapping
from typing import Any

import ipywidgets as w
from IPython.display import display

ROW = {"flex_flow": "row wrap", "align_items": "center"}
LABEL = {"description_width": "95px"}


class Panel(w.VBox):
    """A box of widgets around a `picture`, which stands in for it where there is no kernel."""

    def __init__(self) -> None:
        super().__init__()
        self.picture = w.Image(
            format="png", layout={"max_width": "100%", "align_self": "flex-start"}
        )
        self.status = w.HTML(layout={"min_height": "28px"})

    def say(self, text: str, *, problem: bool = False) -> None:
        colour = "#D55E00" if problem else "inherit"
        self.status.value = f'<span style="color: {colour}">{html.escape(text)}</span>'

    def _ipython_display_(self, **_: Any) -> None:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        bundle = {
            "application/vnd.jupyter.widget-view+json": view,
            "image/png": bytes(self.picture.value),
            "text/plain": "A still picture. Run this cell to get the sliders.",
        }
        display(bundle, raw=True)


def slider(
    name: str, values: Iterable[float], value: float, words: Mapping[Any, str] | None = None
) -> w.SelectionSlider:
    """A slider that stops at `values`, and at `value` too. It answers when it is let go."""
    stops = sorted({*values, value})
    return w.SelectionSlider(
        description=name,
        options=[((words or {}).get(stop, f"{stop:g}"), stop) for stop in stops],
        value=value,
        continuous_update=False,
        style=LABEL,
        layout={"width": "300px"},
    )


def menu(name: str, options: Iterable[Any], value: Any, width: int = 240) -> w.Dropdown:
    return w.Dropdown(
        description=name,
        options=list(options),
        value=value,
        style=LABEL,
        layout={"width": f"{width}px"},
    )
