"""Weak labels that would teach a method the wrong thing, and what to do about them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wlkit._util.checks import first_few
from wlkit.labels.encoding import ABSENT, KIND_NAMES, PRESENT, RECODED, looks_recoded

DOZENS, ALMOST_NONE = 24, 0.05  # of absent tags: a count, and a share of the usual count
FEW_PRESENT = 5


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


def check_absent_counts(weak: np.ndarray, names: list[Any], usually_present: Any) -> None:
    """A label that is hardly ever called absent would be predicted for every row."""
    if isinstance(usually_present, str) or not isinstance(usually_present, bool | Sequence):
        raise ValueError(f"usually_present must be a list of labels; got {usually_present!r}.")
    if usually_present is True:
        return
    confirmed = usually_present or ()
    if strangers := [name for name in confirmed if name not in names]:
        raise ValueError(
            f"usually_present names {first_few(strangers)}, but the labels are {first_few(names)}."
        )
    absent, present = np.sum(weak == ABSENT, axis=0), np.sum(weak == PRESENT, axis=0)
    # Among plenty of present tags, a label that has none is seen to be rare.
    if np.sum(absent >= DOZENS) < 2 or np.median(present[absent >= DOZENS]) >= FEW_PRESENT:
        return
    usual = np.median(absent[absent >= DOZENS])
    doubtful = np.flatnonzero((absent <= ALMOST_NONE * usual) & (present == 0))
    if unsettled := [names[j] for j in doubtful if names[j] not in confirmed]:
        raise ValueError(
            f"Almost no row has {first_few(unsettled)} as an absent tag, while other labels have "
            f"about {usual:,.0f} such rows each. It would be predicted for every row. If it is "
            "misspelt, correct those tags; if it is unused, leave that label out. If it really is "
            f"true of nearly every row, give usually_present={unsettled[:5]!r} (--usually-present)."
        )
