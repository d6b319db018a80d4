"""Notebooks and zips, as students and platforms hand them in."""

import io
import json
import re
import zipfile

from wlkit.course import lessons


def notebook(*cells):
    """A cell that is a title is Markdown, and the others are code."""
    kinds = ["markdown" if re.match(r"# \d\d · ", cell) else "code" for cell in cells]
    cells = [{"cell_type": kind, "source": cell} for kind, cell in zip(kinds, cells, strict=True)]
    return json.dumps({"cells": cells}).encode()


def handout(number, answer):
    """The student's version of a lesson, with `answer` in place of its first exercise."""
    (lesson,) = (one for name, one in lessons.prepared(True).items() if name.startswith(number))
    next(cell for cell in lesson["cells"] if lessons.tagged(cell, "exercise"))["source"] = answer
    return json.dumps(lesson).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
