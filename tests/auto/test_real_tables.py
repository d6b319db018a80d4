"""AutoLearner on tables as they come: values that grow, dates, counters and repeated rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import wlkit
from wlkit import labels, metrics
from wlkit.auto.search import are_copies


def fitted(X, Y, **settings):
    weak = labels.single_positive(Y, random_state=0)
    return wlkit.AutoLearner(random_state=0, **settings).fit(X, weak)


@pytest.mark.slow
@pytest.mark.parametrize("amount", [2000, 1e6])
def test_an_amount_beyond_the_training_range_is_large(amount):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"amount": rng.uniform(10, 1000, 600), "days": rng.uniform(0, 30, 600)})
    Y = pd.DataFrame({"large": X["amount"] > 700, "late": X["days"] > 20})
    model = fitted(X, Y.assign(routine=~Y.any(axis=1)))
    answers = model.predict(pd.DataFrame({"amount": amount, "days": rng.uniform(0, 15, 50)}))
    assert (answers == [1, 0, 0]).all()


@pytest.mark.slow
def test_a_weight_beyond_either_end_gets_the_label_of_that_end():
    X = pd.DataFrame({"kg": np.random.default_rng(0).uniform(45, 110, 400)})
    model = fitted(X, pd.get_dummies(pd.cut(X["kg"], [0, 60, 90, 999], labels=False)))
    new = pd.DataFrame({"kg": [5, 30, 75, 130, 400]})
    assert model.decision_function(new).argmax(axis=1).tolist() == [0, 0, 1, 2, 2]


@pytest.mark.slow
def test_two_columns_that_have_both_grown_are_still_compared():
    X = np.random.default_rng(0).uniform(0, 100, (600, 2))
    model = fitted(X, np.column_stack([X[:, 0] > X[:, 1], X[:, 0] <= X[:, 1]]))
    assert model.decision_function([[300, 150], [150, 300]]).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("column", ["a month", "a year", "counter"])
def test_a_useless_date_or_counter_costs_later_rows_little(column, easy):
    X, Y = pd.DataFrame(easy.X).add_prefix("x"), np.asarray(easy.Y)
    days = np.arange(600) / 400 * (30 if column == "a month" else 365)
    days[400:] += days[399]
    useless = pd.Timestamp("2026-03-01") + pd.to_timedelta(days, unit="D")
    scores = []
    for table in (X, X.assign(when=days if column == "counter" else useless)):
        model = fitted(table[:400], Y[:400], cardinality=Y.sum() / 600)
        scores.append(metrics.f1(Y[400:], model.predict(table[400:])))
    assert scores[1] > scores[0] - 0.04


@pytest.mark.slow
@pytest.mark.parametrize("again", [np.tile(np.arange(400), 3), np.arange(0, 400, 3)])
def test_repeated_rows_change_next_to_nothing(again, easy):
    weak, rows = np.asarray(labels.single_positive(easy.Y, random_state=0)), np.arange(400)
    once, repeated = (
        wlkit.AutoLearner(random_state=0).fit(easy.X[taken], weak[taken])
        for taken in (rows, np.append(rows, again))
    )
    assert repeated.copies_ == len(again) and f"Left out {len(again):,}" in repeated.explain()
    assert np.mean(once.predict(easy.X[400:]) == repeated.predict(easy.X[400:])) > 0.98


def test_repeated_noise_is_still_noise():
    rng = np.random.default_rng(0)
    X, weak = rng.normal(size=(400, 8)), np.eye(5, dtype=int)[rng.integers(5, size=400)]
    model = wlkit.AutoLearner(random_state=0).fit(X.repeat(4, 0), weak.repeat(4, 0))
    assert model.floor_share_ > 0.8


def test_rows_of_one_category_are_no_copies():
    rng = np.random.default_rng(0)
    shop, ratings = rng.integers(200, size=2000), rng.integers(5, size=(2000, 3))
    tags = np.eye(4, dtype=int)
    for X, weak in [
        (np.eye(200)[shop], tags[shop % 4]),  # the shop decides the tag
        (rng.normal(size=(6, 30))[shop % 6], tags[shop % 6 % 4]),  # six products
        (ratings, tags[(ratings[:, 0] + rng.integers(2, size=2000)) % 4]),  # tags that differ
    ]:
        assert not are_copies(sparse.csr_matrix(X), weak).any()
