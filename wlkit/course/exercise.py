"""What an exercise is: a way to try an answer, the right answer, and the usual wrong ones."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

Probe = Callable[[Any], list[Any]]


class NotAttemptedError(Exception):
    """The answer still has its `...`."""


class WrongFormError(Exception):
    """The answer cannot be compared at all. The message is the hint."""


@dataclass(frozen=True)
class Exercise:
    probe: Probe  # tries an answer, and returns what came out
    solution: Any
    mistakes: dict[str, Any]  # for each hint, an answer that earns it
    hint: str  # for any other wrong answer
    tolerance: float = 1e-4
    edge: tuple[Probe, str] | None = None  # a harder probe, tried last, and the hint if it fails
    same_job: tuple[str, ...] = ()  # wlkit's own functions for it, which an answer may not call


def number(answer: Any) -> list[Any]:
    """The probe for a value worked out by hand."""
    if callable(answer) or isinstance(answer, str):
        raise WrongFormError("Give the value itself, as a number with no quotes.")
    return [_attempted(answer)]


def calls(*cases: tuple[Any, ...]) -> Probe:
    """The probe for a function: call it with a fresh copy of each tuple of arguments."""

    def probe(answer: Any) -> list[Any]:
        return [_attempted(_function(answer)(*copy.deepcopy(case))) for case in cases]

    return probe


def differentiates(*cases: tuple[Any, ...]) -> Probe:
    """The probe for a function that is trained through: its values, and their gradients too."""

    def probe(answer: Any) -> list[Any]:
        results = []
        for case in copy.deepcopy(cases):
            value = _attempted(_function(answer)(*case))
            if not isinstance(value, Tensor) or not value.requires_grad:
                raise WrongFormError(
                    "No gradient can flow through your result. Use PyTorch operations throughout, "
                    "with no .item(), .detach() or NumPy."
                )
            gradients = torch.autograd.grad(value.sum(), _leaves(case), materialize_grads=True)
            results += [value, *gradients]
        return results

    return probe


def at_large_logits(mask: Tensor) -> tuple[Probe, str]:
    """The `edge` of a cross-entropy. `mask` must give the first of four labels a target of 0."""
    return differentiates((learned([[40.0, -3.0, 1.0, 25.0]]), mask)), (
        "Right for ordinary logits, but not for a large one, whose sigmoid rounds to 1. "
        "Use F.logsigmoid or F.binary_cross_entropy_with_logits, with no added constant."
    )


def learned(values: Any) -> Tensor:
    """An argument whose gradient `differentiates` compares."""
    return torch.tensor(values, requires_grad=True)


def same(first: Any, second: Any, tolerance: float) -> bool:
    """Whether `first` holds the numbers of `second`, in whatever kind of container."""
    if isinstance(second, tuple):
        parts = _parts(first)
        pairs = zip(parts, second, strict=False)
        return len(parts) == len(second) and all(same(a, b, tolerance) for a, b in pairs)
    a, b = as_array(first), as_array(second)
    if a is None or b is None or not same_shape(a, b):
        return False
    return np.allclose(a, b, tolerance, tolerance)


def same_shape(a: np.ndarray, b: np.ndarray) -> bool:
    """A single number may come in any shape."""
    return a.shape == b.shape or a.size == b.size == 1


def as_array(value: Any) -> np.ndarray | None:
    try:
        return np.asarray(_plain(value), dtype=float)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return None


def _plain(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.tolist()
    if isinstance(value, Mapping | list | tuple):
        return [_plain(part) for part in _parts(value)]
    return value


def _parts(value: Any) -> list[Any]:
    """Those of an answer that should be a pair."""
    if isinstance(value, pd.Interval):
        return [value.left, value.right]
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    array = as_array(value)
    return [] if array is None else list(np.atleast_1d(array.squeeze()))


def _leaves(case: tuple[Any, ...]) -> list[Tensor]:
    tensors = [argument for argument in case if isinstance(argument, Tensor)]
    tensors += [p for part in case if isinstance(part, torch.nn.Module) for p in part.parameters()]
    return [tensor for tensor in tensors if tensor.requires_grad]


def _function(answer: Any) -> Callable[..., Any]:
    if not callable(_attempted(answer)):
        raise WrongFormError("Give the function itself, without calling it.")
    return answer


def _attempted(value: Any) -> Any:
    if value is ... or (isinstance(value, tuple) and any(part is ... for part in value)):
        raise NotAttemptedError
    if value is None:
        raise WrongFormError("The result is None. Is a `return` missing?")
    return tuple(value) if isinstance(value, Iterator) else value
