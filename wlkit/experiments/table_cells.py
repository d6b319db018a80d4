"""The cells of a result table: mean ± standard deviation, and the marks of paired tests."""

from typing import Any

import numpy as np
import pandas as pd

from wlkit.metrics.significance import higher_is_better, paired_p_value

BETTER, WORSE = "•", "◦"
TEST_NAMES = {"t": "a paired t-test", "wilcoxon": "Wilcoxon's signed-rank test"}
ROLES = {"frequency": "floor", "supervised": "ceiling, clean labels", "pard": "stand-in"}
STAND_IN = "Our PARD is a stand-in, built from its abstract, and says nothing of the real method."


def plus_minus(mean: float, deviation: float, places: int = 3) -> str:
    if np.isnan(deviation):
        return f"{mean:.{places}f}"
    return f"{mean:.{places}f} ± {deviation:.{places}f}"


def cell(values: pd.Series, rival: Any, test: str | None, metric: str, unit: str) -> str:
    words, count = [summed_up(values)], values.count()
    if test and rival is not None:
        words.append(mark(rival, values, test, higher_is_better(metric)))
    if count < len(values):
        words.append(f"({count} of {len(values)} {unit})")
    return " ".join(filter(None, words))


def with_role(name: Any, key: str | None) -> str:
    return f"{name} ({ROLES[key]})" if key in ROLES and name != ROLES[key] else str(name)


def bold(figure: str) -> str:
    return f"**{figure}**"


def summed_up(values: pd.Series) -> str:
    return plus_minus(values.mean(), values.std())


def mark(own: pd.Series, other: pd.Series, test: str, is_high: bool) -> str:
    """Whether `own` is significantly better or worse than `other`, split by split, at 0.05."""
    gain = (own - other).dropna().to_numpy() * (1 if is_high else -1)
    if not paired_p_value(gain, test) < 0.05:
        return ""
    return BETTER if gain.mean() > 0 else WORSE


def key_to_marks(name: str, test: str) -> str:
    return f"{BETTER} or {WORSE}: {name} is better or worse, by {TEST_NAMES[test]} at 0.05."
