"""Weak labels that would teach a method the wrong thing, and what to do about them."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from wlkit._util.checks import first_few
from wlkit.labels.encoding import ABSENT, KIND_NAMES, PRESENT, RECODED, looks_recoded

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
    if strangers := [name for name in confirmed if name not in names]:
        raise ValueError(
            f"usually_present names {first_few(strangers)}, but the labels are {first_few(names)}."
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
