from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import metrics as sk

from wlkit import metrics

TRUTHS = arrays(np.int8, (6, 4), elements=st.integers(0, 1))
TIED = arrays(float, (6, 4), elements=st.integers(0, 2))


def test_agrees_with_scikit_learn_on_imbalanced_labels():
    rng = np.random.default_rng(0)
    Y = (rng.random((400, 7)) < [0.7, 0.4, 0.2, 0.1, 0.05, 0.03, 0.02]).astype(int)
    Y = Y[Y.any(1)]
    scores = Y + rng.normal(size=Y.shape)
    expected = {
        "average_precision": sk.label_ranking_average_precision_score(Y, scores),
        "mean_average_precision": sk.average_precision_score(Y, scores),
        "ranking_loss": sk.label_ranking_loss(Y, scores),
        "one_error": 1 - Y[np.arange(len(Y)), scores.argmax(1)].mean(),
        "coverage": (sk.coverage_error(Y, scores) - 1) / 7,
    }
    for name, value in expected.items():
        assert getattr(metrics, name)(Y, scores) == pytest.approx(value)
    expected["hamming_loss"] = sk.hamming_loss(Y, scores > 0.5)
    assert metrics.report(Y, scores, scores > 0.5).to_dict() == pytest.approx(expected)


@given(TRUTHS, TIED, st.integers(0, 99))
def test_ties_are_treated_as_in_scikit_learn_and_order_never_matters(Y, scores, seed):
    Y[0], Y[1] = [1, 1, 0, 0], [0, 0, 1, 1]
    ours, some, mixed = metrics.report(Y, scores), Y.any(axis=1), np.ptp(Y, axis=1) > 0
    expected = {
        "average_precision": sk.label_ranking_average_precision_score(Y[some], scores[some]),
        "mean_average_precision": sk.average_precision_score(Y, scores),
        "ranking_loss": sk.label_ranking_loss(Y[mixed], scores[mixed]),
        "coverage": (sk.coverage_error(Y[some], scores[some]) - 1) / 4,
    }
    assert ours.drop("one_error").to_dict() == pytest.approx(expected)
    rng = np.random.default_rng(seed)
    shuffle = np.ix_(rng.permutation(6), rng.permutation(4))
    assert metrics.report(Y[shuffle], scores[shuffle]).equals(ours)


def test_constant_scores_get_the_share_of_true_labels():
    result = metrics.report([[1, 1, 0, 0, 0]], np.zeros((1, 5)))
    assert result["average_precision"] == pytest.approx(2 / 5)
    assert result[["ranking_loss", "one_error", "coverage"]].tolist() == [1, 1, 4 / 5]


def test_undefined_rows_and_labels_are_left_out_and_counted():
    result = metrics.report([[0, 0, 0], [0, 1, 0], [1, 1, 0]], [[1, 2, 3], [3, 2, 1], [3, 2, 1]])
    assert result["average_precision"] == pytest.approx((1 / 2 + 1) / 2)
    assert result.attrs["left_out"] == dict.fromkeys(result.index, 1)
    assert result.name == "left out where undefined: 1 rows, 1 labels"
    assert np.isnan(metrics.ranking_loss([[1, 1]], [[0, 1]]))


@given(arrays(np.int8, (6, 4), elements=st.integers(-1, 1)), TIED)
def test_weak_score_is_its_definition(weak, scores):
    rows = []
    for known, s in zip(weak, scores, strict=True):
        shares = [
            np.mean(kind * s[known != kind] < kind * s[j])
            for j, kind in enumerate(known)
            if kind and (known != kind).any()
        ]
        rows += [np.mean(shares)] if shares else []
    expected = np.mean(rows) if rows else np.nan
    assert metrics.weak_score(weak, scores) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("kind", [1, -1])
def test_expected_weak_score_is_affine_in_the_ranking_loss(kind):
    scores, K = np.array([[0.3, -1.0, 2.0, 0.9, 0.1]]), 5
    for y in list(product([0, 1], repeat=K))[1:-1]:
        choices = np.flatnonzero(np.array(y) == (kind == 1))
        mean = np.mean([metrics.weak_score(kind * np.eye(K)[[j]], scores) for j in choices])
        m, accuracy = len(choices), 1 - sk.label_ranking_loss([y], scores)
        assert mean == pytest.approx(((m - 1) / 2 + (K - m) * accuracy) / (K - 1))


def test_bad_input_names_its_cause():
    Y = pd.DataFrame([[1, 0], [0, 1]], columns=["a", "b"])
    for call, message in [
        (lambda: metrics.report(Y, [[0.1, np.nan], [0, 0]]), "NaN at row 0, column 1"),
        (lambda: metrics.report(Y, [[0.1, 0.2]]), r"shape \(2, 2\) but scores has shape \(1, 2\)"),
        (lambda: metrics.report(Y, Y[["b", "a"]]), "in another order"),
        (lambda: metrics.report(Y, Y[::-1]), "same rows in different orders"),
        (lambda: metrics.report(-Y, Y), "weak labels will not do"),
        (lambda: metrics.hamming_loss(Y, Y / 2), "predictions has 0.5"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_f1_and_the_table_by_label_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    Y = pd.DataFrame(rng.random((400, 4)) < [0.7, 0.2, 0.05, 0.02], columns=[*"abcd"]).astype(int)
    scores = Y.to_numpy() + rng.normal(size=Y.shape)
    yes = scores > 0.8
    for average in ("micro", "macro"):
        assert metrics.f1(Y, yes, average) == pytest.approx(sk.f1_score(Y, yes, average=average))
    table = metrics.by_label(Y, scores, yes)
    expected = np.transpose(sk.precision_recall_fscore_support(Y, yes))
    assert table[["precision", "recall", "f1", "true"]].to_numpy() == pytest.approx(expected)
    expected = sk.average_precision_score(Y, scores, average=None)
    assert table["average_precision"].to_numpy() == pytest.approx(expected)
    assert table.index.tolist() == [*"abcd"]


def test_a_label_that_is_never_predicted_counts_unless_it_is_never_true():
    Y, yes = [[1, 1, 0], [1, 0, 0]], [[1, 0, 0], [1, 0, 0]]
    assert (metrics.f1(Y, yes, "micro"), metrics.f1(Y, yes, "macro")) == (0.8, 0.5)
    assert metrics.by_label(Y, yes, yes)["precision"].isna().tolist() == [False, True, True]
