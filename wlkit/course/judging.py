"""The marker's side of a submission's kernel."""

import importlib
import json
import os
import sys
from typing import Any, NamedTuple

import psutil
from IPython.core.magic import no_var_expand

from wlkit.course.exercises import EXERCISES
from wlkit.course.marking import mark

MOST_BYTES = 2 * 2**30  # of memory, beyond what the kernel starts with
FETCHED = "uses wlkit's store of solutions"


class Verdict(NamedTuple):
    passed: bool
    reason: str = ""  # for a lost mark
    flag: str = ""  # for the lecturer


class Judged(Exception):
    """It carries a verdict out. The marker opens no file of the kernel's, which may be a link."""


def prepare(shell: Any) -> None:
    """Silence the kernel, and give it the magic `%judge NAME ANSWER`."""

    @no_var_expand
    def judge(words: str) -> None:
        name, _, code = words.partition(" ")
        raise Judged(json.dumps(verdict_on(name, code, shell.user_ns)))

    shell.register_magic_function(judge)
    for magic in ("pip", "conda", "uv", "reset"):
        shell.register_magic_function(lambda *_: None, "line_cell", magic)
    shell.system = shell.system_raw  # ! then needs no terminal
    sys.path.insert(0, "")  # the notebook's folder, as in Jupyter
    shell.events.register("pre_execute", importlib.invalidate_caches)  # for %%writefile's modules
    shell.ask_exit = lambda: None  # exit() would end the kernel during some later statement
    shell.display_pub.publish = lambda *_, **__: None
    shell.ast_node_interactivity = "none"
    shell.run_line_magic("xmode", "Minimal")
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    for stream in (1, 2):
        os.dup2(sys.stdout.fileno(), stream)
    if sys.platform == "linux":
        import resource

        most = psutil.Process().memory_info().data + MOST_BYTES
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def verdict_on(name: str, code: str, variables: dict[str, Any]) -> Verdict:
    if code.isidentifier() and code not in variables:
        return Verdict(False, f"Nothing called {code} is defined. Keep the exercise's own name.")
    answer = eval(code, variables)
    result = mark(name, answer)
    is_shipped = answer is EXERCISES[name].solution and isinstance(answer, float | dict)
    is_shipped |= str(getattr(answer, "__module__", "")).startswith("wlkit.course")
    reason = result.message.partition(": ")[2].removeprefix("not yet. ")
    reason = "" if result else reason[:1].upper() + reason[1:]
    return Verdict(result.passed, reason, FETCHED if is_shipped else "")
