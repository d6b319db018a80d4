"""Marking a folder of submitted notebooks. This runs students' code, and is no sandbox."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from wlkit._checks import check_number
from wlkit._files import visible_files
from wlkit.course.exercises import EXERCISES
from wlkit.course.lessons import CHECK, exercises_of, lessons, tagged, text_of

MOST_BYTES = 100 * 2**20


def grade(folder: Path, time_limit: float = 300) -> pd.DataFrame:
    """A row for each notebook in `folder` or below it."""
    check_number("The time limit", time_limit, above=0)
    names = sorted(p.as_posix() for p in visible_files(folder) if ".ipynb" in p.name.lower())
    if not names:
        raise FileNotFoundError(
            f"There are no notebooks in {folder}. Unpack the submissions there."
        )
    course = {name[:2]: exercises_of(lesson) for name, lesson in lessons().items()}
    rows = [_grade_one(folder / name, course, time_limit) for name in tqdm(names, unit="notebook")]
    columns = ["lesson", "marks", "out of", "not right", "status"]
    return pd.DataFrame(rows, pd.Index(names, name="file"), columns, object).fillna("")


def _grade_one(path: Path, course: dict[str, list[str]], time_limit: float) -> dict[str, Any]:
    try:
        if path.stat().st_size > MOST_BYTES:
            return {"marks": 0, "status": "not opened: over 100 MB; clear its outputs"}
        cells = json.loads(path.read_bytes())["cells"]
        code = [text_of(cell) for cell in cells if cell["cell_type"] == "code"]
        solved = any(tagged(cell, "solution") for cell in cells)
        lesson = _lesson_of("\n".join(map(text_of, cells)), path.name, course)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {"marks": 0, "status": "not opened: it is damaged, or not a notebook"}
    if lesson is None:
        return {"marks": 0, "status": "not run: it has no lesson's title or exercises"}
    exercises = _of_its_edition(course[lesson], "\n".join(code))
    while code and not any(name in code[-1] for name in exercises):
        code.pop()  # nothing after the last exercise can earn a mark
    right, status = _run(code, exercises, time_limit)
    if exercises != course[lesson]:
        status += "; an earlier edition, with fewer exercises"
    if solved:
        status += "; it holds the lesson's own solutions"
    wrong = [name for name in exercises if name not in right]
    marks = {"marks": len(exercises) - len(wrong), "out of": len(exercises)}
    return {"lesson": lesson, **marks, "not right": " ".join(wrong), "status": status}


def _of_its_edition(exercises: list[str], code: str) -> list[str]:
    """A notebook that was handed out before some exercises were written is not marked on them."""
    editions = {name: EXERCISES[name].edition for name in exercises}
    defined = set(re.findall(r"^(?:def )?(\w+) ?[(=]", code, re.M)).intersection(exercises)
    latest = max(editions[name] for name in defined or exercises)
    return [name for name in exercises if editions[name] <= latest]


def _lesson_of(text: str, name: str, course: dict[str, list[str]]) -> str | None:
    """By its title, or else by the exercises that it checks, or else by its file's name."""
    checked = set(CHECK.findall(text))
    by_checks = sorted(course, key=lambda lesson: -len(checked.intersection(course[lesson])))[:1]
    guesses = re.findall(r"^# (\d\d) · ", text, re.M)
    guesses += [lesson for lesson in by_checks if checked.intersection(course[lesson])]
    guesses += re.findall(r"^(\d\d)_", name)
    return next((lesson for lesson in guesses if lesson in course), None)


def _run(code: list[str], exercises: list[str], time_limit: float) -> tuple[set[str], str]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        task, progress, work = (Path(scratch, name) for name in ("task", "progress", "work"))
        task.write_text(json.dumps({"cells": code, "exercises": exercises}), encoding="utf-8")
        work.mkdir()
        settings = {"MPLBACKEND": "Agg", "WLKIT_OFFLINE": "1", "IPYTHONDIR": scratch}
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "wlkit.course.submission", task, progress],
            cwd=work,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            child.wait(time_limit)
            ending = "crashed"
        except subprocess.TimeoutExpired:
            ending = "ran out of time"
        finally:
            _kill(child)
        lines = progress.read_text("utf-8", "replace").splitlines() if progress.exists() else []
    right = {line.removeprefix("right ") for line in lines if line.startswith("right ")}
    if "finished" in lines:
        return right, "ran"
    reached = [line for line in lines if line.startswith("cell ")]
    return right, f"{ending} in code {reached[-1]}" if reached else f"{ending} before it began"


def _kill(child: subprocess.Popen) -> None:
    """End the process and, where the system allows, those that it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()
