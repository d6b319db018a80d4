"""What marking gives: a table of files, a gradebook, and a page of feedback for each student."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from wlkit._util.files import replacing
from wlkit.course.grading.results import Result
from wlkit.course.grading.students import Student

Marked = Mapping[Student, list[Result]]

PAGE = Path(__file__).with_name("feedback.html")
COLUMNS = [
    "file",
    "lesson",
    "marks",
    "out of",
    "not right",
    "status",
    "student",
    "reasons",
    "flags",
]


def by_file(marked: Marked) -> pd.DataFrame:
    """A row for each lesson in each file, and one for each file that could not be marked."""
    rows = []
    for student, results in marked.items():
        for result in results:
            lost = {name: v.reason for name, v in result.verdicts.items() if not v.passed}
            reasons = " | ".join(f"{name}: {reason}" for name, reason in lost.items())
            row = [result.file, result.lesson, result.marks, len(result.verdicts) or ""]
            row += [" ".join(lost), result.status, student.name, reasons, "; ".join(result.flags)]
            rows.append(row)
    rows.sort(key=lambda row: row[:2])
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object).set_index("file")


def gradebook(marked: Marked) -> pd.DataFrame:
    """A row for each student. A lesson that they did not hand in is blank."""
    lessons = sorted({r.lesson for results in marked.values() for r in results if r.lesson})
    rows = []
    for student, results in marked.items():
        best = counted(results)
        row: dict[str, Any] = {"student": student.name, "id": student.id}
        row |= {f"lesson {n}": best[n].marks if n in best else "" for n in lessons}
        row["total"], row["out of"] = _total(best)
        row["flags"] = "; ".join(_flags(results, best))
        rows.append(row | {"notes": "; ".join(notes_on(results, best))})
    return pd.DataFrame(rows, dtype=object).set_index("student")


def write_feedback(marked: Marked, folder: Path) -> None:
    """The pages hold no solution and no flag, so they can be handed back as they are."""
    page = jinja2.Template(PAGE.read_text(encoding="utf-8"), autoescape=True, trim_blocks=True)
    taken: set[str] = set()
    for student, results in marked.items():
        name = re.sub(r"\W+", "-", f"feedback {student.name[:50]} {student.id[:20]}").strip("-")
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        best = counted(results)
        text = page.render(
            student=student, best=best, total=_total(best), notes=notes_on(results, best)
        )
        with replacing(folder / f"{name}.html") as scratch:
            scratch.write_text(text, encoding="utf-8", errors="replace")


def is_by_file(table: pd.DataFrame) -> bool:
    return list(table) == COLUMNS[: max(6, table.shape[1])]  # the first release wrote six


def is_gradebook(table: pd.DataFrame) -> bool:
    fixed = [name for name in table if not re.fullmatch(r"lesson \d+", str(name))]
    return fixed == ["student", "id", "total", "out of", "flags", "notes"]


def is_feedback(path: Path) -> bool:
    return path.read_text(encoding="utf-8").startswith(PAGE.read_text("utf-8").partition("{{")[0])


def counted(results: list[Result]) -> dict[str, Result]:
    """For each lesson, the best copy that was on time, or else the best late one."""
    ranked = sorted(results, key=lambda r: (r.lesson, not r.is_late, r.marks, not r.flags))
    return {result.lesson: result for result in ranked if result.lesson}


def _total(best: dict[str, Result]) -> tuple[int, int]:
    return sum(r.marks for r in best.values()), sum(len(r.verdicts) for r in best.values())


def _flags(results: list[Result], best: dict[str, Result]) -> list[str]:
    return [
        flag if result is best[result.lesson] else f"{flag} (in a copy that does not count)"
        for result in results
        for flag in result.flags
    ]


def notes_on(results: list[Result], best: dict[str, Result]) -> list[str]:
    notes = []
    for result in results:
        name = result.file.rpartition("/")[2]
        if not result.lesson:
            notes.append(f"{name} was {result.status}")
        elif result is not best[result.lesson]:
            what = "is a late copy of" if result.is_late else "also holds"
            marks = f"{result.marks} of {len(result.verdicts)}"
            notes.append(f"{name} {what} lesson {result.lesson} ({marks}), and does not count")
        elif result.is_late:
            notes.append(f"lesson {result.lesson} is late, and there is no earlier copy")
    return notes
