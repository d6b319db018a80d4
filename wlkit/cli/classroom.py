"""`wlkit lab`, `wlkit course`, `wlkit playground` and `wlkit grade`."""

import os
import subprocess
import sys
import webbrowser
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from wlkit._util.checks import check_choice, check_number
from wlkit._util.files import check_replaceable, check_writable, replacing
from wlkit.cli.files import check_not_inputs, is_a_table
from wlkit.course import lessons
from wlkit.course.otter import for_otter
from wlkit.datasets.reading import existing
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


def course(
    out: str, student: bool, source: str | None, repo: str | None, site: bool, otter: bool
) -> None:
    if otter and (student or site):
        raise ValueError("--otter writes sources, from which Otter makes the students' version.")
    folder, notebooks = Path(out).expanduser(), lessons.prepared(student, source, repo)
    if site:
        from wlkit.course.site import write_site  # which imports PyTorch

        write_site(folder, notebooks, student)
    elif otter:
        lessons.write_course(folder, {name: for_otter(one) for name, one in notebooks.items()})
    else:
        lessons.write_course(folder, notebooks)
    print(f"Wrote {len(notebooks)} lessons {'without' if student else 'with'} solutions to {out}")
    if site:
        print(f"Open {folder / 'index.html'}")


def playground(out: str | None) -> None:
    from wlkit.experiments.boundaries.settings import PRESETS  # these import PyTorch
    from wlkit.widgets.playground import exports

    # A browser that was installed as a snap may read neither /tmp nor a hidden folder.
    path = Path(out or "wlkit-playground.html").expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise ValueError(f"{path} must name a file that ends in .html.")
    check_replaceable(path, "the playground", lambda p: exports.is_a_new_page(p.read_text("utf-8")))
    with replacing(path) as scratch:
        scratch.write_text(exports.page(PRESETS["paper"]), encoding="utf-8")
    print(f"The playground is in {path}. It needs no network, and you may publish it anywhere.")
    if out is None:
        webbrowser.open(path.resolve().as_uri())


def grade(
    folder: str,
    out: str,
    time_limit: float,
    gradebook: str | None,
    feedback: str | None,
    roster: str | None,
    assignment: str | None,
    numbers: list[str] | None,
    unconfined: bool,
) -> None:
    existing(folder)
    from wlkit.course import grading  # which imports PyTorch and Jupyter's client
    from wlkit.course.grading import confinement, recognition, reports, rosters

    check_number("The time limit", time_limit, above=0)
    inbox, by_file = Path(folder).expanduser(), _table_path("--out", out)
    book = _table_path("--gradebook", gradebook) if gradebook else None
    if book and book.resolve() == by_file.resolve():
        raise ValueError("--out and --gradebook are the same file. Give each its own name.")
    check_replaceable(by_file, "a table of marks", lambda p: is_a_table(p, reports.is_by_file))
    if roster is None and assignment:
        raise ValueError("--assignment is for a --roster. Give one.")
    numbers = numbers and sorted({number.zfill(2) for number in numbers})
    for number in numbers or ():
        check_choice("Each of --lessons", number, recognition.course())
    platform = None
    if roster is not None:
        if book is None or book.suffix.lower() != ".csv":
            raise ValueError("--roster needs a --gradebook that ends in .csv, to fill in.")
        check_not_inputs([out, str(book)], [roster])
        platform = rosters.read_roster(Path(roster).expanduser(), assignment)
        check_replaceable(book, "a copy of the roster", partial(rosters.is_a_copy, roster=platform))
    elif book:
        check_replaceable(book, "wlkit's gradebook", lambda p: is_a_table(p, reports.is_gradebook))
    pages = Path(feedback).expanduser() if feedback else book and book.parent / "feedback"
    if pages:
        check_writable(pages / "feedback.html")
        for page in pages.glob("feedback-*.html"):
            check_replaceable(page, "a page of wlkit's feedback", reports.is_feedback)
    ours = [by_file, *filter(None, [book]), *(pages.glob("feedback-*.html") if pages else ())]
    ours += [Path(roster).expanduser()] if roster else []

    if unconfined:
        sandbox = None
        print("The notebooks are not confined: they run with all your rights.", flush=True)
    else:
        confinement.check_hidden([inbox, *ours, *filter(None, [pages])])
        sandbox = confinement.choose_sandbox()
        print(f"The notebooks are confined by {sandbox}.", flush=True)
    submissions = grading.collect(inbox, skipped=ours)
    if platform:
        rosters.match(platform, submissions)  # so that a wrong roster costs no time
    marked = grading.grade(submissions, sandbox, time_limit)
    if platform and not numbers:
        numbers = reports.common_lessons(marked)
    totals = reports.totals(marked, numbers)
    marks = reports.by_file(marked)
    write_csv(marks, by_file)
    shown = marks.assign(status=marks["status"].str[:80])[["lesson", "marks", "out of", "status"]]
    print(shown.rename(index=lambda path: repr(path)[1:-1][-60:]).to_string())
    print(f"\nThe marks, with the reason for each that was lost, are in {out}")
    if numbers:
        print(f"Every total is out of the exercises of lesson {', '.join(numbers)}.")
    if book and platform:
        print(*rosters.fill(platform, totals), sep="\n")
        rosters.write_roster(platform, book)
        print(f"{gradebook} is ready to upload. It holds only this assignment's marks.")
    elif book:
        write_csv(reports.gradebook(totals), book)
        print(f"The gradebook is in {gradebook}")
    if pages:
        reports.write_feedback(totals, pages)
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
