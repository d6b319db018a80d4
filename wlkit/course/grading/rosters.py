"""Filling marks into Moodle's grading worksheet or Canvas's gradebook export.

Moodle translates its headers, so its columns are found by their place and their cells.
"""

import csv
import html
import io
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from wlkit._util.checks import first_few
from wlkit._util.files import replacing
from wlkit.course.grading.reports import Total
from wlkit.course.grading.students import Student
from wlkit.datasets import reading
from wlkit.datasets.tables.delimited import LONGEST_CELL

ASSIGNMENT = re.compile(r"(.*) \(\d+\)", re.S)
MAXIMUM = re.compile(r"\d+([.,]\d+)?")
TIME = re.compile(r"-|[^<]{0,80}\d[:.h]\d\d[^<]{0,20}")
LATE = re.compile(r" - \d[^-]* late\b")
NOT_IN_FILE_NAMES = re.compile(r"amp;|[&<>\"`|':\\/]")  # Moodle escapes an & before it deletes it
CAN_BE_CHANGED = "Grade can be changed"
OURS = "Marked by wlkit"

Row = list[str]


@dataclass
class Roster:
    table: list[Row]  # the whole file, with its header
    people: list[Row]  # the rows of `table` that are students
    separator: str
    line_end: str
    is_moodle: bool
    grade: int  # the column's position
    maximum: str
    comments: int | None = None

    def cell(self, row: Row, column: str) -> str:
        return row[self.table[0].index(column)] if column in self.table[0] else ""

    def id_of(self, row: Row) -> str:
        return re.sub(r"^\D+", "", row[0]) if self.is_moodle else self.cell(row, "ID")

    def name_of(self, row: Row) -> str:
        if self.is_moodle:
            return f"{row[1]} ({row[0]})"
        return f"{', '.join(row[: self.table[0].index('ID')])} ({self.id_of(row)})"

    def rows_of(self, student: Student, groups: int | None) -> list[Row]:
        """`groups` is the column of Moodle's groups, if the work was done in groups."""
        name = _words(student.name)
        if groups is not None:  # the number in the folder's name is then the group's
            members = [row for row in self.people if _words(row[groups]) == name]
            if len(alike := sorted({row[groups] for row in members})) > 1:
                raise ValueError(
                    f"The folder {student.name!r} could belong to any of the groups "
                    f"{first_few(alike)}. Rename one in Moodle, and download both files again."
                )
            if members:
                return members
        rows = [row for row in self.people if self.id_of(row) == student.id]
        if student.id and self.is_moodle:
            if groups is not None:  # before 2022, each member had a folder "GROUP-Full Name"
                rows = [r for r in rows if name[: len(_words(r[groups]))] == _words(r[groups])]
            # The numbers of a group, or of another assignment, are alike, so a name must agree.
            letters = {word for word in name if not word.isdigit()}
            return [row for row in rows if letters.intersection(_words(f"{row[0]} {row[1]}"))]
        if rows or student.id not in ("", student.name):
            return rows
        for row in self.people:  # a folder that is named by a full name or a login
            names = [f"{row[0]} {row[1]}", *row[: min(5, self.grade)]]
            if any(sorted(_words(each)) == sorted(name) for each in names):
                rows.append(row)
        return rows if len(rows) == 1 else []

    def group_column(self, students: Collection[Student]) -> int | None:
        if not self.is_moodle:
            return None
        if "Group" in self.table[0]:
            return self.table[0].index("Group")
        names = {tuple(_words(student.name)) for student in students if student.id}
        columns = range(2, self.grade)
        return next((j for j in columns for r in self.people if (*_words(r[j]),) in names), None)

    def upload(self) -> list[Row]:
        """Canvas would take any other assignment's column as new marks, so those are left out."""
        if self.is_moodle:
            return self.table
        students = self.table[0].index("Section") + 1
        return [[*row[:students], row[self.grade]] for row in self.table if "".join(row).strip()]


def read_roster(path: Path, assignment: str | None) -> Roster:
    try:
        text = reading.decode(reading.read_bytes(reading.existing(path))).text
        separator = max(",;\t", key=text.partition("\n")[0].count)
        csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))  # for Moodle's online text
        table = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)) or [[]]
        line_end = "\r\n" if "\r\n" in text[: text.find("\n") + 1] else "\n"
        header, rows = table[0], [row for row in table[1:] if "".join(row).strip()]
        for row in rows:
            row += [""] * (len(header) - len(row))
        if "ID" in header[1:3] and "Section" in header:
            people = [row for row in rows if row[header.index("ID")].isdigit()]
            if not people:
                raise ValueError("It lists no students. Export the whole gradebook again.")
            others = [row for row in rows if row not in people]
            column = _canvas_column(header, others, assignment)
            return Roster(table, people, separator, line_end, False, *column)
        if len(header) > 2 and rows and all(re.fullmatch(r"\D+\d+", row[0]) for row in rows):
            if assignment is not None:
                raise ValueError("Moodle's worksheet is for one assignment. Omit --assignment.")
            return Roster(table, rows, separator, line_end, True, *_moodle_columns(header, rows))
        raise ValueError(
            "It is neither Moodle's grading worksheet nor Canvas's gradebook export, with students "
            "in it. Download one, and give it as it is."
        )
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _moodle_columns(header: Row, rows: list[Row]) -> tuple[int, str, int | None]:
    """The grade stands before its maximum. Two dates follow, then any comments and outcomes."""
    columns = [[row[j] for row in rows] for j in range(len(header))]
    dates = [j for j in range(3, len(header)) if all(map(TIME.fullmatch, columns[j]))]
    dates = [j for j in dates if not MAXIMUM.fullmatch(columns[j][0])]
    maxima = [j for j in range(3, len(header)) if MAXIMUM.fullmatch(columns[j][0])]
    maxima = [j for j in maxima if len(set(columns[j])) == 1 and any(j < date for date in dates)]
    if not maxima:
        raise ValueError("It has no maximum grade. Set the assignment to points, not a scale.")
    maximum = maxima[-1]
    comments = [date for date in dates if date > maximum][:2][-1] + 1
    if comments == len(header) or _may_be_outcomes(header, comments, columns[comments]):
        return maximum - 1, rows[0][maximum], None
    return maximum - 1, rows[0][maximum], comments


