import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.metrics import mutual_info_score

import wlkit
from wlkit import theory

SETTING = {"labels": 3, "dimension": 3, "epsilon": 0.05, "delta": 0.05}


@pytest.mark.parametrize(
    ("condition", "value", "c", "d", "epsilon", "delta", "theta", "n0", "smallest"),
    [
        ("unreliability", 0, 2, 1, 0.1, 0.05, 1.386294, 292.306, 178),
        ("sampling_floor", 1, 2, 1, 0.1, 0.05, 1.386294, 292.306, 178),
        ("unreliability", 0.2, 3, 3, 0.05, 0.05, 1.532477, 2032.371, 1224),
        ("unreliability", 0.6, 2, 1, 0.25, 0.05, 0.446287, 370.979, 226),
        ("unreliability", 0.9, 20, 100, 0.01, 0.01, 1.025866, 5086685.966, 2638968),
        ("sampling_floor", 0.25, 5, 10, 0.1, 0.05, 0.667657, 13713.268, 7825),
        ("sampling_floor", 0.1, 14, 50, 0.05, 0.01, 0.718106, 460271.226, 242560),
    ],
)
def test_reference_values(condition, value, c, d, epsilon, delta, theta, n0, smallest):
    rate = theory.theta1 if condition == "unreliability" else theory.theta2
    setting = {"labels": c, "dimension": d, "epsilon": epsilon, "delta": delta, condition: value}
    assert rate(labels=c, **{condition: value}) == pytest.approx(theta, abs=1e-6)
    assert theory.sample_complexity(**setting) == pytest.approx(n0, abs=1e-3)
    assert theory.smallest_sample_size(**setting) == smallest


@settings(max_examples=300)
@given(
    st.one_of(
        st.fixed_dictionaries({"unreliability": st.floats(0, 0.9999)}),
        st.fixed_dictionaries({"sampling_floor": st.floats(1e-4, 1)}),
    ),
    st.integers(2, 1000),
    st.integers(1, 10_000),
    st.floats(1e-4, 1),
    st.floats(1e-30, 0.999),
    st.floats(1, 1000),
)
def test_any_n_above_n0_puts_the_failure_bound_under_delta(condition, c, d, epsilon, delta, times):
    setting = {"labels": c, "dimension": d, "epsilon": epsilon, **condition}
    n0 = theory.sample_complexity(delta=delta, **setting)
    smallest = theory.smallest_sample_size(delta=delta, **setting)
    for n in (math.floor(n0) + 1, n0 * times, smallest):
        assert theory.log_failure_bound(n=n, **setting) <= math.log(delta)
    assert theory.log_failure_bound(n=smallest - 1, **setting) > math.log(delta)
    assert n0 > 8 * math.log(2) / epsilon  # what Lemma A.1 needs


def test_the_failure_bound_written_out():
    value = 2**2 * 50 * 2**4 * (1.2 / 2) ** (50 * 2 * 0.5 / 2)
    logarithm = theory.log_failure_bound(
        n=50, labels=2, dimension=1, epsilon=0.5, unreliability=0.2
    )
    assert math.exp(logarithm) == pytest.approx(value)


@pytest.mark.parametrize("function", [theory.sample_complexity, theory.smallest_sample_size])
def test_the_limits_give_infinity_and_bad_arguments_are_named(function):
    assert function(unreliability=1, **SETTING) == function(sampling_floor=0, **SETTING) == math.inf
    for name, value in [
        ("labels", 1),
        ("dimension", 0),
        ("dimension", 1.5),
        ("epsilon", 0),
        ("delta", 1),
        ("unreliability", 1.1),
        ("unreliability", math.nan),
    ]:
        with pytest.raises(ValueError, match=f"{name} must be"):
            function(**SETTING | {"unreliability": 0.1, name: value})
    for conditions in ({}, {"unreliability": 0.1, "sampling_floor": 0.1}):
        with pytest.raises(ValueError, match="exactly one"):
            function(**SETTING, **conditions)


def test_xi_and_tau_of_mechanisms():
    Y = np.array([[1, 0, 0], [1, 1, 0], [1, 1, 1], [0, 0, 0]])
    assert theory.sampling_floor(Y, theory.choice_chances(Y)) == pytest.approx(1 / 3)
    biased = theory.choice_chances(Y, [1, 2, 5])
    assert theory.sampling_floor(Y, biased) == 1 / 8 and theory.unreliability(Y, biased) == 7 / 8
    drawn = wlkit.labels.single_positive(
        np.tile(Y[2], (20_000, 1)), weights=[1, 2, 5], random_state=0
    )
    assert drawn.mean(0) == pytest.approx(biased[2], abs=0.01)

    rule = np.eye(4, 3, dtype=int) * Y  # fixed, and wrong in 3 of its 12 entries
    assert theory.unreliability(Y, rule) == 1 and theory.observed_error_rate(Y, rule) == 3 / 12
    for chances in (1 - biased, Y, 2 * biased, biased[:2]):
        with pytest.raises(ValueError, match="chance_chosen"):
            theory.sampling_floor(Y, chances)


