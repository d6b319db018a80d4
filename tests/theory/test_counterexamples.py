"""Each counterexample of the lessons meets its statement's conditions, and breaks its claim."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from scipy.stats import binom

from wlkit import losses, theory

TRUTH = np.array([[1, 0]])  # one input
RIVALS = np.array([[[1, 0]], [[1, 1]]])
GOAL = {"labels": 2, "dimension": 1, "epsilon": 0.25, "delta": 0.05}


def erm_risk(second_on, n):
    """ERM's risk when the second pseudo-label is on in that many of n examples."""
    mistakes = [second_on, n - second_on]
    return np.mean(RIVALS[np.argmin(mistakes)] != TRUTH)


def failure_chance(n, chance_on):
    return sum(binom.pmf(k, n, chance_on) for k in range(n + 1) if erm_risk(k, n) >= 0.25)


@pytest.mark.parametrize(
    ("xi", "n", "chance"),
    [
        (0.1, 127, 0),
        (0.4, 223, 0.0013),
        (0.44, 243, 0.030),
        (0.45, 249, 0.057),
        (0.49, 275, 0.370),
        (0.5, 281, 0.5),
        (0.6, 371, 1),
    ],
)
def test_theorem_4_1_fails_for_erm_near_one_half(xi, n, chance):
    assert theory.natarajan_dimension(RIVALS) == 1
    assert theory.unreliability(TRUTH, [[1, xi]]) == xi < 1
    assert n - 2 < theory.sample_complexity(unreliability=xi, **GOAL) < n
    assert failure_chance(n, xi) == pytest.approx(chance, abs=0.0006)
    assert (chance > GOAL["delta"]) == (xi >= 0.45)


def test_above_one_half_no_sample_is_enough():
    assert failure_chance(2001, 0.6) > failure_chance(371, 0.6)
    need = theory.observed_sample_complexity(
        [10, 25, 40], epsilon=0.05, delta=0.05, unreliability=0.6, random_state=0
    )
    assert need == math.inf
    lenient = {"epsilon": 0.69, "delta": 0.2, "unreliability": 0.6, "random_state": 0}
    assert theory.observed_sample_complexity([10, 25, 40], **lenient) == math.inf


def test_thresholds_fail_beyond_n0_at_xi_0_48():
    n0 = theory.sample_complexity(
        labels=3, dimension=3, epsilon=0.05, delta=0.05, unreliability=0.48
    )
    risks = theory.threshold_risks([10, 25, 40], int(n0) + 1, unreliability=0.48, random_state=0)
    assert np.mean(risks >= 0.05) == pytest.approx(0.78, abs=0.07)


def test_theorem_4_2_cannot_rule_out_predicting_every_label():
    assert theory.sampling_floor(TRUTH, [[1, 0]]) == 1
    n = int(theory.sample_complexity(sampling_floor=1, **GOAL) + 1) | 1
    assert failure_chance(n, 1) == 1 and failure_chance(n, 0.5) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("learner", "risk"),
    [("lowest positive", 0), ("assume negative", 55 / 150), ("all positive", 0.3)],
)
def test_both_erm_learners_fail_on_single_positives_beyond_n0(learner, risk):
    n0 = theory.sample_complexity(
        labels=3, dimension=3, epsilon=0.05, delta=0.05, sampling_floor=1 / 3
    )
    risks = theory.threshold_risks(
        [0, 15, 30], 10_000, sampling_floor=1 / 3, learner=learner, random_state=0
    )
    assert n0 < 10_000 and risks.mean() == pytest.approx(risk, abs=0.002)


def test_a_label_never_sampled_stays_unlearnable():
    assert (theory.threshold_risks([0, 15, 30], 10**9, sampling_floor=0) == 55 / 150).all()


def test_the_factor_c_in_theta_is_not_justified():
    truth = np.tile(np.arange(20) == 0, (10, 1))
    rival = truth ^ (np.arange(10) == 0)[:, None]
    assert np.mean(truth != rival) == 0.1 and theory.natarajan_dimension([truth, rival]) == 1
    n0 = theory.sample_complexity(labels=20, dimension=1, epsilon=0.1, delta=1e-30, unreliability=0)
    assert round(n0) == 551 and pytest.approx(5.5e-26, rel=0.01, abs=0) == 0.9**552


def test_with_many_labels_that_factor_matters_at_an_ordinary_delta():
    """Label 0 is always on. For each set A of inputs, h_A adds the labels in A on A's inputs."""
    small = [np.c_[np.ones(4), np.outer(A, A)] for A in product([0, 1], repeat=4)]
    assert theory.natarajan_dimension(small) == 1
    n0 = theory.sample_complexity(
        labels=501, dimension=1, epsilon=0.25, delta=0.05, unreliability=0
    )
    for sample in np.random.default_rng(0).integers(0, 500, (200, int(n0) + 1)):
        unseen = 500 - len(set(sample))  # with these as A, h_A matches every label seen
        assert unseen**2 / (500 * 501) >= 0.25


def test_the_papers_count_of_labellings_needs_two_labels():
    H = theory.hypothesis_class("thresholds", points=4, labels=1)
    d = theory.natarajan_dimension(H)
    assert theory.growth_function(H, 4) == 5 > 4**d * 1 ** (2 * d)


def test_equation_8_needs_a_second_assumption():
    found = []
    for chance in (np.array([0, 0.2]), np.array([0.1, 0.9])):
        joint = np.array([1 - chance, chance]) / 2
        found += [theory.entropy(joint) - math.log(2), theory.mutual_information(joint)]
    assert found == pytest.approx(
        [0.250, 0.075, 0.325, 0.368], abs=0.001
    )  # H(·|z) and I, for y and l


def test_theorem_5_2_drops_the_prior_and_does_not_reject_absent_labels():
    assert theory.score_gain(posterior=0.6) == pytest.approx(0.405, abs=0.001)
    assert theory.score_gain(posterior=0.6, prior=0.8) == pytest.approx(
        math.log(0.6 / 0.8) - math.log(0.4 / 0.2)
    )
    assert theory.score_gain(posterior=0.6, prior=0.8) == pytest.approx(-0.981, abs=0.001)
    assert theory.score_gain(posterior=0.2, prior=0.05) == pytest.approx(1.558, abs=0.001)


def test_nmcbs_loss_bound_needs_the_sigmoid():
    logits, mixed = torch.zeros(1, 3), 3 * torch.tensor([[1.0, 1, 0]])
    assert losses.consistency(logits, mixed.sigmoid()) <= 3
    assert ((logits.sigmoid() - mixed) ** 2).sum() == 12.75
    with pytest.raises(ValueError, match="the value 3"):
        losses.consistency(logits, mixed)