def _may_be_outcomes(header: Row, column: int, cells: list[str]) -> bool:
    """Outcomes come last, and no student's is empty."""
    if header[column] in ("Outcomes", "Feedback comments"):
        return header[column] == "Outcomes"
    return column == len(header) - 1 and all(cells) and OURS not in "".join(cells)


def _canvas_column(header: Row, others: list[Row], title: str | None) -> tuple[int, str]:
    titles = {j: found[1] for j, name in enumerate(header) if (found := ASSIGNMENT.fullmatch(name))}
    if not titles:
        raise ValueError("It has no assignment. Publish yours in Canvas, and export it again.")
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


def match(roster: Roster, students: Collection[Student]) -> list[Student | None]:
    """Whose work each of the roster's people gets."""
    groups, owners = roster.group_column(students), dict[int, Student]()
    for student in students:
        for row in roster.rows_of(student, groups):
            if (other := owners.setdefault(id(row), student)) != student:
                raise ValueError(
                    f"The files of both {other.name!r} and {student.name!r} match "
                    f"{roster.name_of(row)!r}. Put them in one folder, or take one of them out."
                )
    if not owners:
        raise ValueError(
            f"None of {first_few([student.name for student in students])} is in the roster. "
            "Download the submissions and the roster from the same assignment."
        )
    return [owners.get(id(row)) for row in roster.people]


def fill(roster: Roster, totals: Mapping[Student, Total]) -> list[str]:
    """Write each student's share of the maximum into `roster`, and return what to tell the user."""
    owners, maximum = match(roster, totals), _number(roster.maximum)
    absent, unmarked, late, locked = list[str](), list[str](), list[str](), list[str]()
    for row, student in zip(roster.people, owners, strict=True):
        name = roster.name_of(row)
        if student is None:
            absent.append(name)
            continue
        total = totals[student]
        if total.is_late or LATE.search(roster.cell(row, "Status")):
            late.append(name)
        if roster.cell(row, CAN_BE_CHANGED) == "No":
            locked.append(name)
        if total.best:
            grade = min(round(total.marks / total.out_of * maximum, 2), maximum)
            row[roster.grade] = f"{grade:.2f}".replace(".", "," if "," in roster.maximum else ".")
        else:
            unmarked.append(name)
        if roster.comments is not None:
            earlier = re.split(f"(?:<p>)?{OURS}", row[roster.comments])[0]
            row[roster.comments] = earlier + _comment(total)

    lists = {
        "Nothing was handed in by": absent,
        "No file could be marked for": unmarked,
        "A copy was late from": late,
        "Moodle will skip these, whose grade cannot be changed": locked,
        "No one student in the roster matches": [s.name for s in totals if s not in owners],
    }
    said = [f"{text}: {first_few(names, len(names))}" for text, names in lists.items() if names]
    if roster.is_moodle and CAN_BE_CHANGED not in roster.table[0]:
        said.append("The worksheet is not in English, so look for late and locked rows yourself.")
    if roster.comments is None:
        said.append("The file has no column for comments. The reasons are in the feedback pages.")
    return said


def _comment(total: Total) -> str:
    summary = f"{total.marks} of {total.out_of}" if total.best else "no file could be marked"
    lines = [f"{OURS}: {summary}."]
    for result in total.best.values():
        lines += [f"{name}: {v.reason}" for name, v in result.verdicts.items() if not v.passed]
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines + total.notes)


def write_roster(roster: Roster, path: Path) -> None:
    """With no byte-order mark, and no quotes that are not needed, which the platforms misread."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=roster.separator, lineterminator=roster.line_end)
    writer.writerows(roster.upload())
    with replacing(path) as scratch:
        scratch.write_bytes(text.getvalue().encode(errors="replace"))


def is_a_copy(path: Path, roster: Roster) -> bool:
    with path.open(encoding="utf-8-sig", newline="") as file:
        header = next(csv.reader(file, delimiter=roster.separator), None)
    return header in (roster.table[0], roster.upload()[0])


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _words(text: str) -> list[str]:
    """Without case, accents and punctuation, which a platform changes in a file's name."""
    letters = unicodedata.normalize("NFKD", NOT_IN_FILE_NAMES.sub("", text).casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
