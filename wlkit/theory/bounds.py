"""The papers' bounds as functions, and ours.

First come MIME's Theorems 4.1 and 4.2 (Liu et al. 2023): how many examples are enough.

n0 is our reading: it is rebuilt from the proof in the paper's Appendix A.1. That proof is
about hypotheses that match every pseudo-label; our own bounds follow it.

`labels` is c, `dimension` the Natarajan dimension d, `epsilon` the risk that counts as failure, and
`delta` the probability of failure allowed. Give either `unreliability` (ξ) or `sampling_floor` (τ).
"""

import math
from typing import Any

from wlkit._util.checks import check_number


def theta1(*, labels: int, unreliability: float) -> float:
    """θ1 = c ln(2 / (1 + ξ)), the rate of Theorem 4.1. It is 0 at ξ = 1."""
    check_ranges(labels=labels, unreliability=unreliability)
    return labels * math.log1p((1 - unreliability) / (1 + unreliability))


def theta2(*, labels: int, sampling_floor: float) -> float:
    """θ2 = c ln(2 / (2 - τ)), the rate of Theorem 4.2. It is 0 at τ = 0."""
    check_ranges(labels=labels, sampling_floor=sampling_floor)
    return labels * math.log1p(sampling_floor / (2 - sampling_floor))


def log_failure_bound(
    *,
    n: float,
    labels: int,
    dimension: int,
    epsilon: float,
    unreliability: float | None = None,
    sampling_floor: float | None = None,
) -> float:
    """ln B(n), where B(n) = 2^(d+1) n^d c^(2cd) exp(-nθε/2). B itself would overflow."""
    check_ranges(n=n, dimension=dimension, epsilon=epsilon)
    c, d, theta = labels, dimension, _theta(labels, unreliability, sampling_floor)
    growth = (d + 1) * math.log(2) + d * math.log(n) + 2 * c * d * math.log(c)
    return growth - n * theta * epsilon / 2


def sample_complexity(
    *,
    labels: int,
    dimension: int,
    epsilon: float,
    delta: float,
    unreliability: float | None = None,
    sampling_floor: float | None = None,
) -> float:
    """n0: any larger n puts the failure bound under δ. It is infinite at ξ = 1 or τ = 0.

    n0 = 4/(θε) · (d (ln 4d + 2c ln c + ln 1/(θε)) + ln 1/δ + 1), rebuilt from the proof.
    """
    check_ranges(dimension=dimension, epsilon=epsilon, delta=delta)
    c, d, rate = labels, dimension, _theta(labels, unreliability, sampling_floor) * epsilon
    if rate == 0:
        return math.inf
    per_dimension = math.log(4 * d) + 2 * c * math.log(c) - math.log(rate)
    return 4 / rate * (d * per_dimension - math.log(delta) + 1)


def smallest_sample_size(
    *,
    labels: int,
    dimension: int,
    epsilon: float,
    delta: float,
    unreliability: float | None = None,
    sampling_floor: float | None = None,
) -> float:
    """The smallest whole n from which the failure bound stays at or under δ, or infinity."""
    setting: dict = {"labels": labels, "dimension": dimension, "epsilon": epsilon}
    setting |= {"unreliability": unreliability, "sampling_floor": sampling_floor}
    n0 = sample_complexity(delta=delta, **setting)
    if math.isinf(n0):
        return math.inf
    # ln B is concave and above ln δ at n = 1, so it crosses ln δ once between there and n0.
    too_few, enough = 1, math.floor(n0) + 1
    while enough - too_few > 1:
        n = (too_few + enough) // 2
        if log_failure_bound(n=n, **setting) <= math.log(delta):
            enough = n
        else:
            too_few = n
    return enough


def _theta(labels: int, unreliability: float | None, sampling_floor: float | None) -> float:
    check_one_condition(unreliability, sampling_floor)
    if sampling_floor is not None:
        return theta2(labels=labels, sampling_floor=sampling_floor)
    assert unreliability is not None
    return theta1(labels=labels, unreliability=unreliability)


