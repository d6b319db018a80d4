"""Which of wlkit's own functions an answer calls."""

import ast
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any


@contextmanager
def noting_calls(called: set[str]) -> Iterator[None]:
    """Add to `called` the name of each of the library's functions that runs meanwhile."""

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and _is_of_the_library(frame.f_globals.get("__name__")):
            called.add(frame.f_code.co_name)

    earlier = sys.getprofile()
    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(earlier if callable(earlier) else None)


def calls_behind(name: str) -> set[str]:
    """The same for a value, which has been worked out already. The notebook's history shows how."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return set()
    wanted, called = {name}, set()
    for targets, value in reversed(list(_assignments(shell.history_manager.input_hist_parsed))):
        if targets & wanted:
            nodes = list(ast.walk(value))
            wanted = (wanted - targets) | {n.id for n in nodes if isinstance(n, ast.Name)}
            for call in (node for node in nodes if isinstance(node, ast.Call)):
                function = _named_by(call.func, shell.user_ns)
                if function and _is_of_the_library(getattr(function, "__module__", None)):
                    called.add(getattr(function, "__name__", ""))
    return called


def _assignments(cells: list[str]) -> Iterator[tuple[set[str], ast.expr]]:
    """What is handed to `check` counts as assigned to its exercise."""
    for cell in cells:
        with suppress(SyntaxError, ValueError):
            for statement in ast.parse(cell).body:
                match statement:
                    case ast.Assign(targets=targets, value=value):
                        yield {t.id for t in targets if isinstance(t, ast.Name)}, value
                    case ast.Expr(ast.Call(function, [ast.Constant(str(name)), value])):
                        if ast.unparse(function).endswith("check"):
                            yield {name}, value


def _named_by(node: ast.expr, variables: dict[str, Any]) -> Callable[..., Any] | None:
    """The object itself, so that a student's own `labels` is never taken for wlkit's."""
    if isinstance(node, ast.Attribute):
        return getattr(_named_by(node.value, variables), node.attr, None)
    return variables.get(node.id) if isinstance(node, ast.Name) else None


def _is_of_the_library(module: Any) -> bool:
    return str(module).startswith("wlkit.") and not module.startswith("wlkit.course")
