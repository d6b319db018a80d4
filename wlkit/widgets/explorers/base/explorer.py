"""An explorer as a notebook's output: a static image, which a script turns into the live figure."""

import base64
import hashlib
import html
import io
import json
import math
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from wlkit.plots.style import INK, Figure
from wlkit.widgets.explorers.base.controls import Control, Positions, Slice, Varying
from wlkit.widgets.explorers.base.marks import Plot
from wlkit.widgets.explorers.base.picture import picture, sentence
from wlkit.widgets.playground.scripts import joined

HERE = Path(__file__).parent
OUTPUT = """<div class="wlkit-explorer wlkit-{key} tex2jax_ignore mathjax_ignore">
<img src="data:image/png;base64,{png}" alt="{words}" style="max-width: 100%">
<p>A static image. To move it, run its cell or trust the notebook.</p>
</div>
<script>(() => {{
{script}
openAll(".wlkit-{key}", {scene});
}})();</script>"""


class Explorer:
    """Some `plots`, the `controls` that change them, and an `equation` in pieces to show above.

    `pictured` gives the controls' positions in the static image, if their start shows too little.
    """

    def __init__(
        self,
        controls: Sequence[Control],
        plots: Sequence[Plot],
        equation: Sequence[Any] = (),
        pictured: Positions | None = None,
    ) -> None:
        self.controls, self.plots, self.equation = controls, plots, equation
        self.pictured = {control: control.start for control in controls} | dict(pictured or {})

    def figure(self, positions: Positions | None = None) -> Figure:
        """The static image, with some controls moved to these positions."""
        caption = "   ".join([sentence(self._at(self.equation, positions)), self._set(positions)])
        return picture(self._at(self.plots, positions), caption.strip())

    def notes(self, positions: Positions | None = None) -> list[str]:
        """The sentence under each plot."""
        return [sentence(self._at(plot.note, positions)) for plot in self.plots]

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self._set(None), *self.notes()]))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        png = base64.b64encode(_small_png(self.figure())).decode()
        scene = json.dumps(self._scene(), separators=(",", ":"), ensure_ascii=False)
        scene = scene.replace("<", "\\u003c")  # so that no text can end the script
        page = OUTPUT.format(
            key=hashlib.sha256(scene.encode()).hexdigest()[:12],
            png=png,
            words=html.escape(" ".join(repr(self).splitlines())),
            script=joined(HERE / "explorer.js"),
            scene=scene,
        )
        return {"text/html": page, "image/png": png}

    def _set(self, positions: Positions | None) -> str:
        chosen = self.pictured | dict(positions or {})
        shown = [control for control in self.controls if control.kind != "button"]
        return "; ".join(f"{c.name}: {c.words[chosen[c]]}" for c in shown)

    def _at(self, value: Any, positions: Positions | None) -> Any:
        return _resolved(value, self.pictured | dict(positions or {}))

    def _scene(self) -> dict[str, Any]:
        """For explorer.js. Each `Varying` is sent once, as a table that the marks refer to."""
        numbers: dict[Varying, int] = {}
        tables: list[dict[str, Any]] = []

        def encoded(value: Any) -> Any:
            if isinstance(value, Varying):
                if value not in numbers:
                    on = [self.controls.index(control) for control in value.controls]
                    table = {"on": on, "values": encoded(value.values)}
                    numbers[value] = len(tables)
                    tables.append(table)
                return {"table": numbers[value]}
            if is_dataclass(value):
                parts = {field.name: encoded(getattr(value, field.name)) for field in fields(value)}
                return {"kind": type(value).__name__} | parts
            if isinstance(value, str | bool):
                return value
            if isinstance(value, int | np.integer):
                return int(value)
            if isinstance(value, float | np.floating):
                return _short(float(value))
            return [encoded(item) for item in value]

        return {
            "controls": [
                {"name": c.name, "kind": c.kind, "words": c.words, "start": c.start}
                for c in self.controls
            ],
            "plots": encoded(self.plots),
            "equation": encoded(self.equation),
            "tables": tables,
            "ink": INK,
            "style": (HERE / "style.css").read_text(encoding="utf-8"),
        }


def _small_png(figure: Figure) -> bytes:
    """With a palette of 256 colours, which takes a third of the space."""
    buffer = io.BytesIO()
    image = Image.open(io.BytesIO(figure._repr_png_())).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(buffer, "png")
    return buffer.getvalue()


def _short(number: float) -> float | None:
    """Four significant digits are finer than a screen. The page leaves a gap for None."""
    if not math.isfinite(number):
        return None
    rounded = float(f"{number:.4g}")
    return int(rounded) if rounded.is_integer() else rounded


def _resolved(value: Any, positions: Positions) -> Any:
    """`value` as plain dicts and lists, with each `Varying` in it taken at these positions."""
    if isinstance(value, Varying):
        return _resolved(value.at(positions), positions)
    if isinstance(value, Slice):
        start, stop = _resolved([value.start, value.stop], positions)
        return list(value.whole.at(positions))[start:stop]
    if is_dataclass(value):
        parts = {f.name: _resolved(getattr(value, f.name), positions) for f in fields(value)}
        return {"kind": type(value).__name__} | parts
    if isinstance(value, list | tuple):
        return [_resolved(item, positions) for item in value]
    return value
