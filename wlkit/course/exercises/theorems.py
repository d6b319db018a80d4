"""The exercises of lessons 08 to 10: the theorems."""

import math
from itertools import product

import numpy as np

from wlkit import theory
from wlkit.course.exercise import Exercise, calls, number

Labelling = tuple[int, ...]

_SQUARE = {(0, 1), (0, 3), (2, 1), (2, 3)}
_CUBE = set(product((0, 1), repeat=3))
_PAIRS = [
    (_SQUARE, (0, 1), (2, 3)),
    (_SQUARE, (0, 1), (0, 3)),
    (_SQUARE - {(2, 1)} | {(1, 1), (3, 3)}, (0, 1), (2, 3)),
    (_SQUARE - {(0, 3)}, (0, 1), (2, 3)),
    (_SQUARE, (0, 1), (2, 1)),
    (_SQUARE - {(0, 1)}, (0, 1), (2, 3)),
    (_CUBE - {(0, 1, 0)}, (0, 0, 0), (1, 1, 1)),
    (_CUBE | {(2, 2, 2)}, (0, 1, 0), (1, 0, 1)),
]
_TRUTH = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1]])
_CHANCE_ON = np.array([[0.9, 0.1, 0.0], [0.8, 0.7, 0.2], [0.05, 1.0, 0.6]])


def _mixtures(f: Labelling, g: Labelling) -> list[Labelling]:
    return list(product(*zip(f, g, strict=True)))


def _differ(f: Labelling, g: Labelling) -> bool:
    return all(a != b for a, b in zip(f, g, strict=True))


def _n0(theta: float, c: int, d: int, epsilon: float, delta: float) -> float:
    xi = 2 * math.exp(-theta / c) - 1
    return theory.sample_complexity(
        labels=c, dimension=d, epsilon=epsilon, delta=delta, unreliability=xi
    )


def _bound(n: int, xi: float, most: float, delta: float) -> float:
    return theory.stability_bound(n=n, stability=xi, loss_bound=most, delta=delta)


EXERCISES = {
    "shatters_with": Exercise(
        calls(*_PAIRS),
        lambda seen, f, g: _differ(f, g) and set(_mixtures(f, g)) <= seen,
        {
            "f and g must differ at every point; differing somewhere is not enough.": (
                lambda seen, f, g: set(_mixtures(f, g)) <= seen
            ),
            "Every mixture must be there, not just some: use all, not any.": (
                lambda seen, f, g: _differ(f, g) and any(m in seen for m in _mixtures(f, g))
            ),
            "Counting is not enough: the labellings must be the mixtures of f and g.": (
                lambda seen, f, g: _differ(f, g) and len(seen) >= 2 ** len(f)
            ),
        },
        "Check that f and g differ at every point, and that each of product(*zip(f, g)) is there.",
    ),
    "constants_dimension": Exercise(
        number,
        1,
        {
            "That counts labels. Can a constant follow f at one point and g at another?": 3,
            "That is the number of hypotheses. The dimension is a number of points.": 8,
            "One point is shattered by any two different constants.": 0,
        },
        "Try to shatter one point, and then two.",
        same_job=("natarajan_dimension",),
    ),
    "threshold_count": Exercise(
        calls((4, 3), (7, 2)),
        lambda m, c: (m + 1) ** c,
        {
            "A label can also be off at every point, so it has m + 1 choices.": lambda m, c: m**c,
            "The labels choose independently, so multiply their counts.": lambda m, c: (m + 1) * c,
            "That counts every labelling; thresholds give far fewer.": lambda m, c: 2 ** (m * c),
        },
        "Count one label's patterns on m ordered points, then combine the labels.",
        same_job=("growth_function",),
    ),
    "worst_error": Exercise(
        calls(
            (_TRUTH, _CHANCE_ON),
            (_TRUTH, _CHANCE_ON**0.25),
            (_TRUTH[::-1, ::-1], _CHANCE_ON[::-1, ::-1]),
        ),
        theory.unreliability,
        {
            "ξ is a worst case: take the maximum, not the mean.": lambda y, p: np.abs(y - p).mean(),
            "A pseudo-label can also be wrong by being on for an absent label.": (
                lambda y, p: (1 - p[y == 1]).max()
            ),
            "A pseudo-label can also be wrong by being off for a present label.": (
                lambda y, p: p[y == 0].max()
            ),
        },
        "An entry is wrong with probability 1 - chance_on if present, and chance_on if absent.",
        same_job=("unreliability",),
    ),
    "n_zero": Exercise(
        calls((1.2, 3, 4, 0.05, 0.01), (0.3, 2, 1, 0.25, 0.1)),
        _n0,
        {
            "The factor 4 is missing.": lambda *a: _n0(*a) / 4,
            "The last term in the bracket, + 1, is missing.": (
                lambda t, c, d, e, delta: _n0(t, c, d, e, delta * math.e)
            ),
            "ln(1/δ) is outside the bracket that d multiplies.": (
                lambda t, c, d, e, delta: _n0(t, c, d, e, delta**d)
            ),
        },
        "Follow the formula's brackets, with natural logarithms.",
        same_job=("sample_complexity",),
    ),
    "largest_tau": Exercise(
        number,
        1 / 4,
        {
            "τ is a worst case, so it is set by the fullest row and not by the average one.": 1 / 2,
            "The annotator chooses among a row's present labels, not among all 10.": 1 / 10,
            "That is the probability of not being chosen.": 3 / 4,
        },
        "In the fullest row, the probabilities of its present labels sum to 1.",
        tolerance=0.003,
    ),
    "gap_bound": Exercise(
        calls((100, 0.3, 40.0, 0.05), (5000, 0.01, 300.0, 0.2)),
        _bound,
        {
            "The first term, ξ, is missing: it bounds the expected gap.": (
                lambda n, xi, most, delta: _bound(n, xi, most, delta) - xi
            ),
            "The stability is multiplied by 2n inside the bracket.": (
                lambda n, xi, most, delta: xi + _bound(n, 0, most + 2 * xi, delta)
            ),
            "Under the root, divide by 2n.": lambda n, xi, most, delta: _bound(
                n, xi, most, delta**2
            ),
        },
        "ξ + (2nξ + M) times the root of ln(1/δ) / 2n.",
        same_job=("stability_bound",),
    ),
    "critical_rate": Exercise(
        number,
        0.5,
        {
            "That rate is enough, but a slower one will do. Look at the term 2nξ √(1/2n).": 1,
            "With a constant ξ, the bound grows like √n.": 0,
        },
        "Put ξ = n^(-r) into the term 2nξ √(1/2n), and see what power of n is left.",
    ),
}
