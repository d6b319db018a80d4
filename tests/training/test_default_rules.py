"""The default decision rule, and the choice of epoch."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import weak_for

import wlkit
from wlkit import datasets, labels, metrics
from wlkit.labels.ranking import reciprocal_ranks
from wlkit.training.loop import validate


@pytest.mark.parametrize(("name", "gain"), [("yeast", 0.25), ("digits", 0.15), ("scene", -0.03)])
def test_with_no_cardinality_it_finds_as_many_labels_as_there_are(name, gain, real_data):
    train, test = datasets.load(name).split(random_state=0)
    weak = labels.single_positive(train.Y, random_state=0)
    model = wlkit.AutoLearner(random_state=0).fit(train.X, weak)
    scores = model.decision_function(test.X)
    top_label = scores == scores.max(axis=1, keepdims=True)
    assert metrics.f1(test.Y, model.decide(scores)) > metrics.f1(test.Y, top_label) + gain


def test_likelihood_finds_several_labels_too(easy):
    model = wlkit.Likelihood(random_state=0).fit(easy.X, weak_for("an", easy.Y))
    assert metrics.f1(easy.Y, model.predict(easy.X)) > 0.9


def test_reciprocal_ranks_by_hand():
    scores = np.array([[4.0, 3, 2, 1]] * 3 + [[0, 0, 0, 0]] * 2)
    weak = np.array([[0, 1, 0, 0], [0, 0, 0, -1], [1, -1, 1, 0], [1, 0, 0, 0], [0, -1, 0, 0]])
    expected = [1 / 2, 3 / 4, (1 + 1 / 2 + 1 / 2) / 3, 1 / 4, 0]
    assert reciprocal_ranks(weak, scores) == pytest.approx(expected)


def test_a_later_epoch_is_kept_unless_it_is_clearly_worse():
    weak, scores = np.tile([1, 0], (100, 1)), np.tile([[1.0, 0], [0, 1]], (50, 1))
    for highest, is_kept in [(0.7, True), (0.756, True), (0.757, False)]:  # 0.75 ± 0.025
        history = [{"reciprocal_rank": highest}]
        state = SimpleNamespace(weak=weak, X=None, held_rows=np.arange(100), history=history)
        figures, verdict = validate(SimpleNamespace(_state=state, score_rows=lambda *_: scores))
        assert (figures["reciprocal_rank"], verdict) == (0.75, is_kept)
