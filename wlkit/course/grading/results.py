"""Marking one file: a result for each lesson in it, with a reason for each lost mark."""

import re
from dataclasses import dataclass, field

from wlkit.course.grading import kernel
from wlkit.course.grading.inbox import File
from wlkit.course.grading.plan import MarkingPlan, Statement, plan_of, statements_of
from wlkit.course.grading.recognition import course, exercises_in
from wlkit.course.grading.students import is_late
from wlkit.course.judging import FETCHED, Verdict

STORE = re.compile(
    r"\.EXERCISES\b|\bEXERCISES[\[.]|\bcourse\.(exercises?|marking|lessons|judging)\b|\b_lessons\b"
)
MOST_LETTERS = 800  # of a message that a student's code may have written


@dataclass(frozen=True)
class Result:
    file: str
    status: str
    lesson: str = ""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    faults: tuple[str, ...] = ()  # of any statement that was run, whether or not it cost a mark
    is_late: bool = False

    @property
    def marks(self) -> int:
        return sum(verdict.passed for verdict in self.verdicts.values())

    @property
    def flags(self) -> list[str]:
        return [f"{name} {v.flag}" for name, v in self.verdicts.items() if v.flag]


def read(file: File) -> tuple[dict[str, list[str]], MarkingPlan]:
    """The exercises of each lesson in the file, and how to get their answers."""
    statements = statements_of([cell.text for cell in file.cells if cell.is_code])
    any_lesson = frozenset[str]().union(*(lesson.code for lesson in course().values()))
    own = [s for s in statements if s.code not in any_lesson and not s.is_import]
    defined = set[str]().union(*(statement.binds for statement in own))
    held = exercises_in(file, "\n".join(statement.code for statement in statements), defined)
    exercises = [name for names in held.values() for name in names]
    handout = frozenset[str]().union(*(course()[number].code for number in held))
    return held, plan_of(statements, exercises, handout)


def results_of(
    file: File,
    held: dict[str, list[str]],
    plan: MarkingPlan,
    workspace: kernel.Workspace,
    seconds: float,
) -> list[Result]:
    if file.problem:
        return [Result(file.path, f"not opened: {file.problem}")]
    if not held:
        return [Result(file.path, "not run: it has no lesson's title or exercises")]
    try:
        log = kernel.run(plan, workspace, seconds)
    except Exception as error:  # of any kind, since the others must still get their marks
        reason = _printable(f"{type(error).__name__}: {error}")
        return [Result(file.path, f"not run: its kernel failed ({reason}); run wlkit doctor")]
    faults, late = _faults(list(log.errors | log.stopped), log), is_late(file.path)
    code = [cell for cell in file.cells if cell.is_code]
    solutions = {number for number, cell in enumerate(code, 1) if cell.is_solution}
    results = []
    for lesson, names in held.items():
        verdicts = {name: _explained(name, plan, log, solutions) for name in names}
        status = ["late, and ran" if late else "ran", *faults[:3]]
        if solutions:
            status.append("it holds the lesson's own solutions")
        elif any(verdict.flag for verdict in verdicts.values()):
            status.append("flagged")
        results.append(Result(file.path, "; ".join(status), lesson, verdicts, tuple(faults), late))
    return results


def _explained(name: str, plan: MarkingPlan, log: kernel.RunLog, solutions: set[int]) -> Verdict:
    """The kernel's verdict, with what the notebook's text adds to it."""
    passed, reason, flag = log.verdicts[name]
    tries = [statement for statement in plan.tries[name] if statement not in plan.given]
    if not passed:
        if len(cells := sorted({statement.cell for statement in tries})) > 1:
            reason += (
                f" It is set in {len(cells)} cells, and the last counts: code cell {cells[-1]}."
            )
        causes = [f"First, {fault.rstrip('.')}." for fault in _faults(tries[-1:], log)]
        if causes and reason.startswith(("Nothing called", "Not attempted")):
            reason = "So there was no answer to try."
        reason = " ".join([*causes, _printable(reason)])
    own = [step for step in plan.steps if isinstance(step, Statement) and step not in plan.given]
    for attempt in tries:
        if any(STORE.search(s.code) for s in own if s is attempt or s.binds & attempt.reads):
            flag = FETCHED
    if tries and tries[-1].cell in solutions:
        flag = "is in the lesson's own solution cell"
    return Verdict(passed, reason, flag)


def _faults(statements: list[Statement], log: kernel.RunLog) -> list[str]:
    """The first fault of each cell."""
    faults: dict[int, str] = {}
    for statement in sorted(statements, key=lambda statement: statement.cell):
        if how := log.stopped.get(statement):
            faults[statement.cell] = f"code cell {statement.cell} {how}"
        elif error := log.errors.get(statement):
            error = re.sub(r" \(\d+\.py, line \d+\)$", "", error)  # the kernel's name for the cell
            faults.setdefault(statement.cell, f"code cell {statement.cell} raised {error}")
    return [_printable(fault) for fault in faults.values()]


def _printable(text: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text[: MOST_LETTERS + 1])
    return text if len(text) <= MOST_LETTERS else text[:MOST_LETTERS] + "…"
