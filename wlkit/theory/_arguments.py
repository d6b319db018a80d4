"""The range of each symbol of the theorems, stated once."""

from typing import Any

from wlkit._util.checks import check_number

RANGES: dict[str, dict[str, Any]] = {
    "n": {"at_least": 1},
    "labels": {"at_least": 2, "whole": True},
    "dimension": {"at_least": 1, "whole": True},
    "hypotheses": {"at_least": 1, "whole": True},
    "epsilon": {"above": 0, "at_most": 1},
    "delta": {"above": 0, "below": 1},
    "unreliability": {"at_least": 0, "at_most": 1},
    "sampling_floor": {"at_least": 0, "at_most": 1},
    "stability": {"at_least": 0},
    "loss_bound": {"above": 0},
    "trials": {"at_least": 1, "at_most": 100_000, "whole": True},
}


def check(**arguments: Any) -> None:
    for name, value in arguments.items():
        check_number(name, value, **RANGES[name])


def check_one_condition(unreliability: float | None, sampling_floor: float | None) -> None:
    if (unreliability is None) == (sampling_floor is None):
        raise ValueError(
            "Give exactly one of unreliability (Theorem 4.1) and sampling_floor (Theorem 4.2)."
        )
