"""A notebook's code as single statements; which of them to run, and when to check each answer."""

import ast
import re
import symtable
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from IPython.core.inputtransformer2 import TransformerManager

TIMED = re.compile(r"^(?:%%(?:time|capture)\b.*|%time +)", re.M)
STARTS_A_BLOCK = re.compile(r"\n(?=[^\s)\]}#])(?!(?:else|elif|except|finally)\b)")
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
DEFINITIONS = (*SCOPES, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.ImportFrom)


@dataclass(frozen=True, eq=False)
class Statement:
    """With the names that it reads and sets."""

    cell: int  # counted from 1, among the code cells
    code: str  # plain Python, in which a magic is a call of get_ipython()
    reads: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()  # perhaps in place, as x.append(1) or x[0] = 1 does
    imports: frozenset[str] = frozenset()  # those of `binds` that come from an import
    defines: frozenset[str] = frozenset()  # those that it surely sets, unlike a loop or an `if`
    reads_later: frozenset[str] = frozenset()  # those of `reads` that are inside a function
    is_import: bool = False
    checks: tuple[tuple[str, str], ...] = ()  # for each wlkit.check, the exercise and the answer


def statements_of(cells: list[str]) -> list[Statement]:
    with warnings.catch_warnings(action="ignore"):  # such as of a backslash in a student's string
        return [
            found
            for number, text in enumerate(cells, 1)
            for found in _statements_in_cell(number, text)
        ]


def _statements_in_cell(cell: int, text: str) -> Iterator[Statement]:
    """If a cell is not valid Python, its blocks are tried apart, so that one bad line costs one."""
    text = TIMED.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    try:
        yield from _parsed(cell, text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        for block in STARTS_A_BLOCK.split(text):
            try:
                yield from _parsed(cell, block)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                names = frozenset(re.findall(r"^\s*(?:def +)?(\w+) *[(=]", block))
                yield Statement(cell, block, binds=names, defines=names)  # it will give the error


def _parsed(cell: int, text: str) -> list[Statement]:
    tree = ast.parse(TransformerManager().transform_cell(text))
    return [_described(cell, node) for node in tree.body]


def _described(cell: int, node: ast.stmt) -> Statement:
    code = ast.unparse(node)
    table = symtable.symtable(code, "cell", "exec")
    imports = frozenset(s.get_name() for s in table.get_symbols() if s.is_imported())
    binds = imports.union(s.get_name() for s in table.get_symbols() if s.is_assigned())
    reads = frozenset(_global_reads(table))
    if "get_ipython" in reads:  # a magic or a shell command has its names inside a string
        reads |= set(re.findall(r"[$({,] ?(\w+)", code))
    if isinstance(node, ast.AugAssign):
        reads |= binds
    changes = frozenset(() if isinstance(node, SCOPES) else _changed_in_place(node))
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    defines = binds if isinstance(node, DEFINITIONS) else frozenset()
    later = frozenset(name for inner in table.get_children() for name in _global_reads(inner))
    checks = () if isinstance(node, SCOPES) else tuple(_checks(node))
    return Statement(cell, code, reads, binds, changes, imports, defines, later, is_import, checks)


def _checks(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == "check":
            arguments = dict(zip(["name", "answer"], node.args, strict=False))
            arguments |= {str(keyword.arg): keyword.value for keyword in node.keywords}
            match arguments:
                case {"name": ast.Constant(str(name)), "answer": answer}:
                    yield name, ast.unparse(answer)


def _global_reads(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global())
    for inner in table.get_children():
        yield from _global_reads(inner)


def _changed_in_place(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            target = node.value.func
        elif isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            target = node
        else:
            continue
        part: ast.expr = target
        while isinstance(part, ast.Attribute | ast.Subscript | ast.Call):
            part = part.func if isinstance(part, ast.Call) else part.value
        if isinstance(part, ast.Name) and part is not target:
            yield part.id


class Check(NamedTuple):
    """The marker's own check of one exercise."""

    name: str
    answer: str  # Python code, which is usually just `name`
    attempt: Statement | None  # the statement that last gave this exercise an answer


@dataclass(frozen=True)
class MarkingPlan:
    steps: list[Statement | Check]
    given: set[Statement]  # those that are the lesson's own, whose time is not the student's
    tries: dict[str, list[Statement]]  # for each exercise, the statements that give it an answer


def plan_of(
    statements: list[Statement], exercises: list[str], lesson: Collection[str]
) -> MarkingPlan:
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
    return MarkingPlan([*steps, *latest.values()], given, tries)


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
