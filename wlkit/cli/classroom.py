"""`wlkit lab`, `wlkit course` and `wlkit grade`."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from wlkit._util.files import check_replaceable, check_writable
from wlkit.cli.outputs import is_a_table
from wlkit.course import lessons
from wlkit.course.site import write_site
from wlkit.datasets.tables.writer import check_name, write_csv


def lab(folder: str, student: bool, jupyter: list[str]) -> int:
    path = Path(folder).expanduser()
    there = lessons.kinds_in(path)
    if student and "solved" in there:
        print(f"Note: {path} already has lessons with solutions. To avoid them, give a new folder.")
    student = student or "handout" in there  # so that no solution lands beside a student's work
    copied = lessons.copy_missing(path, student)
    what = f"{len(copied)} lessons {'without' if student else 'with'} solutions"
    print(f"Copied {what} to {path}. Any that were there are unchanged.", flush=True)
    if find_spec("jupyterlab") is None:
        raise OSError("JupyterLab is not installed. Run: python -m pip install jupyterlab")
    command = [sys.executable, "-m", "jupyterlab", min(lessons.lessons()), *jupyter]
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this Python's kernel, not another of the user's
    if sys.platform == "win32":
        return subprocess.call(command, cwd=path)
    os.chdir(path)
    os.execv(sys.executable, command)  # so that Ctrl-C reaches Jupyter alone


def course(out: str, student: bool, source: str | None, repo: str | None, site: bool) -> None:
    folder, notebooks = Path(out).expanduser(), lessons.prepared(student, source, repo)
    if site:
        write_site(folder, notebooks, student)
    else:
        lessons.write_course(folder, notebooks)
    print(f"Wrote {len(notebooks)} lessons {'without' if student else 'with'} solutions to {out}")
    if site:
        print(f"Open {folder / 'index.html'}")


def grade(
    folder: str, out: str, time_limit: float, gradebook: str | None, feedback: str | None
) -> None:
    from wlkit.course import grading  # Jupyter's client is slow to import
    from wlkit.course.grading import reports

    inbox, by_file = Path(folder).expanduser(), _table_path("--out", out)
    book = _table_path("--gradebook", gradebook) if gradebook else None
    if book and book.resolve() == by_file.resolve():
        raise ValueError("--out and --gradebook are the same file. Give each its own name.")
    check_replaceable(by_file, "a table of marks", lambda p: is_a_table(p, reports.is_by_file))
    if book:
        check_replaceable(book, "wlkit's gradebook", lambda p: is_a_table(p, reports.is_gradebook))
    pages = Path(feedback).expanduser() if feedback else book and book.parent / "feedback"
    if pages:
        check_writable(pages / "feedback.html")
        for page in pages.glob("feedback-*.html"):
            check_replaceable(page, "a page of wlkit's feedback", reports.is_feedback)
    ours = [by_file, *filter(None, [book]), *(pages.glob("feedback-*.html") if pages else ())]

    marked = grading.grade(inbox, time_limit, skipped=ours)
    marks = reports.by_file(marked)
    write_csv(marks, by_file)
    shown = marks.assign(status=marks["status"].str[:80])[["lesson", "marks", "out of", "status"]]
    print(shown.rename(index=lambda path: repr(path)[1:-1][-60:]).to_string())
    print(f"\nThe marks, with the reason for each that was lost, are in {out}")
    if book:
        write_csv(reports.gradebook(marked), book)
        print(f"The gradebook is in {gradebook}")
    if pages:
        reports.write_feedback(marked, pages)
        print(f"A page of feedback for each student is in {pages}")


def _table_path(option: str, name: str) -> Path:
    path = Path(name).expanduser()
    if path.is_dir() or ".ipynb" in path.resolve().name.lower():
        raise ValueError(
            f"{option} {name} is a folder or a notebook. Give a name that ends in .csv."
        )
    check_name(path)
    check_writable(path)
    return path
