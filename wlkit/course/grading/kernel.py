"""Running a plan in a Jupyter kernel of its own."""

import json
import logging
import math
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat.v4 import new_code_cell, new_notebook

from wlkit.course.exercises import EXERCISES
from wlkit.course.grading import confinement
from wlkit.course.grading.plan import Check, MarkingPlan, Statement
from wlkit.course.judging import Verdict

BRIEF, AMPLE = 10, 900  # seconds: for what should take an instant, and for the lesson's own work
MOST_RESTARTS = 8
PREPARE = "import wlkit.course.judging; wlkit.course.judging.prepare(get_ipython())"
JUDGE = "get_ipython().run_line_magic('judge', {words!r})"
QUIET = logging.Logger("wlkit.grading", logging.CRITICAL)

Execute = Callable[[str, float], str]


class Workspace(NamedTuple):
    """Where a notebook runs."""

    sandbox: str | None  # which one confines it
    files: Mapping[str, bytes]  # that were handed in with it, by path
    folder: str  # the notebook's own, among those paths


class StoppedError(Exception):
    """The kernel crashed or ran out of time, as the message says."""


@dataclass
class RunLog:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    errors: dict[Statement, str] = field(default_factory=dict)  # what each one raised
    stopped: dict[Statement, str] = field(default_factory=dict)
    stopped_checks: dict[Check, Verdict] = field(default_factory=dict)

    def has_passed(self, name: str) -> bool:
        return name in self.verdicts and self.verdicts[name].passed

    def is_complete(self, plan: MarkingPlan) -> bool:
        checks = (step for step in plan.steps if isinstance(step, Check))
        return all(self.has_passed(c.name) or c in self.stopped_checks for c in checks)


def run(plan: MarkingPlan, workspace: Workspace, time_limit: float) -> RunLog:
    """A statement that ends its kernel, or never ends, is left out, and the rest is run afresh."""
    log = RunLog()
    for _ in range(1 + MOST_RESTARTS):
        with confinement.own_folder() as folder, _kernel(folder, workspace) as execute:
            if error := execute(PREPARE, AMPLE):
                raise OSError(error)
            with suppress(StoppedError):
                _run_steps(plan, execute, time_limit, log)
                return log
        if log.is_complete(plan):
            return log
    gave_up = Verdict(False, f"Not marked: the notebook was stopped {MOST_RESTARTS + 1} times.")
    log.verdicts = dict.fromkeys(plan.tries, gave_up) | log.verdicts
    return log


def _run_steps(plan: MarkingPlan, execute: Execute, time_limit: float, log: RunLog) -> None:
    for step in plan.steps:
        if isinstance(step, Check):
            if log.has_passed(step.name):
                continue
            try:
                verdict = log.stopped_checks.get(step) or _judge(step, execute, time_limit)
            except StoppedError as stop:
                verdict = Verdict(False, f"Your answer {stop} when it was tried.")
                log.verdicts[step.name] = log.stopped_checks[step] = verdict
                raise
            log.verdicts[step.name] = verdict
            if log.is_complete(plan):
                return
        elif step not in log.stopped:
            # A busy machine can take long over an import.
            seconds = max(time_limit, 6 * BRIEF) if step.is_import else time_limit
            try:
                log.errors[step] = execute(step.code, AMPLE if step in plan.given else seconds)
            except StoppedError as error:
                log.stopped[step] = str(error)
                raise


def _judge(check: Check, execute: Execute, time_limit: float) -> Verdict:
    is_function = callable(EXERCISES[check.name].solution)  # to check a value, we may train
    seconds = max(BRIEF, time_limit / 10) if is_function else AMPLE
    if check.answer != check.name and not is_function:  # it is then the student's code that runs
        seconds = max(time_limit, 6 * BRIEF)
    said = execute(JUDGE.format(words=f"{check.name} {check.answer}"), seconds)
    try:
        passed, reason, flag = json.loads(said.removeprefix("Judged: "))
    except (ValueError, TypeError):
        return Verdict(False, f"The check could not finish. {said}")
    return Verdict(passed is True, str(reason), str(flag)[:100])


@contextmanager
def _kernel(folder: Path, workspace: Workspace) -> Iterator[Execute]:
    """This Python's kernel, whichever others are installed. Its children are killed with it."""
    start_in = _lay_out(folder / "work", workspace)
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=QUIET)
    manager.connection_file = str(folder / "kernel.json")
    if sys.platform != "win32":  # no port, which a confined kernel could not open
        manager.transport, manager.ip = "ipc", str(folder / "k")
    # -P keeps a student's random.py from standing in for Python's own while the kernel starts.
    command = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    assert manager.kernel_spec
    manager.kernel_spec.argv = confinement.confined(command, workspace.sandbox, folder, start_in)
    notebook = new_notebook(cells=[new_code_cell()])
    client = NotebookClient(
        notebook, manager, log=QUIET, allow_errors=True, store_widget_state=False
    )
    client.shutdown_kernel, client.startup_timeout = "immediate", AMPLE

    def execute(code: str, seconds: float) -> str:
        """Return what it raised, if anything."""
        client.timeout_func = lambda _: math.ceil(seconds)
        try:
            cell = client.execute_cell(new_code_cell(code), 0)
        except CellTimeoutError:
            raise StoppedError("ran out of time") from None
        except DeadKernelError:
            raise StoppedError("crashed") from None
        errors = (f"{o.ename}: {o.evalue}" for o in cell.outputs if o.output_type == "error")
        return next(errors, "")

    with client.setup_kernel(
        cwd=start_in,
        env=confinement.environment(folder),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cleanup_kc=True,
        independent=workspace.sandbox == confinement.BUBBLEWRAP,  # which hides the parent's process
    ):
        group = getattr(manager.provisioner, "pgid", None)
        try:
            yield execute
        finally:
            confinement.kill_group(group)  # Jupyter spares the children of a kernel that crashed


def _lay_out(work: Path, workspace: Workspace) -> Path:
    """Write the student's files, and return the notebook's folder."""
    work.mkdir()
    for name, content in workspace.files.items():
        with suppress(OSError, ValueError):  # a name that this system does not allow
            if (path := (work / name).resolve()).is_relative_to(work):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    with suppress(OSError, ValueError):
        if (path := (work / workspace.folder).resolve()).is_relative_to(work):
            path.mkdir(parents=True, exist_ok=True)
            return path
    return work