# Three sample sizes of ours, not the papers', that mend the gaps in Theorems 4.1 and 4.2.
#
# Each is a union bound over a finite class of `hypotheses` (their number). The examples must be
# independent, though the labels of one example need not be. Pseudo-labels from a model fitted to
# the same sample are not independent. Each function gives an n that suffices, or infinity.


def our_consistent_size(
    *, hypotheses: int, epsilon: float, delta: float, unreliability: float
) -> float:
    """Ours: enough that, with probability 1 - δ, no hypothesis of risk ≥ ε fits every pseudo-label.

    One does with probability at most |H| exp(-nε(1 - ξ)), which is what the argument of
    Theorem 4.1 supports.
    """
    check_ranges(unreliability=unreliability)
    return _union_bound(hypotheses, epsilon, delta, 1 - unreliability)


def our_erm_size(*, hypotheses: int, epsilon: float, delta: float, unreliability: float) -> float:
    """Ours: enough that ERM's risk is under ε with probability 1 - δ, if the truth is in the class.

    It fails with probability at most |H| exp(-nε(1 - 2√(ξ(1 - ξ)))), by the classical Chernoff
    argument for label noise. It needs ξ < ½; from there on no sample is enough.
    """
    check_ranges(unreliability=unreliability)
    margin = max(0, math.sqrt(1 - unreliability) - math.sqrt(unreliability))
    return _union_bound(hypotheses, epsilon, delta, margin**2)  # margin² = 1 - 2√(ξ(1 - ξ))


def our_covering_size(
    *, hypotheses: int, labels: int, epsilon: float, delta: float, sampling_floor: float
) -> float:
    """Ours: enough that, except with probability δ, what covers every observed positive misses few.

    "Few" is that missed positives make up less than ε of all labels. The probability is at most
    |H| exp(-ncτε). It says nothing of false positives.
    """
    check_ranges(labels=labels, sampling_floor=sampling_floor)
    return _union_bound(hypotheses, epsilon, delta, labels * sampling_floor)


def _union_bound(hypotheses: int, epsilon: float, delta: float, rate: float) -> float:
    """The n at which |H| exp(-n ε rate) = δ."""
    check_ranges(hypotheses=hypotheses, epsilon=epsilon, delta=delta)
    decay = epsilon * rate
    return (math.log(hypotheses) - math.log(delta)) / decay if decay else math.inf


# NMCB's generalisation bound (Gao et al. 2025, Appendix A, Theorem 1).

CLIP = 1e-6  # the paper keeps probabilities this far from 0 and 1


def stability_bound(*, n: float, stability: float, loss_bound: float, delta: float) -> float:
    """ξ + (2nξ + M) √(ln(1/δ) / 2n): with probability 1 - δ, a bound on the generalisation gap.

    `stability` is this paper's ξ, the most that replacing one training example can change the loss
    anywhere. It is not MIME's ξ, and can exceed 1. `loss_bound` is M, the largest possible loss.
    The loss is that on complementary labels, so this bounds no error on the true ones.
    """
    check_ranges(n=n, stability=stability, loss_bound=loss_bound, delta=delta)
    return stability + (2 * n * stability + loss_bound) * math.sqrt(-math.log(delta) / (2 * n))


def loss_bound(*, labels: int, beta: float = 1.0) -> float:
    """M = K ln 10⁶ + βK. The paper has β = 1; β = 0 gives the bound for the GDF loss alone."""
    check_ranges(labels=labels)
    check_number("beta", beta, at_least=0)
    return labels * (beta - math.log(CLIP))


# The range of each symbol of the theorems, stated once.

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


def check_ranges(**arguments: Any) -> None:
    for name, value in arguments.items():
        check_number(name, value, **RANGES[name])


def check_one_condition(unreliability: float | None, sampling_floor: float | None) -> None:
    if (unreliability is None) == (sampling_floor is None):
        raise ValueError(
            "Give exactly one of unreliability (Theorem 4.1) and sampling_floor (Theorem 4.2)."
        )
