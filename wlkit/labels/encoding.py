"""The three forms that labels take, each with its check: weak labels, true labels and masks."""

from typing import Any

import numpy as np

from wlkit._util.checks import as_matrix, place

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
