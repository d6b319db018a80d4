"""MIME's Theorems 4.1 and 4.2 (Liu et al. 2023): how many examples are enough.

n0 is our reading: it is rebuilt from the proof in the paper's Appendix A.1. That proof is
about hypotheses that match every pseudo-label; see `corrected` for what holds for ERM.

`labels` is c, `dimension` the Natarajan dimension d, `epsilon` the risk that counts as failure, and
`delta` the chance of failure allowed. Give either `unreliability` (ξ) or `sampling_floor` (τ).
"""

import math

from wlkit.theory._arguments import check, check_one_condition


def theta1(*, labels: int, unreliability: float) -> float:
    """θ1 = c ln(2 / (1 + ξ)), the rate of Theorem 4.1. It is 0 at ξ = 1."""
    check(labels=labels, unreliability=unreliability)
    return labels * math.log1p((1 - unreliability) / (1 + unreliability))


def theta2(*, labels: int, sampling_floor: float) -> float:
    """θ2 = c ln(2 / (2 - τ)), the rate of Theorem 4.2. It is 0 at τ = 0."""
    check(labels=labels, sampling_floor=sampling_floor)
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
    check(n=n, dimension=dimension, epsilon=epsilon)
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
    check(dimension=dimension, epsilon=epsilon, delta=delta)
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
