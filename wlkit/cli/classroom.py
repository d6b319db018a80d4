"""`wlkit lab`, `wlkit course` and `wlkit grade`."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from wlkit._files import check_writable
from wlkit.course import grading, lessons
from wlkit.spreadsheets.writer import check_name, write_csv


def lab(folder: str, jupyter: list[str]) -> int:
    path = Path(folder).expanduser()
    copied = lessons.copy_missing(path)
    print(f"Copied {len(copied)} lessons to {path}. Any that were there are unchanged.", flush=True)
    if find_spec("jupyterlab") is None:
        raise OSError("JupyterLab is not installed. Run: python -m pip install jupyterlab")
    command = [sys.executable, "-m", "jupyterlab", min(lessons.lessons()), *jupyter]
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this Python's kernel, not another of the user's
    if sys.platform == "win32":
        return subprocess.call(command, cwd=path)
    os.chdir(path)
    os.execv(sys.executable, command)  # so that Ctrl-C reaches Jupyter alone


def course(out: str, student: bool, source: str | None, repo: str | None) -> None:
    written = lessons.write_course(Path(out).expanduser(), student, source, repo)
    print(f"Wrote {len(written)} lessons {'without' if student else 'with'} solutions to {out}")


def grade(folder: str, out: str, time_limit: float) -> None:
    path = Path(out).expanduser()
    if path.is_dir() or ".ipynb" in path.resolve().name.lower():
        raise ValueError(f"--out {out} is a folder or a notebook. Give a name that ends in .csv.")
    check_name(path)
    check_writable(path)
    marks = grading.grade(Path(folder).expanduser(), time_limit)
    write_csv(marks, path)
    print(f"{marks.drop(columns='not right').to_string()}\n\nThe marks are in {out}")
