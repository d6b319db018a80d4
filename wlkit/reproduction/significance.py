"""Paired tests between two methods, as the marks that the papers print."""

import numpy as np
import pandas as pd
from scipy import stats

BETTER, WORSE = "•", "◦"
TEST_NAMES = {"t": "a paired t-test", "wilcoxon": "Wilcoxon's signed-rank test"}


def mark(own: pd.Series, other: pd.Series, test: str, higher_is_better: bool) -> str:
    """Whether `own` is significantly better or worse than `other`, split by split, at 0.05."""
    gain = (own - other).dropna().to_numpy() * (1 if higher_is_better else -1)
    if len(gain) < 2 or not gain.any():
        return ""
    if test == "wilcoxon":
        chance = stats.wilcoxon(gain).pvalue
    else:
        chance = stats.ttest_1samp(gain, 0).pvalue if np.ptp(gain) > 1e-12 else 0
    if chance >= 0.05:
        return ""
    return BETTER if gain.mean() > 0 else WORSE


def key_to_marks(name: str, test: str) -> str:
    return f"{BETTER} or {WORSE}: {name} is better or worse, by {TEST_NAMES[test]} at 0.05."
