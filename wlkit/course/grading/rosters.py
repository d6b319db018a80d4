"""Filling marks into Moodle's grading worksheet or Canvas's gradebook export.

Everything else in the file stays as it is, so that the platform takes it back. The platforms
translate their headers, so columns are found by their place and their cells.
"""

import csv
import html
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from wlkit._util.checks import first_few
from wlkit._util.files import replacing
from wlkit.course.grading.recognition import course
from wlkit.course.grading.reports import Marked, counted, notes_on
from wlkit.course.grading.results import Result
from wlkit.course.grading.students import Student
from wlkit.datasets import reading

ASSIGNMENT = re.compile(r"(.*) \(\d+\)", re.S)
MAXIMUM = re.compile(r"\d+([.,]\d+)?")
TIME = re.compile(r"-|.*\d[:.h]\d\d.*")
OURS = "Marked by wlkit"


@dataclass
class Roster:
    table: list[list[str]]  # the whole file, with its header
    people: list[list[str]]  # the rows of `table` that are students
    separator: str
    line_end: str
    is_moodle: bool
    grade: int  # the column's position
    maximum: str
    comments: int | None = None

    def name_of(self, row: list[str]) -> str:
        return f"{row[1]} ({row[0]})" if self.is_moodle else f"{row[0]} ({row[1]})"

    def rows_of(self, student: Student, groups: int | None) -> list[list[str]]:
        """`groups` is the column of Moodle's groups, if the work was done in groups."""
        if groups is not None:  # the number in the folder's name is then the group's
            return [row for row in self.people if _words(row[groups]) == _words(student.name)]
        if student.id and self.is_moodle:
            # The numbers of a group, or of another assignment, are alike, so a name must agree.
            rows = [row for row in self.people if re.findall(r"\d+$", row[0]) == [student.id]]
            return [
                row for row in rows if {*_words(f"{row[0]} {row[1]}")} & {*_words(student.name)}
            ]
        if student.id and (rows := [row for row in self.people if row[1] == student.id]):
            return rows
        if student.id not in ("", student.name):
            return []
        name = sorted(_words(student.name))  # a folder that is named by a full name or a login
        rows = [r for r in self.people if any(sorted(_words(cell)) == name for cell in r[:4])]
        return rows if len(rows) == 1 else []

    def group_column(self, marked: Marked) -> int | None:
        if not self.is_moodle:
            return None
        if "Group" in self.table[0]:
            return self.table[0].index("Group")
        names = {tuple(_words(student.name)) for student in marked if student.id}
        columns = range(2, self.grade)
        return next((j for j in columns for r in self.people if (*_words(r[j]),) in names), None)


def read_roster(path: Path, assignment: str | None) -> Roster:
    try:
        text = reading.decode(reading.read_bytes(reading.existing(path))).text
        separator = max(",;\t", key=text.partition("\n")[0].count)
        table = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        line_end = "\r\n" if "\r\n" in text[: text.find("\n") + 1] else "\n"
        rows = [row for row in table[1:] if any(row)]
        for row in rows:
            row += [""] * (len(table[0]) - len(row))
        if len(table[0]) > 2 and rows and all(re.fullmatch(r"\D+\d+", row[0]) for row in rows):
            if assignment is not None:
                raise ValueError("Moodle's worksheet is for one assignment. Omit --assignment.")
            return Roster(table, rows, separator, line_end, True, *_moodle_columns(table[0], rows))
        people = [row for row in rows if len(row) > 2 and row[1].isdigit()]
        others = [row for row in rows if row not in people]
        return Roster(
            table, people, separator, line_end, False, *_canvas_column(table[0], others, assignment)
        )
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _moodle_columns(header: list[str], rows: list[list[str]]) -> tuple[int, str, int | None]:
    """The grade stands before its maximum, and the comments, if any, after the last date."""
    is_maximum = [
        len(cells := {row[j] for row in rows}) == 1 and MAXIMUM.fullmatch(min(cells))
        for j in range(len(header))
    ]
    maximum = max((j for j in range(3, len(header)) if is_maximum[j]), default=None)
    if maximum is None:
        raise ValueError("It has no maximum grade. Set the assignment to points, not a scale.")
    has_comments = not all(TIME.fullmatch(row[-1]) for row in rows) or "comment" in header[-1]
    return maximum - 1, rows[0][maximum], len(header) - 1 if has_comments else None


