"""What marking gives: a table of files, a gradebook, and a page of feedback for each student."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from wlkit._util.files import replacing
from wlkit.course.grading.recognition import course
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


class Total(NamedTuple):
    """One student's result, which the feedback page, the gradebook and the upload all show."""

    best: dict[str, Result]  # for each lesson, the copy that counts
    marks: int
    out_of: int
    notes: list[str]
    flags: list[str]
    is_late: bool


def totals(marked: Marked, lessons: list[str] | None = None) -> dict[Student, Total]:
    """Out of `lessons`, or else out of the lessons that each student handed in."""
    usual, found = common_lessons(marked), {}
    for student, results in marked.items():
        handed_in = best_copies(results)
        due = lessons or list(handed_in)
        best = {lesson: result for lesson, result in handed_in.items() if lesson in due}
        notes = [f"lesson {lesson} was not handed in" for lesson in due if lesson not in best]
        if not lessons and handed_in and handed_in.keys().isdisjoint(usual):
            notes.append(f"most of the class handed in lesson {', '.join(usual)} instead")
        found[student] = Total(
            best,
            marks=sum(result.marks for result in best.values()),
            out_of=sum(len(course()[lesson].exercises) for lesson in due),
            notes=notes + _notes(results, best),
            flags=_flags(results, best),
            is_late=any(result.is_late for result in results),
        )
    return found


def common_lessons(marked: Marked) -> list[str]:
    """Those that at least half as many students handed in as the commonest one."""
    counts = Counter(lesson for results in marked.values() for lesson in best_copies(results))
    return sorted(lesson for lesson in counts if 2 * counts[lesson] >= max(counts.values()))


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


def gradebook(totals: Mapping[Student, Total]) -> pd.DataFrame:
    """A row for each student. A lesson that they did not hand in is blank."""
    lessons = sorted({lesson for total in totals.values() for lesson in total.best})
    rows = []
    for student, total in totals.items():
        row: dict[str, Any] = {"student": student.name, "id": student.id}
        row |= {f"lesson {n}": total.best[n].marks if n in total.best else "" for n in lessons}
        row |= {"total": total.marks, "out of": total.out_of}
        rows.append(row | {"flags": "; ".join(total.flags), "notes": "; ".join(total.notes)})
    return pd.DataFrame(rows, dtype=object).set_index("student")


def write_feedback(totals: Mapping[Student, Total], folder: Path) -> None:
    """The pages hold no solution and no flag, so they can be handed back as they are."""
    page = jinja2.Template(PAGE.read_text(encoding="utf-8"), autoescape=True, trim_blocks=True)
    taken: set[str] = set()
    for student, total in totals.items():
        name = re.sub(r"\W+", "-", f"feedback {student.name[:50]} {student.id[:20]}").strip("-")
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        with replacing(folder / f"{name}.html") as scratch:
            text = page.render(student=student, **total._asdict())
            scratch.write_text(text, encoding="utf-8", errors="replace")


def is_by_file(table: pd.DataFrame) -> bool:
    return list(table) == COLUMNS[: max(6, table.shape[1])]  # the first release wrote six


def is_gradebook(table: pd.DataFrame) -> bool:
    fixed = [name for name in table if not re.fullmatch(r"lesson \d+", str(name))]
    return fixed == ["student", "id", "total", "out of", "flags", "notes"]


def is_feedback(path: Path) -> bool:
    return path.read_text(encoding="utf-8").startswith(PAGE.read_text("utf-8").partition("{{")[0])


def best_copies(results: list[Result]) -> dict[str, Result]:
    """For each lesson, the best copy that was on time, or else the best late one."""
    ranked = sorted(results, key=lambda r: (r.lesson, not r.is_late, r.marks, not r.flags))
    return {result.lesson: result for result in ranked if result.lesson}


def _flags(results: list[Result], best: dict[str, Result]) -> list[str]:
    return [
        flag if result is best.get(result.lesson) else f"{flag} (in a copy that does not count)"
        for result in results
        for flag in result.flags
    ]


def _notes(results: list[Result], best: dict[str, Result]) -> list[str]:
    notes = []
    for result in results:
        name = result.file.rpartition("/")[2]
        if not result.lesson:
            notes.append(f"{name} was {result.status}")
        elif result.lesson not in best:
            notes.append(f"{name} holds lesson {result.lesson}, which is not in this assignment")
        elif result is not best[result.lesson]:
            what = "is a late copy of" if result.is_late else "also holds"
            marks = f"{result.marks} of {len(result.verdicts)}"
            notes.append(f"{name} {what} lesson {result.lesson} ({marks}), and does not count")
        elif result.is_late:
            notes.append(f"lesson {result.lesson} is late, and there is no earlier copy")
    return notes
