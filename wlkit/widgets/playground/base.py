"""The playground as a static picture, and what the live one also offers to Python."""

import base64
import os
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from IPython.display import display

from wlkit._util.files import replacing
from wlkit.experiments.boundaries.engine import BoundaryRun
from wlkit.plots.style import Figure
from wlkit.widgets.panel import Panel
from wlkit.widgets.playground import exports, sharing
from wlkit.widgets.playground.picture import picture
from wlkit.widgets.playground.session import Session


class Playground(Panel):
    view: ClassVar[str] = "picture"
    advice = "Leave out view='picture' to get the sliders."

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @property
    def code(self) -> str:
        """One line of Python that gives the current picture."""
        return sharing.line(self.session, self.view)

    def __str__(self) -> str:
        return self.code

    def table(self) -> pd.DataFrame:
        """Accuracy and boundary length for each method, seed and mapped epoch."""
        return self.session.table()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as .png, .svg or .pdf, or as one .html page that works offline."""
        path = Path(path).expanduser()
        kind = path.suffix.lower().removeprefix(".")
        if kind not in exports.FORMATS or path.is_dir():
            raise ValueError(f"{path} must name a file that ends in .png, .svg, .pdf or .html.")
        with replacing(path) as scratch:
            scratch.write_bytes(exports.as_bytes(self.session, kind))

    @property
    def run(self) -> BoundaryRun:
        return self.session.run

    def figure(self) -> Figure:
        return picture(self.session)

    def caption(self) -> str:
        return self.code

    def _ipython_display_(self, **_: Any) -> None:
        text = f"{self.caption()}\nA still picture. {self.advice}"
        display(
            {"image/png": base64.b64encode(self._whole()).decode(), "text/plain": text}, raw=True
        )
