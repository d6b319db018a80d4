"""With a cardinality, the predictions have that many labels on average, and rows differ."""

import numpy as np
import pandas as pd
import pytest
from helpers import EVERY, small, weak_for
from hypothesis import given
from hypothesis import strategies as st

import wlkit
from wlkit import labels, metrics
from wlkit.training import decisions
from wlkit.training.decisions import fit_thresholds, with_mean_count


@given(st.integers(0, 999), st.floats(0.1, 6), st.sampled_from([1, -1]))
def test_the_training_rows_get_the_count_and_each_row_is_decided_alone(seed, count, kind):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 2, (300, 7))
    weak = kind * np.eye(7, dtype=int)[rng.integers(7, size=300)]
    thresholds = fit_thresholds(logits, weak)
    answers = with_mean_count(logits, thresholds, count)
    assert answers.sum() / 300 == pytest.approx(count, abs=0.03)
    assert count < 1 or answers[decisions.top(logits, 1)].all()
    assert np.array_equal(with_mean_count(logits[5:6], thresholds, count), answers[5:6])


@pytest.mark.slow
@pytest.mark.parametrize("key", [key for key in EVERY if key != "frequency"])
def test_every_method_follows_a_cardinality_that_is_set_after_the_fit(key, easy, tmp_path):
    small(key).fit(easy.X, weak_for(key, easy.Y)).save(tmp_path / "model")
    model = wlkit.load(tmp_path / "model")
    for count in (1.4, 2.5):
        counts = model.set_params(cardinality=count).predict(easy.X).sum(axis=1)
        slack = 0.12 * count if key == "auto" else 0.03  # its threshold is from held-out scores
        assert counts.mean() == pytest.approx(count, abs=slack) and counts.std() > 0.3
    assert (model.set_params(cardinality=1).predict(100 * easy.X).sum(axis=1) == 1).all()


def test_rows_that_all_score_alike_get_the_nearest_whole_number(easy):
    model = wlkit.LabelFrequency().fit(easy.X, weak_for("an", easy.Y))
    for count, whole in ((1.4, 1), (1.85, 2)):
        assert (model.set_params(cardinality=count).predict(easy.X).sum(axis=1) == whole).all()


def test_it_holds_between_epochs_and_after_an_early_stop(easy):
    epochs = small("an", cardinality=1.6).fit_epochs(easy.X, weak_for("an", easy.Y))
    model = next(epochs)
    between = model.predict(easy.X)
    epochs.close()
    assert between.sum() / 600 == pytest.approx(1.6, abs=0.03)
    assert np.array_equal(model.predict(easy.X), between)


@pytest.mark.slow
def test_the_true_cardinality_helps_mime_on_the_digits():
    train, test = wlkit.datasets.digits(2500).split(random_state=0)
    model = wlkit.MIME(random_state=0, progress=False, cardinality=train.cardinality)
    logits = model.fit(train.X, weak_for("mime", train.Y)).decision_function(test.X)
    same_count = metrics.f1(test.Y, decisions.top(logits, train.cardinality))
    assert metrics.f1(test.Y, model.decide(logits)) > same_count + 0.02


@pytest.mark.slow
@pytest.mark.parametrize("key", ["auto", "likelihood"])
@pytest.mark.parametrize(("n_labels", "level"), [(4, 1.2), (2, -0.6)])
def test_tags_for_whole_rows_let_a_row_have_no_label_or_all(key, n_labels, level):
    X = np.random.default_rng(0).normal(size=(900, n_labels))
    Y = level < X  # most rows have no label, or else both
    model = small(key, **({"epochs": 50} if key == "likelihood" else {}))
    model.fit(X[:600], pd.DataFrame(2 * Y[:600] - 1))
    answers = model.predict(X[600:])
    assert metrics.f1(Y[600:], answers) > 0.9
    assert {0, min(n_labels, 2)} <= set(answers.sum(axis=1))


@pytest.mark.slow
def test_true_answers_about_missing_tags_do_not_lower_the_f1():
    train, test = wlkit.datasets.digits(1600).split(1000, random_state=0)
    weak = labels.single_positive(train.Y, random_state=0)
    model = wlkit.AutoLearner(cardinality=train.cardinality, random_state=0)
    before = metrics.f1(test.Y, model.fit(train.X, weak).predict(test.X), "macro")
    for row, label in wlkit.review.missing_tags(model, train.X, weak, 200)["label"].items():
        weak.loc[row, label] = 2 * train.Y.loc[row, label] - 1
    answers = model.fit(train.X, weak).predict(test.X)
    assert metrics.f1(test.Y, answers, "macro") > before
    assert answers.sum() / 1000 == pytest.approx(train.cardinality, rel=0.1)


def test_a_cardinality_below_the_tags_is_refused(easy):
    with pytest.raises(ValueError, match="1 present tags each already"):
        wlkit.AutoLearner(cardinality=0.5).fit(easy.X, weak_for("an", easy.Y))
