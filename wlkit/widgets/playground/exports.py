"""The playground as a file: a picture, or one page that needs no kernel and no network."""

import copy
import io
import json
import uuid
from typing import Any

from wlkit.experiments.boundaries.settings import Settings
from wlkit.widgets.playground import scene, scripts
from wlkit.widgets.playground.picture import picture
from wlkit.widgets.playground.recipe import recipe
from wlkit.widgets.playground.session import Session

FORMATS = ("png", "svg", "pdf", "html")
PAGE = """<!doctype html>
<html lang="en" class="wlkit-page">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>wlkit's playground</title>
<header>
<h1>Learning from weak labels</h1>
<p>Each method is told one label of each point, as absent or as present. It must colour the plane.
</header>
<main>{view}</main>
<footer>
<p>The dotted line is the Bayes rule: the best boundary that any method could draw.
<p>This page trains in your browser. Python draws other random numbers for the same seed.
</footer>
</html>
"""
EMBEDDED = """<style>{style}</style>
<div id="{name}"></div>
<script>(() => {{
{script}
PLACES.{place}(document.getElementById("{name}"), {given});
}})();</script>"""


def embedded(
    place: str, settings: Settings, recorded: Any = None, lessons: str | None = None
) -> str:
    """The live view as HTML. `place` is one of view/page.js: "page", "lesson" or "notebook".

    On the course's site, `lessons` is the relative address of the lessons' folder.
    """
    given: dict[str, Any] = {"recipe": recipe(settings), "recorded": recorded, "lessons": lessons}
    if not recorded:
        given["recipe"]["notice"] = ""
    text = json.dumps(given).replace("<", "\\u003c")  # so that no name can end the script
    name = f"wlkit-{uuid.uuid4().hex if place != 'page' else place}"
    parts = {"style": scripts.style(), "script": scripts.page()}
    return EMBEDDED.format(name=name, place=place, given=text, **parts)


def page(settings: Settings, recorded: Any = None, lessons: str | None = None) -> str:
    return PAGE.format(view=embedded("page", settings, recorded, lessons))


def is_a_new_page(text: str) -> bool:
    """Whether it is a page of ours that holds nobody's run."""
    return text.startswith(PAGE.partition("<title>")[0]) and '"recorded": null' in text


def recording(session: Session, one_epoch: bool = False) -> dict[str, Any]:
    """The run as far as it has got. With `one_epoch`, it has only the maps that are shown."""
    (session := copy.copy(session)).stopped = True
    pairs = [p for p in scene.frames_in(session) if not one_epoch or p[1] == session.index]
    return {
        "scene": scene.scene(session) | {"hasOneEpoch": one_epoch},
        "progress": scene.progress(session),
        "frames": [scene.frame(session, *pair) for pair in pairs],
    }


def as_bytes(session: Session, kind: str) -> bytes:
    if kind == "html":
        return page(session.settings, recording(session)).encode()
    buffer = io.BytesIO()
    picture(session).savefig(buffer, format=kind, dpi=200)
    return buffer.getvalue()
