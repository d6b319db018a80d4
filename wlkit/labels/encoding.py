"""The three forms that labels take, each with its check: weak labels, true labels and masks."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from wlkit._util.checks import as_matrix, first_few, place

PRESENT, UNKNOWN, ABSENT = 1, 0, -1
KIND_NAMES = {PRESENT: "present", ABSENT: "absent"}
ROUNDING = 0.01  # by which a blend of masks may exceed 1, in half precision
RECODED = (
    "If this is cross_val_predict(method='decision_function'), it has recoded the labels: "
    "use cross_validate(return_estimator=True, return_indices=True) instead."
)


def as_weak(weak: Any) -> np.ndarray:
    """Weak labels as an array of int8, or an error that says what is wrong with them."""
    remedy = "Give one column for each label; labels.from_tags builds that from tags."
    values = as_matrix("weak", weak, remedy)
    _check_values(
        "weak", weak, values, (PRESENT, UNKNOWN, ABSENT), "1 (present), -1 (absent) and 0 (unknown)"
    )
    return values.astype(np.int8, order="C")


def as_truth(Y: Any, name: str = "Y") -> np.ndarray:
    """True labels as an array of booleans, or an error that says what is wrong with them."""
    values = as_matrix(name, Y, "Give one column of 0 and 1 for each label.")
    _check_values(name, Y, values, (0, 1), "1 (present) and 0 (absent); weak labels will not do")
    return values.astype(bool)


def as_mask(name: str, mask: Any, logits: Any) -> Any:
    """`mask` in the logits' number type. Weak labels in place of a mask would train silently."""
    if not (hasattr(logits, "detach") and hasattr(mask, "detach")):
        raise TypeError(
            f"logits and {name} must be tensors; got {type(logits).__name__} and "
            f"{type(mask).__name__}. Convert with torch.tensor(np.asarray(...))."
        )
    if mask.shape != logits.shape or mask.ndim != 2:
        raise ValueError(
            f"logits and {name} must both have shape (batch, labels); "
            f"got {tuple(logits.shape)} and {tuple(mask.shape)}."
        )
    # On an accelerator, looking at the values would stall every step.
    values = mask.to(logits.dtype)
    if mask.is_cpu and mask.numel():
        lowest, highest = (end.item() for end in values.detach().aminmax())
        if lowest < 0 or highest > 1 + ROUNDING:
            raise ValueError(
                f"{name} must be a mask of 0 and 1, but it has "
                f"{'negative values' if lowest < 0 else f'the value {highest:g}'}. Make masks from "
                "weak labels with `weak == 1` (present) or `weak == -1` (absent)."
            )
    return values


def in_full_precision(values: Any) -> Any:
    """Half precision as float32, since a loss's sums and quotients overflow or round away in it."""
    return values.float() if hasattr(values, "detach") and values.element_size() < 4 else values


def looks_recoded(weak: np.ndarray) -> bool:
    """scikit-learn renumbers each column from 0, which turns -1 into 0 and 0 into 1."""
    return bool(weak.min() >= 0 and np.count_nonzero(weak) > weak.size / 2)


def _check_values(
    name: str, table: Any, values: np.ndarray, allowed: tuple[int, ...], meaning: str
) -> None:
    if values.dtype.kind in "biu" and min(allowed) <= values.min() <= values.max() <= max(allowed):
        return  # without a copy, which matters for a million rows of a thousand labels
    outside = ~np.isin(values, allowed)
    if outside.any():
        row, column = np.argwhere(outside)[0]
        value = "NaN" if np.isnan(values[row, column]) else f"{values[row, column]:g}"
        raise ValueError(f"{name} has {value} at {place(table, row, column)}. Use only {meaning}.")


# Weak labels that would teach a method the wrong thing, and what to do about them.

# A label is suspect if another has so many times its tags, and a name that is so alike. By difflib,
# "biling" and "billing" are 0.92 alike, "horse" and "house" 0.8, and "cta" and "cat" 0.67.
SUSPECT = ((4, 0.85), (20, 0.6))


def wrong_kind(method: str, kind: int, weak: np.ndarray) -> ValueError:
    """The error for a method that cannot learn from the labels of this `kind` in `weak`."""
    wanted, given = KIND_NAMES[-kind], KIND_NAMES[kind]
    able = "MIME" if kind == PRESENT else "NMCB"
    message = f"{method} learns from {wanted} labels ({-kind}), but "
    if (weak == -kind).any():
        message += (
            f"{np.sum(weak == kind):,} of these are {given} ({kind}). Hide those with "
            f"weak * (weak == {-kind}), or hide the others and use a method such as {able}."
        )
    else:
        message += (
            f"these are all {given} ({kind}). "
            f"Use labels.from_tags({wanted}=...), or a method such as {able}."
        )
    return ValueError(f"{message} {RECODED}" if looks_recoded(weak) else message)


def check_spelling(weak: np.ndarray, names: list[Any], usually_present: Any) -> None:
    """A misspelt absent tag becomes a label that is seldom absent, and so is always predicted."""
    if isinstance(usually_present, str) or not isinstance(usually_present, bool | Sequence):
        raise ValueError(f"usually_present must be a list of labels; got {usually_present!r}.")
    if usually_present is True:
        return
    confirmed = usually_present or ()
    if unknown := [name for name in confirmed if name not in names]:
        raise ValueError(
            f"usually_present names {first_few(unknown)}, but the labels are {first_few(names)}."
        )
    absent, present = np.sum(weak == ABSENT, axis=0), np.sum(weak == PRESENT, axis=0)
    counts = {name: n for name, n in zip(names, absent, strict=True) if isinstance(name, str)}
    for name, is_ever_present in zip(names, present > 0, strict=True):
        if is_ever_present or name in confirmed or not counts.get(name):
            continue
        if meant := _meant_by(name, counts):
            raise ValueError(
                f"{name!r} is an absent tag of only {counts[name]:,} rows, and looks like a "
                f"misspelling of {meant!r}. It would be predicted for nearly every row. Correct "
                f"those tags. If it is a label of its own, give usually_present={[name]!r} "
                "(--usually-present)."
            )


def _meant_by(name: str, counts: dict[str, int]) -> str | None:
    """Names with other digits, such as label1 and label2, are different labels."""
    digits = re.findall(r"\d+", name)
    for times, likeness in SUSPECT:
        common = [other for other, count in counts.items() if count >= times * counts[name]]
        alike = {other.casefold(): other for other in common if re.findall(r"\d+", other) == digits}
        if closest := difflib.get_close_matches(name.casefold(), alike, 1, likeness):
            return alike[closest[0]]
    return None
