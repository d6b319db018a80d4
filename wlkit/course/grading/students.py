"""Whose each file is, from its path: a platform's naming, or a folder for each student."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from itertools import combinations
from typing import NamedTuple

from wlkit.course.lessons import lessons

# Moodle's number differs between assignments, and its default group has none.
MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(file_?)?")
CANVAS = re.compile(
    r"(?P<name>[^_]+?|\D+?)(?P<late>[_-]late)?_(?P<id>[1-9]\d*)_([1-9]\d*_|text\.|link\.)", re.I
)
ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^_]+)_\d+_")  # Canvas, when blind
BLACKBOARD = re.compile(r".+?_(?P<id>(?P<name>[^_]+))_attempt_\d{4}(-\d\d){5}_?")
ENDING = re.compile(r"\.(ipynb|zip)\b.*|\.[a-z]{2,4}$", re.I)
# Words that describe the work, and not who did it.
ABOUT_THE_WORK = re.compile(
    r"(?<![^ _-])((lesson|lab|hw|homework|week|assignment|exercises?|submissions?|wlkit)"
    r"([ _-]?\d\d?)?|copy of|copy\d*|final|v\d+|\(\d+\))(?![^ _-])",
    re.I,
)
NEEDS_ITS_NUMBER = ("student", "group", "team", "user", "candidate", "id", "s")


class Student(NamedTuple):
    name: str
    id: str = ""


class NotebookPath(NamedTuple):
    """A notebook inside a student's folder, with any other names that its path holds."""

    path: str
    lessons: set[str]
    folders: list[str]
    file: list[str]


def students_of(held: Mapping[str, Collection[str]]) -> dict[str, Student]:
    """The owner of each path. `held` has the numbers of the lessons that each one holds."""
    wrapper = _wrapper({path: held[path] for path in held if held[path]} or held)
    exports = {tuple(wrapper), (), *_canvas_exports(held)}
    owners, in_folders = {}, defaultdict(list)
    for path, numbers in held.items():
        parts = path.split("/")
        inside = parts[len(wrapper) :] if parts[: len(wrapper)] == wrapper else parts
        if student := _student_on_a_platform(parts, exports):
            owners[path] = student
            continue
        owners[path], below = _plain(inside, numbers)
        if numbers and below:
            in_folders[owners[path]].append(_notebook_below(owners[path], path, below, numbers))
    for student, notebooks in in_folders.items():
        _check_one_person(student, notebooks)
    return owners


def is_late(path: str) -> bool:
    matches = (ANONYMOUS.match(part) or CANVAS.match(part) for part in path.split("/"))
    return any(match and match["late"] for match in matches)


def as_handed_in(path: str) -> str:
    """The path without what a platform put before the names that the student gave."""
    parts = path.split("/")
    for depth, part in enumerate(parts):
        for platform in (MOODLE, BLACKBOARD, ANONYMOUS, CANVAS):
            if match := platform.match(part):
                return "/".join(filter(None, [part[match.end() :], *parts[depth + 1 :]]))
    return path


def _wrapper(held: Mapping[str, Collection[str]]) -> list[str]:
    """The folders and zips that hold the whole class, and so name no student."""
    paths, shared = [path.split("/") for path in held], list[str]()
    unsigned = not any(_signature(path.rpartition("/")[2], held[path]) for path in held)
    while all(len(parts) > 1 and parts[0] == paths[0][0] for parts in paths):
        are_lessons = unsigned and all(len(parts) == 2 for parts in paths)
        if are_lessons or (len(paths) == 1 and not paths[0][0].lower().endswith(".zip")):
            break  # it is one student's
        shared.append(paths[0][0])
        paths = [parts[1:] for parts in paths]
    return shared


def _canvas_exports(paths: Collection[str]) -> set[tuple[str, ...]]:
    """Folders with Canvas's names of several people. One such name may be a file and its date."""
    names = defaultdict(set)
    for parts in (path.split("/") for path in paths):
        for depth, part in enumerate(parts):
            if student := _student_on_canvas(part):
                names[tuple(parts[:depth])].add(student.name)
    return {
        folder
        for folder, found in names.items()
        if len(found) > 1 or (folder and not _signature(folder[-1], ()))
    }


def _student_on_canvas(name: str) -> Student | None:
    """The student in a file's name as Canvas writes it, if it is such a name.

    A name such as hw1 may be a group's. Then its id must not look like a lesson's number or a year.
    """
    if not (match := CANVAS.match(name)):
        return None
    is_an_id = len(match["id"]) > 2 and not re.fullmatch(r"20\d\d", match["id"])
    return (
        Student(match["name"], match["id"]) if is_an_id or _signature(match["name"], ()) else None
    )


def _student_on_a_platform(parts: list[str], exports: set[tuple[str, ...]]) -> Student | None:
    for depth, part in enumerate(parts):
        if match := MOODLE.match(part) or BLACKBOARD.match(part) or ANONYMOUS.match(part):
            return Student(match["name"], match["id"] or "")
        if part == "submitted" and len(parts) > depth + 3:  # nbgrader's STUDENT/ASSIGNMENT/FILE
            return Student(parts[depth + 1])
        if tuple(parts[:depth]) in exports and (student := _student_on_canvas(part)):
            return student
    return None


def _plain(parts: list[str], numbers: Collection[str]) -> tuple[Student, list[str]]:
    """The first folder, zip or file that names anyone, and the rest of the path.

    A nameless file is a student of its own.
    """
    for depth, part in enumerate(parts, 1):
        is_folder = depth < len(parts) and not part.lower().endswith(".zip")
        if name := _signature(part, numbers):
            return Student(part if is_folder else name), parts[depth:]
    return Student(ENDING.sub("", "/".join(parts))), []


def _notebook_below(
    student: Student, path: str, below: list[str], numbers: Collection[str]
) -> NotebookPath:
    def other_names(parts: list[str]) -> list[str]:
        names = (_signature(part, numbers).casefold() for part in parts)
        return [name for name in names if name not in student.name.casefold()]

    return NotebookPath(path, set(numbers), other_names(below[:-1]), other_names(below[-1:]))


def _check_one_person(student: Student, notebooks: list[NotebookPath]) -> None:
    """A folder with differently named folders or copies inside it may be a group's."""
    for first, second in combinations(notebooks, 2):
        names = first.folders, second.folders
        if first.lessons & second.lessons:
            names = first.folders + first.file, second.folders + second.file
        if any(a != b for a, b in zip(*names, strict=False)):
            raise ValueError(
                f"{first.path!r} and {second.path!r} may be one student's work, or two students'. "
                f"If {student.name!r} is a group, move its students' folders or files up out of "
                "it. If it is one person, put the notebooks directly in it, named like "
                "01_v1.ipynb and 01_v2.ipynb."
            )


def _signature(name: str, numbers: Collection[str]) -> str:
    """What is left of a file's name without its lesson, and words such as "final"."""
    stem = rest = ENDING.sub("", name)
    for number in numbers:
        title = "|".join(_words_of_titles()[number])
        lesson = rf"(?<![^ _-])(lesson[ _-]?)?0?{int(number)}([ _-]({title}))*(?![^ _-])"
        rest = re.sub(lesson, "", rest, flags=re.I)
    rest = ABOUT_THE_WORK.sub("", rest).strip(" _-")
    return stem if rest.lower() in NEEDS_ITS_NUMBER else rest


@cache
def _words_of_titles() -> dict[str, list[str]]:
    return {name[:2]: name.removesuffix(".ipynb").split("_")[1:] for name in lessons()}
