"""Whether methods really differ: over the seeds of one data set, and over many data sets."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from wlkit._util.checks import check_choice, check_number, first_few


class Friedman(NamedTuple):
    ranks: pd.Series  # each method's mean rank over the data sets; the best is 1
    statistic: float  # Friedman's chi-squared, with no correction for ties
    f_statistic: float  # Iman and Davenport's form of it
    p_value: float  # of that F
    critical_difference: float  # Nemenyi's: two mean ranks differ if they are further apart


def higher_is_better(metric: str) -> bool:
    return metric not in ("ranking_loss", "one_error", "coverage", "hamming_loss")


def paired_p_value(gain: np.ndarray, test: str = "t") -> float:
    """The two-sided p-value for "the mean of these paired differences is 0"."""
    if len(gain) < 2:
        return math.nan
    if not gain.any():
        return 1.0
    if test == "wilcoxon":
        return float(stats.wilcoxon(gain).pvalue)
    return float(stats.ttest_1samp(gain, 0).pvalue) if np.ptp(gain) > 1e-12 else 0.0


def mean_ranks(results: pd.DataFrame, metric: str) -> pd.Series:
    """Methods that tie share their ranks. A method that is given clean labels gets none."""
    check_choice("metric", metric, results.select_dtypes("number").columns)
    rivals = results[~results["clean_labels"]] if "clean_labels" in results else results
    means = rivals.pivot_table(metric, "dataset", "method", sort=False, dropna=False)
    if missing := means.columns[means.isna().any()].tolist():
        raise ValueError(
            f"{first_few(missing)} has no {metric} on some data set. Run it there, or leave it out."
        )
    return means.round(12).rank(axis=1, ascending=not higher_is_better(metric)).mean()


def friedman(
    results: pd.DataFrame, metric: str = "average_precision", alpha: float = 0.05
) -> Friedman:
    """Friedman's test on what `compare` gave for several data sets, as in Demšar (2006)."""
    check_number("alpha", alpha, above=0, below=1)
    if "dataset" not in results or results["dataset"].nunique() < 2:
        raise ValueError("Friedman's test needs several data sets. Give compare a list of them.")
    ranks = mean_ranks(results, metric)
    n, k = results["dataset"].nunique(), len(ranks)
    if k < 2:
        raise ValueError("Friedman's test needs at least two methods, besides the ceiling.")

    chi_squared = float(12 * n / (k * (k + 1)) * ((ranks - (k + 1) / 2) ** 2).sum())
    room = n * (k - 1) - chi_squared  # which is 0 if every data set gives the same order
    f = (n - 1) * chi_squared / room if room > 1e-9 else math.inf
    p_value = float(stats.f.sf(f, k - 1, (k - 1) * (n - 1)))
    if math.isinf(f):  # F would give 0. This is the exact probability that n random orders agree.
        p_value = math.factorial(k) ** (1 - n)
    q = stats.studentized_range.isf(alpha, k, np.inf) / math.sqrt(2)
    return Friedman(ranks, chi_squared, f, p_value, float(q * math.sqrt(k * (k + 1) / (6 * n))))
