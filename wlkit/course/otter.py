"""A lesson as a source notebook for Otter-Grader, in which each exercise is a question."""

import re
from typing import Any

from wlkit.course.lessons import ANSWERS, CHECK, Notebook, tagged, text_of

SETTINGS = """# ASSIGNMENT CONFIG
generate: true
export_cell: false
check_all_cell: false"""
ANSWER = """# BEGIN SOLUTION NO PROMPT
{solution}
# END SOLUTION
''' # BEGIN PROMPT
{stub}
'''; # END PROMPT"""
TEST = """from wlkit.course.marking import mark

assert (verdict := mark("{name}", {name})), verdict.message"""
CHECK_LINE = re.compile(r"\s*^wlkit\.check\(.*\)$", re.M)


def for_otter(lesson: Notebook) -> Notebook:
    cells, stub = [_cell("raw", SETTINGS)], ""
    for cell in lesson["cells"]:
        text = text_of(cell)
        if tagged(cell, "exercise"):
            stub = text
        elif tagged(cell, "solution"):
            cells += _question(stub, text.removeprefix("# @title Solution\n"))
        elif cell["cell_type"] == "code":
            cells.append(_cell("code", text))
        else:  # Otter would hand the written answers to the students
            cells.append(_cell("markdown", ANSWERS.sub("", text)))
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"
    return lesson | {"cells": cells}


def _question(stub: str, solution: str) -> list[dict[str, Any]]:
    names = CHECK.findall(stub)
    return [
        _cell("raw", f"# BEGIN QUESTION\nname: {names[0]}\npoints: {len(names)}"),
        _cell("raw", "# BEGIN SOLUTION"),
        _cell("code", ANSWER.format(solution=solution, stub=CHECK_LINE.sub("", stub))),
        _cell("raw", "# END SOLUTION"),
        _cell("raw", "# BEGIN TESTS"),
        *(_cell("code", TEST.format(name=name)) for name in names),
        _cell("raw", "# END TESTS"),
        _cell("raw", "# END QUESTION"),
    ]


def _cell(kind: str, source: str) -> dict[str, Any]:
    cell: dict[str, Any] = {"cell_type": kind, "metadata": {}, "source": source}
    return cell | {"outputs": [], "execution_count": None} if kind == "code" else cell
