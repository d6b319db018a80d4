"""A session as a file: a picture, or one page that replays it with no kernel and no network."""

import io
import json
from pathlib import Path

from wlkit.widgets.playground import scene
from wlkit.widgets.playground.picture import picture
from wlkit.widgets.playground.session import Session

FORMATS = ("png", "svg", "pdf", "html")
SCRIPT = Path(__file__).with_name("canvas.js").read_text(encoding="utf-8")
STYLE = Path(__file__).with_name("canvas.css").read_text(encoding="utf-8")
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>A run of wlkit's playground</title>
<main>{run}</main>
</html>
"""
EMBEDDED = """<style>{style}</style>
<div><script type="application/json" id="{name}">{run}</script></div>
<script type="module">{script}
const saved = document.getElementById("{name}");
replay(saved.parentElement, JSON.parse(saved.textContent));
</script>"""


def embedded(session: Session, name: str = "run") -> str:
    """The replay as a part of a page, in which no other element has the id `name`."""
    frames = [scene.frame(session, *pair) for pair in scene.frames_in(session)]
    run = {"scene": scene.scene(session), "progress": scene.progress(session), "frames": frames}
    text = json.dumps(run).replace("<", "\\u003c")  # so that no name can end the script
    return EMBEDDED.format(style=STYLE, script=SCRIPT, run=text, name=name)


def as_bytes(session: Session, kind: str) -> bytes:
    if kind == "html":
        return PAGE.format(run=embedded(session)).encode()
    buffer = io.BytesIO()
    picture(session).savefig(buffer, format=kind, dpi=200)
    return buffer.getvalue()