def _canvas_column(
    header: list[str], others: list[list[str]], title: str | None
) -> tuple[int, str]:
    titles = {j: found[1] for j, name in enumerate(header) if (found := ASSIGNMENT.fullmatch(name))}
    if not titles:
        raise ValueError(
            "It is neither Moodle's grading worksheet nor Canvas's gradebook export. Download one."
        )
    chosen = [
        j for j in titles if title is None or _words(title) in map(_words, (titles[j], header[j]))
    ]
    if len(chosen) != 1:
        names = first_few([header[j] for j in chosen or titles], 30)
        raise ValueError(f"Its assignments are {names}. Choose one with --assignment.")
    maxima = [row[chosen[0]].strip() for row in others if MAXIMUM.fullmatch(row[chosen[0]].strip())]
    if not maxima or not _number(maxima[0]):
        raise ValueError(f"{header[chosen[0]]!r} has no points possible. Set them in Canvas.")
    return chosen[0], maxima[0]


def fill(roster: Roster, marked: Marked, lessons: list[str] | None) -> list[str]:
    """Write each student's share of the maximum into `roster`, and return what to tell the user."""
    lessons = lessons or _lessons_set(marked)
    out_of = sum(len(course()[lesson].exercises) for lesson in lessons)
    groups, strangers = roster.group_column(marked), []
    handed_in: dict[int, list[Result]] = {id(row): [] for row in roster.people}
    for student, results in marked.items():
        if not (rows := roster.rows_of(student, groups)):
            strangers += sorted({result.file for result in results})
        for row in rows:
            handed_in[id(row)] += results

    absent, unmarked, late = list[str](), list[str](), list[str]()
    for row in roster.people:
        results = handed_in[id(row)]
        best = {n: result for n, result in counted(results).items() if n in lessons}
        if not best:
            (unmarked if results else absent).append(roster.name_of(row))
            continue
        if any(result.is_late for result in results):
            late.append(roster.name_of(row))
        total = sum(result.marks for result in best.values())
        grade = min(round(total / out_of * _number(roster.maximum), 2), _number(roster.maximum))
        row[roster.grade] = f"{grade:.2f}".replace(".", "," if "," in roster.maximum else ".")
        if roster.comments is not None:
            earlier = re.split(f"(?:<p>)?{OURS}", row[roster.comments])[0]
            row[roster.comments] = earlier + _comment(total, out_of, best, results)

    lists = {
        "Nothing was handed in by": absent,
        "No file could be marked for": unmarked,
        "A copy was late from": late,
        "No student in the roster matches": strangers,
    }
    said = [f"{out_of} exercises, of lesson {', '.join(lessons)}, make {roster.maximum} points."]
    return said + [
        f"{text}: {first_few(names, len(names))}" for text, names in lists.items() if names
    ]


def _lessons_set(marked: Marked) -> list[str]:
    """Those that at least half as many students handed in as the commonest one."""
    counts = Counter(lesson for results in marked.values() for lesson in counted(results))
    return sorted(lesson for lesson in counts if 2 * counts[lesson] >= max(counts.values()))


def _comment(total: int, out_of: int, best: dict[str, Result], results: list[Result]) -> str:
    lines = [f"{OURS}: {total} of {out_of}."]
    for result in best.values():
        lines += [f"{name}: {v.reason}" for name, v in result.verdicts.items() if not v.passed]
    lines += notes_on(results, counted(results))
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def write_roster(roster: Roster, path: Path) -> None:
    """With no byte-order mark, and no quotes that are not needed, which the platforms misread."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=roster.separator, lineterminator=roster.line_end)
    writer.writerows(roster.table)
    with replacing(path) as scratch:
        scratch.write_bytes(text.getvalue().encode(errors="replace"))


def is_a_copy(path: Path, roster: Roster) -> bool:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file, delimiter=roster.separator), None) == roster.table[0]


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _words(text: str) -> list[str]:
    """Without case, accents and punctuation, which a platform changes in a file's name."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
