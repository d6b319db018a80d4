"""What to run of a notebook, and when to judge each answer."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from wlkit.course.grading.statements import Statement

CHECKS = re.compile(r"\bcheck\('(\w+)'")

Step = Statement | str  # a statement to run, or the name of an exercise to judge


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    given: set[Statement]  # those that are the lesson's own, whose time is not the student's
    tries: dict[str, list[Statement]]  # for each exercise, the statements that define its answer


def plan_of(statements: list[Statement], exercises: list[str], lesson: Collection[str]) -> Plan:
    """`lesson` has the code of each statement of the handout.

    The last definition of an answer is judged after its cell, at each later check, and at the
    end. So it is right if it was right when the student checked it.
    """
    given = {statement for statement in statements if statement.code in lesson}
    tries = {name: [s for s in statements if name in s.defines] for name in exercises}
    to_run = _own_and_what_they_use(statements, given, exercises)

    steps: list[Step] = [s for s in statements if s.is_import]  # one may stand below its use
    defined, waiting = set[str](), list[str]()
    for statement, following in zip(statements, [*statements[1:], None], strict=False):
        if statement in to_run:
            steps.append(statement)
        last_of = [name for name in exercises if tries[name][-1:] == [statement]]
        defined.update(last_of)
        waiting += last_of
        checked = [name for name in CHECKS.findall(statement.code) if name in defined]
        steps += checked
        waiting = [name for name in waiting if name not in checked]
        if following is None or following.cell != statement.cell:
            steps, waiting = steps + waiting, []
    return Plan([*steps, *exercises], given, tries)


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
