"""Telling users what to do when their weak labels are of the wrong kind for the method."""

import inspect

import numpy as np

from wlkit._encoding import KIND_NAMES, RECODED, looks_recoded
from wlkit.training.subclassing import CLASSES


def wrong_kind(method: str, kind: int, weak: np.ndarray) -> ValueError:
    """The error for a method that cannot learn from the labels of this `kind` in `weak`."""
    wanted, given = KIND_NAMES[-kind], KIND_NAMES[kind]
    usable = [cls for cls in CLASSES.values() if cls.is_built_in and not inspect.isabstract(cls)]
    able = ", ".join(sorted(cls.__name__ for cls in usable if cls.learns_from == (kind,)))
    message = f"{method} learns from {wanted} labels ({-kind}), but "
    if (weak == -kind).any():
        message += (
            f"{np.sum(weak == kind):,} of these are {given} ({kind}). Hide those with "
            f"weak * (weak == {-kind}), or hide the others and use one of {able}."
        )
    else:
        message += (
            f"these are all {given} ({kind}). "
            f"Use labels.from_tags({wanted}=...), or one of the methods {able}."
        )
    return ValueError(f"{message} {RECODED}" if looks_recoded(weak) else message)