def test_our_bounds_reference_values():
    shared = {"hypotheses": 51**3, "epsilon": 0.05, "delta": 0.05}
    erm = [theory.our_erm_size(unreliability=xi, **shared) for xi in (0, 0.2, 0.4, 0.45, 0.48)]
    assert np.ceil(erm).tolist() == [296, 1480, 14642, 59017, 369633]
    covering = [
        theory.our_covering_size(labels=3, sampling_floor=t, **shared) for t in (1 / 3, 0.1, 0.01)
    ]
    assert np.ceil(covering).tolist() == [296, 987, 9861]
    assert theory.our_consistent_size(unreliability=0.5, **shared) == pytest.approx(2 * erm[0])
    assert theory.our_erm_size(**shared | {"hypotheses": 2**2000, "unreliability": 0}) > 27_000
    assert theory.our_consistent_size(unreliability=1, **shared) == math.inf
    assert {theory.our_erm_size(unreliability=xi, **shared) for xi in (0.5, 0.7)} == {math.inf}


@given(st.floats(0.01, 0.45), st.floats(0.05, 1), st.floats(1e-6, 0.5))
def test_our_bounds_hold_exactly_for_a_rival_wrong_on_all_labels_at_once(xi, epsilon, delta):
    """A share ε of the inputs tell the rival from the truth, and their labels flip together."""
    shared = {"hypotheses": 1, "epsilon": epsilon, "delta": delta}  # one bad hypothesis
    n = math.ceil(theory.our_consistent_size(unreliability=xi, **shared))
    assert (1 - epsilon * (1 - xi)) ** n <= delta
    n = math.ceil(theory.our_erm_size(unreliability=xi, **shared))
    telling = np.arange(n + 1)
    assert binom.pmf(telling, n, epsilon) @ binom.sf((telling - 1) // 2, telling, xi) <= delta
    n = math.ceil(theory.our_covering_size(labels=4, sampling_floor=1 / 4, **shared))
    assert (1 - epsilon) ** n <= delta  # it misses all four labels there, so any tag exposes it


def test_the_stability_bound_reference_values():
    M = theory.loss_bound(labels=22)
    assert pytest.approx(325.94, abs=0.01) == M
    for rate, expected in [(1, [4.014, 0.401, 0.040]), (0.5, [6.447, 2.848, 2.488])]:
        found = [
            theory.stability_bound(n=n, stability=n**-rate, loss_bound=M, delta=0.05)
            for n in (1e4, 1e6, 1e8)
        ]
        assert found == pytest.approx(expected, abs=0.001)
    for n, value in [(28_596, 2.359), (1.66e7, 0.098)]:
        assert theory.stability_bound(n=n, stability=0, loss_bound=M, delta=0.05) == pytest.approx(
            value, abs=0.001
        )
    with pytest.raises(ValueError, match="stability must be"):
        theory.stability_bound(n=9, stability=-1, loss_bound=M, delta=0.05)


def test_measured_stability_of_a_learner_whose_stability_is_known():
    """With no features, GDF's optimum is each label's frequency, which one example moves by 1/n."""
    Y = wlkit.datasets.circles(200).Y
    data, n = wlkit.datasets.Dataset(np.zeros((200, 1), np.float32), Y), 40
    model = wlkit.GDF(lr=0.3, weight_decay=0)
    (row,) = wlkit.experiments.stability_study({"GDF": model}, data, [n], [0], 4).to_dict("records")

    named = wlkit.labels.complementary(Y, random_state=0).to_numpy().argmin(1)
    named = named[np.random.default_rng([0, 1]).permutation(200)]

    def loss(sample):
        q = np.bincount(sample) / n
        return np.array([-np.log(np.where(np.arange(3) == j, q, 1 - q)).sum() for j in range(3)])

    first = loss(named[:n])
    others = [loss(np.where(np.arange(n) == i, named[n + i], named[:n])) for i in range(4)]
    assert row["stability"] == pytest.approx(np.abs(others - first).max(), abs=1e-3)
    assert row["gap"] == pytest.approx(first[named[n:]].mean() - first[named[:n]].mean(), abs=1e-3)
    assert row["stability"] > 0.01


def test_information_agrees_with_scikit_learn():
    counts = np.array([[30, 1, 0], [4, 9, 2]])
    expected = mutual_info_score(None, None, contingency=counts)
    assert theory.mutual_information(counts / counts.sum()) == pytest.approx(expected)
    assert theory.entropy([1 / 8] * 8) == pytest.approx(math.log(8))
    with pytest.raises(ValueError, match="sum to 1"):
        theory.mutual_information(counts)
