"""How many examples the threshold class really needs, beside what the bounds ask for."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from wlkit import theory
from wlkit._util.checks import check_choice
from wlkit.theory.thresholds import VALUES

# The settings at which the need has been recorded, and so the stops of lesson 09's sliders.
GRID: dict[str, tuple[Any, ...]] = {
    "unreliability": (0.0, 0.1, 0.2, 0.3, 0.4, 0.45, 0.48, 0.5, 0.6, 0.8, 1.0),
    "sampling_floor": (0.0, 0.01, 0.03, 0.1, 0.2, 1 / 3, 0.5, 1.0),
    "labels": (2, 3, 5, 10),
    "epsilon": (0.02, 0.05, 0.1),
    "delta": (0.01, 0.05, 0.2),
}
CONDITIONS = ("unreliability", "sampling_floor")


def size_bounds(
    condition: str, value: float, labels: int, dimension: int, epsilon: float, delta: float
) -> tuple[float, float]:
    """The paper's n0, and our bound for the threshold class with this many labels."""
    shared: dict[str, Any] = {condition: value, "epsilon": epsilon, "delta": delta}
    n0 = theory.sample_complexity(labels=labels, dimension=dimension, **shared)
    if condition == "unreliability":
        return n0, theory.our_erm_size(hypotheses=(VALUES + 1) ** labels, **shared)
    return n0, theory.our_covering_size(hypotheses=(VALUES + 1) ** labels, labels=labels, **shared)


def need_study(
    condition: str,
    values: Iterable[float],
    labels: int = 3,
    epsilon: float = 0.05,
    delta: float = 0.05,
    seeds: Iterable[int] = range(3),
) -> pd.DataFrame:
    """The simulated `need` at each value of "unreliability" or "sampling_floor", for each seed.

    The true thresholds are evenly spaced: from 10 to 40 under noise, and from 0 to 30 under single
    positives, where the first label must always be present.
    """
    check_choice("condition", condition, CONDITIONS)
    first = 10 if condition == "unreliability" else 0
    truth = np.linspace(first, first + 30, labels).round().astype(int).tolist()
    setting: dict[str, Any] = {"epsilon": epsilon, "delta": delta}
    rows, seeds = [], list(seeds)
    for value in values:
        for seed in seeds:
            need = theory.observed_sample_complexity(
                truth, random_state=seed, **setting, **{condition: value}
            )
            about = {"condition": condition, "value": value, "labels": labels, **setting}
            rows.append(about | {"seed": seed, "need": need})
    return pd.DataFrame(rows)
