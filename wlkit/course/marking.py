"""Marking one answer, in the student's own kernel."""

import copy
import difflib
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from wlkit.course import library_calls
from wlkit.course.exercise import (
    Exercise,
    NotAttemptedError,
    WrongFormError,
    as_array,
    same,
    same_shape,
)
from wlkit.course.exercises import EXERCISES


@dataclass(frozen=True)
class Mark:
    """The verdict on an answer. It counts as true if the answer is right."""

    name: str
    passed: bool
    message: str

    def __bool__(self) -> bool:
        return self.passed

    def _ipython_display_(self) -> None:
        """Show nothing, since `check` has printed the message."""


def check(name: str, answer: Any) -> Mark:
    """Mark the exercise called `name`, and print the verdict, with a hint if it is wrong.

    A wrong, broken or unfinished answer never raises, so the rest of a lesson still runs.
    """
    if name not in EXERCISES:
        close = difflib.get_close_matches(str(name), EXERCISES, 1, 0)
        raise ValueError(f"There is no exercise called {name!r}. Did you mean {close[0]!r}?")
    result = mark(name, answer)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(result.message.encode(encoding, "replace").decode(encoding))  # a pipe may lack ✓
    return result


def mark(name: str, answer: Any) -> Mark:
    exercise = EXERCISES[name]
    try:
        hint = hint_on(exercise, answer) or _borrowing_hint(name, answer)
    except (NotAttemptedError, NotImplementedError):
        return Mark(name, False, f"{name}: not attempted yet. Replace the ... and run this cell.")
    except WrongFormError as error:
        hint = str(error)
    except (Exception, SystemExit) as error:
        hint = f"Your code raised {type(error).__name__}: {error}\n{exercise.hint}"
    return Mark(name, not hint, f"✗ {name}: not yet. {hint}" if hint else f"✓ {name}: right.")


@torch.enable_grad()
def hint_on(exercise: Exercise, answer: Any) -> str | None:
    """What is wrong with the answer's results, if anything."""
    return _hint(exercise, answer) or _edge_hint(exercise, answer)


@torch.enable_grad()
def _borrowing_hint(name: str, answer: Any) -> str | None:
    exercise, called = EXERCISES[name], set[str]()
    if not exercise.same_job:
        return None
    if callable(answer):
        with library_calls.noting_calls(called):
            exercise.probe(answer)
    else:
        called = library_calls.calls_behind(name)
    if borrowed := [function for function in exercise.same_job if function in called]:
        return (
            f"The result is correct, and wlkit's {borrowed[0]} is the function to use later on. "
            "Here the aim is to work it out yourself, so write it without that call."
        )
    return None


def _hint(exercise: Exercise, answer: Any) -> str | None:
    results = exercise.probe(answer)

    def agrees_with(other: Any) -> bool:
        return same(tuple(results), tuple(exercise.probe(other)), exercise.tolerance)

    if agrees_with(exercise.solution):
        return None
    for hint, mistake in exercise.mistakes.items():
        if agrees_with(mistake):
            return hint
    expected = exercise.probe(exercise.solution)
    for digits in (1, 2, 3):
        if same(tuple(results), _rounded(tuple(expected), digits), tolerance=1e-6):
            return "That is right, but rounded too far. Leave out the rounding."
    got, wanted = as_array(results[0]), as_array(expected[0])
    if got is not None and wanted is not None and not same_shape(got, wanted):
        shape = f"shape {wanted.shape}" if wanted.shape else "a single number"
        return f"The result has shape {got.shape}, but should have {shape}. {exercise.hint}"
    arrays = [array for array in map(as_array, results) if array is not None]
    if not all(np.isfinite(array).all() for array in arrays):
        return "The result or its gradient is not finite. Look for a division by 0 or a log of 0."
    return exercise.hint + (_example(exercise, answer) if callable(answer) else "")


def _rounded(value: Any, digits: int) -> Any:
    if isinstance(value, tuple):
        return tuple(_rounded(part, digits) for part in value)
    array = as_array(value)
    return value if array is None else array.round(digits)


def _example(exercise: Exercise, answer: Any) -> str:
    """An input on which a function goes wrong, with its result and the right one."""
    cases = []

    def noting(*arguments: Any) -> Any:
        cases.append(copy.deepcopy(arguments))
        return answer(*arguments)

    exercise.probe(noting)
    for case in cases:
        got, wanted = (f(*copy.deepcopy(case)) for f in (answer, exercise.solution))
        if not same(got, wanted, exercise.tolerance):
            given = ", ".join(map(_short, case))
            return f"\nGiven {given}, yours gives {_short(got)}, and should give {_short(wanted)}."
    return ""


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_short, value))})"
    if (array := as_array(value)) is None or value is None:
        return f"<{type(value).__name__}>"
    text = np.array2string(array, separator=", ", threshold=12, formatter={"all": "{:.6g}".format})
    return " ".join(text.split())


def _edge_hint(exercise: Exercise, answer: Any) -> str | None:
    if exercise.edge is None:
        return None
    probe, hint = exercise.edge
    agrees = same(tuple(probe(answer)), tuple(probe(exercise.solution)), exercise.tolerance)
    return None if agrees else hint
