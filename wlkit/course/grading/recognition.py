"""Which lessons a notebook holds, and which of their exercises it is marked on."""

import re
from collections.abc import Collection
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from wlkit.course.grading.inbox import File
from wlkit.course.grading.plan import statements_of
from wlkit.course.lessons import CHECK, exercises_of, lessons, tagged, text_of


class Lesson(NamedTuple):
    exercises: list[str]
    code: frozenset[str]  # each statement of its handout


@cache
def course() -> dict[str, Lesson]:
    """The lessons, by number."""
    found = {}
    for name, lesson in lessons().items():
        cells = [
            c for c in lesson["cells"] if c["cell_type"] == "code" and not tagged(c, "solution")
        ]
        code = frozenset(statement.code for statement in statements_of(list(map(text_of, cells))))
        if exercises := exercises_of(lesson):  # the full runs have none
            found[name[:2]] = Lesson(exercises, code)
    return found


def exercises_in(file: File, code: str, defined: Collection[str]) -> dict[str, list[str]]:
    """For each lesson in the file, its exercises.

    `code` is without its comments, and `defined` has the names that the student sets.
    A lesson shows by its title, a check, or two of its answers. If none does, one answer will do,
    or else the number at the start of the file's name.
    """
    text = "\n".join(cell.text for cell in file.cells)
    titles, checked = re.findall(r"^#+ (\d\d) · ", text, re.M), set(CHECK.findall(code))
    answers = {n: sum(name in defined for name in one.exercises) for n, one in course().items()}
    numbers = [
        number
        for number, lesson in course().items()
        if number in titles or checked.intersection(lesson.exercises) or answers[number] >= 2
    ]
    numbers = numbers or [number for number, count in answers.items() if count]
    numbers = numbers or [n for n in course() if PurePosixPath(file.path).name.startswith(f"{n}_")]
    return {n: course()[n].exercises for n in numbers}
