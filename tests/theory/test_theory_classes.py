from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wlkit import experiments, theory


def restrictions(H, points):
    return {tuple(map(tuple, h[list(points)])) for h in H}


def shatters_with(seen, f, g):
    pairs = list(zip(f, g, strict=True))
    return all(a != b for a, b in pairs) and set(product(*pairs)) <= seen


def is_shattered(H, points):
    seen = restrictions(H, points)
    return any(shatters_with(seen, f, g) for f, g in combinations(seen, 2))


@pytest.mark.parametrize(
    ("name", "c", "m", "size", "d"),
    [
        ("constants", 3, 4, 8, 1),
        ("shared threshold", 3, 4, 5, 1),
        ("thresholds", 3, 4, 125, 3),
        ("thresholds", 3, 5, 216, 3),
        ("thresholds", 3, 2, 27, 2),
        ("thresholds", 2, 4, 25, 2),
        ("intervals", 2, 5, 256, 4),
        ("intervals", 1, 4, 11, 2),
        ("all functions", 2, 3, 64, 3),
    ],
)
def test_reference_dimensions(name, c, m, size, d):
    H = theory.hypothesis_class(name, points=m, labels=c)
    assert H.shape == (size, m, c) and theory.growth_function(H, m) == size
    assert theory.natarajan_dimension(H) == theory.natarajan_dimension(H.tolist() * 2) == d


@given(
    st.integers(1, 40),
    st.integers(2, 5),
    st.integers(1, 3),
    st.sampled_from([0.15, 0.5]),
    st.integers(0, 999),
)
def test_the_search_agrees_with_the_definition_and_obeys_the_lemma(size, m, c, density, seed):
    H = (np.random.default_rng(seed).random((size, m, c)) < density).astype(int)
    subsets = [points for s in range(1, m + 1) for points in combinations(range(m), s)]
    shattered = [points for points in subsets if is_shattered(H, points)]
    d, (points, f, g) = theory.natarajan_dimension(H, witness=True)
    assert d == len(points) == max(map(len, shattered), default=0)
    assert shatters_with(restrictions(H, points), map(tuple, f), map(tuple, g))
    assert theory.growth_function(H, m) <= theory.natarajan_lemma(points=m, dimension=d, labels=c)

    for points in subsets[-6:]:
        if (found := theory.mixtures(H, points)) is None:
            assert points not in shattered
            continue
        (_, f, g), realised = found
        assert realised.all() == (points in shattered)
        for i, there in enumerate(realised):
            mixture = tuple(tuple(g[p] if i >> p & 1 else f[p]) for p in range(len(points)))
            assert there == (mixture in restrictions(H, points))


def test_bad_or_huge_classes_are_refused():
    huge = np.random.default_rng(0).integers(0, 2, (2000, 40, 3))
    for call, message in [
        (lambda: theory.natarajan_dimension(huge), "too large to search"),
        (lambda: theory.natarajan_dimension(np.zeros((10**4, 100, 10))), "too large to search"),
        (lambda: theory.growth_function(huge, 20), "too large to search"),
        (lambda: theory.hypothesis_class("all functions", points=50, labels=9), "fewer points"),
        (lambda: theory.natarajan_dimension(huge[0]), "hypotheses × points × labels"),
        (lambda: theory.natarajan_dimension(2 * huge[:2]), "0 or 1"),
        (lambda: theory.mixtures(huge[:2], [1, 1]), "different points"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@given(st.integers(1, 30), st.integers(0, 999))
def test_threshold_erm_is_the_best_of_all_thresholds(n, seed):
    rng = np.random.default_rng(seed)
    x, labels = rng.integers(0, 50, n), rng.integers(0, 2, (n, 2))
    mistakes = [((x[:, None] >= t) != labels).sum(0) for t in range(51)]
    assert theory.threshold_erm(x, labels).tolist() == np.argmin(mistakes, axis=0).tolist()


def test_drawing_counts_is_the_same_as_drawing_examples():
    rng, truth, risks = np.random.default_rng(0), np.array([10, 25, 40]), []
    for _ in range(600):
        x = rng.integers(0, 50, 60)
        labels = (x[:, None] >= truth) ^ (rng.random((60, 3)) < 0.2)
        mistakes = np.array([((x[:, None] >= t) != labels).sum(0) for t in range(51)])
        distance = np.abs(np.arange(51)[:, None] - truth)
        risks.append(np.where(mistakes == mistakes.min(0), distance, 0).max(0).sum() / 150)
    simulated = theory.threshold_risks(truth, 60, unreliability=0.2, trials=3000, random_state=0)
    assert simulated.mean() == pytest.approx(np.mean(risks), rel=0.08)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "labels", "expected"),
    [
        ("unreliability", 3, {0: 42, 0.2: 118, 0.4: 1008, 0.45: 3712, 0.48: 23040}),
        ("sampling_floor", 3, {1 / 3: 88, 0.1: 280, 0.01: 2816}),
        ("unreliability", 2, {0.2: 144}),
        ("unreliability", 5, {0.2: 100}),
        ("unreliability", 10, {0.2: 88}),
    ],
)
def test_observed_sample_complexities_live_and_recorded(condition, labels, expected):
    live = experiments.need_study(condition, expected, labels)
    recorded = experiments.recorded("needs").query(
        "condition == @condition and labels == @labels and epsilon == 0.05 and delta == 0.05"
    )
    for value, need in expected.items():
        for table in (live, recorded):
            found = table.loc[np.isclose(table["value"], value, atol=1e-4), "need"].median()
            assert found == pytest.approx(need, rel=0.2)


def test_no_recorded_need_is_above_our_bound():
    from wlkit.experiments.studies import size_bounds

    for row in experiments.recorded("needs").itertuples():
        setting = row.labels, row.labels, row.epsilon, row.delta
        ours = size_bounds(row.condition, row.value, *setting)[1]
        assert row.need <= ours


def test_what_cannot_be_simulated_is_refused():
    for thresholds, setting, message in [
        ([0, 15, 30], {"sampling_floor": 0.5}, "cannot be above 1/3"),
        ([5, 15], {"sampling_floor": 0.1}, "first threshold must be 0"),
        ([51], {"unreliability": 0.1}, "Each threshold"),
        ([1], {"unreliability": 0.1, "delta": 1e-6}, "give trials="),
    ]:
        with pytest.raises(ValueError, match=message):
            theory.observed_sample_complexity(
                thresholds, **{"epsilon": 0.1, "delta": 0.1} | setting
            )
