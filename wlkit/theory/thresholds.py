"""A class on which learning can be simulated exactly: one threshold for each label.

x is uniform on 0 to 49, and label j is present when x ≥ t_j, with t_j from 0 to 50. So there are
51^c hypotheses, and the Natarajan dimension is c. A sample is drawn as counts for each x, so a
million examples cost no more than ten.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from wlkit._util.checks import check_choice, check_number
from wlkit.labels.encoding import as_truth
from wlkit.labels.simulation import Seed
from wlkit.theory.bounds import check_one_condition, check_ranges

VALUES = 50
LEARNERS = ("lowest positive", "assume negative", "all positive")
MOST_EXAMPLES = 10**7  # the search for a sufficient n gives up here
MOST_DRAWS = 10**6  # trials × labels


def threshold_erm(x: Any, pseudo_labels: Any) -> np.ndarray:
    """The thresholds that make the fewest mistakes on these labels; in a tie, the lowest."""
    x, on = np.asarray(x), as_truth(pseudo_labels, "pseudo_labels")
    if x.shape != (len(on),) or not np.isin(x, np.arange(VALUES)).all():
        raise ValueError(f"x must hold a whole number from 0 to {VALUES - 1} for each row.")
    count = np.bincount(x.astype(int), minlength=VALUES)
    ones = np.array([np.bincount(x.astype(int), label, VALUES) for label in on.T])
    return _mistakes(ones, count - ones).argmin(axis=-1)


def threshold_risks(
    thresholds: Sequence[int],
    n: int,
    *,
    unreliability: float | None = None,
    sampling_floor: float | None = None,
    learner: str | None = None,
    trials: int = 400,
    random_state: Seed = None,
) -> np.ndarray:
    """The true risk after learning from n examples, in each of many trials.

    With `unreliability`, each label is flipped with that probability, and the learner is ERM.

    With `sampling_floor`, one positive is observed. The first threshold must be 0, so that its
    label is always present. Each other label, when present, is chosen with that probability, and
    the first takes what is left. `learner` is then one of:

    - "lowest positive" (the default): each threshold is the lowest x at which its label was seen.
    - "assume negative": ERM, with every unobserved label taken as 0.
    - "all positive": ERM, with every pseudo-label set to 1.

    ERM breaks a tie in the way that gives the worst risk.
    """
    truth = _checked_thresholds(thresholds, trials)
    check_number("n", n, at_least=1, at_most=10**15, whole=True)
    check_one_condition(unreliability, sampling_floor)
    rng, present = np.random.default_rng(random_state), np.arange(VALUES) >= truth[:, None]
    count = rng.multinomial(n, np.full(VALUES, 1 / VALUES), trials)[:, None]  # trials × 1 × values

    if unreliability is not None:
        check_ranges(unreliability=unreliability)
        if learner is not None:
            raise ValueError("With unreliability the learner is always ERM. Leave out learner.")
        ones = rng.binomial(count, np.where(present, 1 - unreliability, unreliability))
    else:
        learner = learner or LEARNERS[0]
        check_choice("learner", learner, LEARNERS)
        ones = rng.multinomial(count[:, 0], _choice(present, sampling_floor)).transpose(0, 2, 1)
        if learner == "all positive":
            ones = np.broadcast_to(count, ones.shape)

    if learner == "lowest positive":
        wrong = np.where(ones.any(axis=2), (ones > 0).argmax(axis=2), VALUES) - truth
    else:
        mistakes = _mistakes(ones, count - ones)
        distance = np.abs(np.arange(VALUES + 1) - truth[:, None])
        wrong = (distance * (mistakes == mistakes.min(axis=2, keepdims=True))).max(axis=2)
    return wrong.sum(axis=1) / (VALUES * len(truth))


def observed_sample_complexity(
    thresholds: Sequence[int],
    *,
    epsilon: float,
    delta: float,
    random_state: Seed = None,
    **setting: Any,
) -> float:
    """The n at which at most a share δ of trials have risk ≥ ε, found to within 3%.

    `setting` is as for `threshold_risks`. It is infinite if ten million examples are too few.
    """
    check_ranges(epsilon=epsilon, delta=delta)
    if delta * setting.get("trials", 400) < 1:
        raise ValueError(
            f"To see a share of {delta:g}, give trials={math.ceil(1 / delta)}, or raise delta."
        )
    rng = np.random.default_rng(random_state)

    def suffices(n: int) -> bool:
        risks = threshold_risks(thresholds, n, random_state=rng, **setting)
        return bool(np.mean(risks >= epsilon) <= delta)

    if not suffices(MOST_EXAMPLES):  # a misled learner may do better from a few examples, by luck
        return math.inf
    too_few, enough = 0, 1
    while enough < MOST_EXAMPLES and not suffices(enough):
        too_few, enough = enough, min(2 * enough, MOST_EXAMPLES)
    while enough - too_few > max(1, 0.03 * enough):
        n = (too_few + enough) // 2
        too_few, enough = (too_few, n) if suffices(n) else (n, enough)
    return enough


def _mistakes(ones: np.ndarray, zeros: np.ndarray) -> np.ndarray:
    """For each threshold from 0 to 50: the ones below it, plus the zeros from it upwards."""
    raised = np.cumsum(ones - zeros, axis=-1)
    return zeros.sum(axis=-1, keepdims=True) + np.insert(raised, 0, 0, axis=-1)


def _choice(present: np.ndarray, sampling_floor: Any) -> np.ndarray:
    """The probability that each label is the observed one, as values × labels."""
    check_ranges(sampling_floor=sampling_floor)
    if not present[0].all():
        raise ValueError(
            "With sampling_floor the first threshold must be 0, so every x has a label."
        )
    if sampling_floor * (most := present.sum(axis=0).max()) > 1 + 1e-9:
        raise ValueError(
            f"Some x has {most} labels, so sampling_floor cannot be above 1/{most}; "
            f"got {sampling_floor:g}."
        )
    chance = present.T * float(sampling_floor)
    chance[:, 0] = 1 - chance[:, 1:].sum(axis=1)
    return chance


def _checked_thresholds(thresholds: Sequence[int], trials: int) -> np.ndarray:
    check_ranges(trials=trials)
    if np.ndim(thresholds) != 1 or not 0 < len(thresholds) * trials <= MOST_DRAWS:
        raise ValueError(
            f"List a threshold for each label, and keep labels × trials within {MOST_DRAWS:,}."
        )
    for threshold in thresholds:
        check_number("Each threshold", threshold, at_least=0, at_most=VALUES, whole=True)
    return np.array(thresholds)
