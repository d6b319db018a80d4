"""Three sample sizes of ours, not the papers', that mend the gaps in Theorems 4.1 and 4.2.

Each is a union bound over a finite class of `hypotheses` (their number). The examples must be
independent, though the labels of one example need not be. Pseudo-labels from a model fitted to the
same sample are not independent. Each function gives an n that suffices, or infinity.
"""

import math

from wlkit.theory._arguments import check


def our_consistent_size(
    *, hypotheses: int, epsilon: float, delta: float, unreliability: float
) -> float:
    """Ours: enough that, but for a chance δ, no hypothesis of risk ≥ ε matches every pseudo-label.

    That chance is at most |H| exp(-nε(1 - ξ)). It is what the argument of Theorem 4.1 supports.
    """
    check(unreliability=unreliability)
    return _union_bound(hypotheses, epsilon, delta, 1 - unreliability)


def our_erm_size(*, hypotheses: int, epsilon: float, delta: float, unreliability: float) -> float:
    """Ours: enough that ERM's risk is under ε but for a chance δ, if the truth is in the class.

    That chance is at most |H| exp(-nε(1 - 2√(ξ(1 - ξ)))), by the classical Chernoff argument for
    label noise. It needs ξ < ½; from there on no sample is enough.
    """
    check(unreliability=unreliability)
    margin = max(0, math.sqrt(1 - unreliability) - math.sqrt(unreliability))
    return _union_bound(hypotheses, epsilon, delta, margin**2)  # margin² = 1 - 2√(ξ(1 - ξ))


def our_covering_size(
    *, hypotheses: int, labels: int, epsilon: float, delta: float, sampling_floor: float
) -> float:
    """Ours: enough that, but for a chance δ, what covers every observed positive misses few.

    "Few" is that missed positives make up less than ε of all labels. The chance is at most
    |H| exp(-ncτε). It says nothing of false positives.
    """
    check(labels=labels, sampling_floor=sampling_floor)
    return _union_bound(hypotheses, epsilon, delta, labels * sampling_floor)


def _union_bound(hypotheses: int, epsilon: float, delta: float, rate: float) -> float:
    """The n at which |H| exp(-n ε rate) = δ."""
    check(hypotheses=hypotheses, epsilon=epsilon, delta=delta)
    decay = epsilon * rate
    return (math.log(hypotheses) - math.log(delta)) / decay if decay else math.inf
