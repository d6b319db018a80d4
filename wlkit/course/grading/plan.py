"""What to run of a notebook, and when to judge each answer."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from wlkit.course.grading.statements import Statement


class Check(NamedTuple):
    """The marker's own check of one exercise."""

    name: str
    answer: str  # Python code, which is usually just `name`
    attempt: Statement | None  # the statement that last gave this exercise an answer


@dataclass(frozen=True)
class Plan:
    steps: list[Statement | Check]
    given: set[Statement]  # those that are the lesson's own, whose time is not the student's
    tries: dict[str, list[Statement]]  # for each exercise, the statements that give it an answer


def plan_of(statements: list[Statement], exercises: list[str], lesson: Collection[str]) -> Plan:
    """`lesson` has the code of each statement of the handout.

    The marker repeats the student's last check of each exercise. It also checks the last
    definition of the answer after its cell, at each later check, and at the end.
    """
    given = {statement for statement in statements if statement.code in lesson}
    to_run = _own_and_what_they_use(statements, given, exercises)
    last_definition = {name: s for s in statements for name in s.defines}
    last_check = {name: s for s in statements for name, _ in s.checks}

    steps: list[Statement | Check] = [s for s in statements if s.is_import]  # even if below its use
    tries: dict[str, list[Statement]] = {name: [] for name in exercises}
    latest = {name: Check(name, name, None) for name in exercises}
    defined, after_the_cell = set[str](), list[Check]()
    for statement, following in zip(statements, [*statements[1:], None], strict=False):
        if statement in to_run:
            steps.append(statement)
        for name in sorted(statement.defines.intersection(exercises)):
            tries[name].append(statement)
            latest[name] = Check(name, name, statement)
            if statement is last_definition[name]:
                defined.add(name)
                after_the_cell.append(latest[name])
        for name, answer in statement.checks:
            if name not in exercises:
                continue
            if answer != name:
                tries[name].append(statement)
            if answer != latest[name].answer or answer != name:
                latest[name] = Check(name, answer, statement)
            if name in defined or statement is last_check[name]:
                steps.append(latest[name])
        if following is None or following.cell != statement.cell:
            steps += [check for check in after_the_cell if check not in steps]
            after_the_cell = []
    return Plan([*steps, *latest.values()], given, tries)


def _own_and_what_they_use(
    statements: list[Statement], given: set[Statement], exercises: list[str]
) -> set[Statement]:
    """This leaves out the lesson's unchanged training and figures, unless the student uses them."""
    modules = {"wlkit"}.union(*(statement.imports for statement in statements))
    in_functions = {name for s in statements if s not in given for name in s.reads_later}
    wanted, kept = set(exercises), set()
    for statement in reversed(statements):
        sets = statement.binds | (statement.changes - modules)
        if statement not in given or statement.is_import or sets & (wanted | in_functions):
            kept.add(statement)
            wanted = (wanted - statement.defines) | statement.reads
    return kept
