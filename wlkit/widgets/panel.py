"""A widget with a picture that outlives its kernel, and a line of progress.

Only what ipywidgets 7.7 has is used, with no threads and no browser-side links, as Colab needs.
"""

import base64
import html
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as w
from IPython import get_ipython
from IPython.display import display
from PIL import Image

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

# A widget is followed by a second output, its still. The first rule hides the still while the
# widget is alive. The second hides a dead widget, whose output would be an error message.
STILL = """<style>
body:has(.wlkit-live.wlkit-{id}, .wlkit-{id} .wlkit-live) .wlkit-still-{id} {{ display: none }}
:is(.jp-OutputArea-child, .output_area):not(:has(.wlkit-live)):has(+ * .wlkit-still-{id}) {{
  display: none
}}
</style>
<div class="wlkit-still-{id} wlkit-output tex2jax_ignore mathjax_ignore">
<img src="data:image/png;base64,{png}" alt="The widget's last picture" style="max-width: 100%">
<p><code>{caption}</code><br>A static image. {advice}</p>{script}
</div>"""


class Panel(w.VBox):
    """A subclass gives its `figure()`, and a `caption()` that says how it is set."""

    advice = "Run its cell to get the sliders."

    def __init__(self) -> None:
        super().__init__()
        self.add_class(f"wlkit-{self.model_id}")
        self._stills: list[Any] = []
        self.last_still: dict[str, str] = {}

    def close(self) -> None:
        """ipywidgets keeps every open widget, and a child would keep this one."""
        for part in (*self.children, self):
            part.layout.close()
        for child in self.children:
            child.close()
        super().close()

    def figure(self) -> Any:
        raise NotImplementedError

    def caption(self) -> str:
        raise NotImplementedError

    def without_a_kernel(self) -> str:
        """HTML that may take the static picture's place."""
        return ""

    @property
    def picture(self) -> w.Image:
        """The whole picture as it is now. Its `value` is a PNG file's bytes."""
        return w.Image(value=self._whole(), format="png")

    def keep_in_steps(self) -> Iterator[None]:
        """Draw and `keep`, pausing twice so that a user's move need not wait for all of it."""
        figure = self.figure()
        yield
        pixels = _pixels(figure)
        yield
        self.keep(pixels)

    def keep(self, pixels: Image.Image | None = None) -> None:
        """Bring the stills up to date, so that a saved notebook has the last picture."""
        if self._stills:
            self.last_still = self._still(_png(pixels) if pixels else self._whole())
            for still in self._stills:
                still.update(self.last_still, raw=True)

    def _ipython_display_(self, **_: Any) -> None:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        display({WIDGET_VIEW: view, "text/plain": ""}, raw=True)
        if still := display(self._still(self._whole()), raw=True, display_id=True):
            self._stills.append(still)

    def _whole(self) -> bytes:
        return _png(_pixels(self.figure()))

    def _still(self, picture: bytes) -> dict[str, str]:
        png, caption = base64.b64encode(picture).decode(), self.caption()
        words = {"caption": html.escape(caption), "advice": html.escape(self.advice)}
        return {
            "text/html": STILL.format(
                id=self.model_id, png=png, script=self.without_a_kernel(), **words
            ),
            "image/png": png,
            "text/plain": f"{caption}\nA still picture. {self.advice}",
        }


@contextmanager
def working() -> Iterator[Callable[[str], None]]:
    """In a notebook, a line of progress that is gone when the work is done."""
    if not hasattr(get_ipython(), "kernel"):
        yield lambda _: None
        return
    line = display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield lambda text: line.update({"text/plain": text}, raw=True)
    finally:
        line.update({"text/plain": ""}, raw=True)


def _pixels(figure: Any) -> Image.Image:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the font lacks a letter of some label's name
        figure.savefig(buffer, format="rgba", dpi=figure.dpi)
    return Image.frombytes("RGBA", figure.canvas.get_width_height(), buffer.getvalue())


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.convert("RGB").save(buffer, "png", compress_level=3)
    return buffer.getvalue()
