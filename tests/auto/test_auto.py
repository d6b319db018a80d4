"""The likelihood of weak labels, and the two learners that are built on it."""

import math

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import optimize, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

import wlkit
from wlkit import labels, losses, metrics
from wlkit.auto import features, linear, search, shrinkage
from wlkit.auto.features import Columns
from wlkit.auto.table_encoder import hashed, terms
from wlkit.training.scaling import Scaler

P = torch.tensor([[0.8, 0.5, 0.1]])


def test_the_likelihoods_by_hand():
    first, last, none = torch.eye(3)[:1], torch.eye(3)[2:], torch.zeros(1, 3)
    for present, absent, chance in [
        (first, none, 0.8 / 1.4),
        (none, last, 0.9 / 1.6),
        (first, last, 0.8 / 1.4 * 0.9 / 1.6),
        (1 - last, none, 0.8 / 1.4 * 0.5 / 1.4),
    ]:
        loss = losses.chosen_labels(P.logit(), present, absent)
        assert loss.item() == pytest.approx(-math.log(chance))
    noticed = losses.noticed_labels(P.logit(), first, rate=0.5)
    assert noticed.item() == pytest.approx(-math.log(0.4 * 0.75 * 0.95))


@pytest.mark.parametrize("kind", [1, -1])
def test_the_truth_minimises_the_expected_loss_on_imbalanced_labels(kind):
    sets, chances = torch.tensor([[1.0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]]), [0.7, 0.2, 0.1]
    logits = (torch.tensor(chances) @ sets).logit()[None].requires_grad_()
    expected = 0
    for y, chance in zip(sets, chances, strict=True):
        for j in (y == (kind == 1)).nonzero():
            masks = (torch.eye(4)[j], torch.zeros(1, 4))[::kind]
            expected += chance / 2 * losses.chosen_labels(logits, *masks)
    assert torch.autograd.grad(expected, logits)[0].abs().max() < 1e-6


def mixed_labels(Y):
    present = labels.single_positive(Y, random_state=0) * (np.arange(len(Y)) % 3 > 0)[:, None]
    return present + labels.complementary(Y, per_row=2, random_state=0)


def written_plainly(logits, weak, rate):
    present, absent = weak == 1, weak == -1
    if rate is None:
        return len(weak) * losses.chosen_labels(logits, present, absent)
    tagged = present.any(1)
    noticed = tagged.sum() * losses.noticed_labels(logits[tagged], present[tagged], rate)
    return noticed + len(weak) * losses.chosen_labels(logits, 0 * present, absent)


@pytest.mark.parametrize("rate", [None, 0.6])
def test_the_written_gradient_is_autograds(rate, easy):
    weak = torch.tensor(mixed_labels(easy.Y).to_numpy())
    logits = (3 * torch.randn(weak.shape, generator=torch.manual_seed(0))).requires_grad_()
    expected = written_plainly(logits, weak, rate)
    value, gradient = linear.AnnotatorLikelihood(2, rate).loss(logits.detach(), weak)
    assert value == pytest.approx(expected.item(), rel=1e-5)
    assert torch.allclose(gradient, torch.autograd.grad(expected, logits)[0], atol=1e-5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("chunk", [2**22, 500])
def test_the_linear_fit_finds_scipys_optimum(container, chunk, easy, monkeypatch):
    monkeypatch.setattr(linear, "CHUNK_CELLS", chunk)
    X, weak = easy.X - easy.X.mean(axis=0), mixed_labels(easy.Y).to_numpy(copy=True)

    def objective(flat):
        weights = torch.tensor(flat.reshape(9, 5), dtype=torch.float64, requires_grad=True)
        logits = torch.tensor(X).double() @ weights[:-1] + weights[-1]
        value = written_plainly(logits, torch.tensor(weak), None)
        value = value + 0.1 * len(X) * (logits.sigmoid().sum(1).mean() - 2) ** 2
        value = (
            value + (weights[:-1] ** 2).sum() / 2 + 8 * ((weights[-1] - math.log(2 / 3)) ** 2).sum()
        )
        return value.item(), torch.autograd.grad(value, weights)[0].numpy().ravel()

    best = optimize.minimize(objective, np.zeros(45), jac=True).fun
    ours = linear.fit_linear(container(X), weak, linear.AnnotatorLikelihood(2), prior_std=1.0)
    assert objective(ours.numpy().ravel())[0] == pytest.approx(best, abs=0.1)


def test_the_blend_favours_the_better_model_and_holds_the_count(easy):
    weak = labels.single_positive(easy.Y, random_state=0).to_numpy(copy=True)
    good = torch.tensor(easy.X[:, :5]) * 2 - 2
    noise = torch.randn(good.shape, generator=torch.manual_seed(0))
    blend = search.blend([noise, good], weak, [linear.AnnotatorLikelihood(easy.cardinality)])
    assert blend.shares[1] > 0.8
    count = (blend.scale * blend.shares[1] * good + blend.shift).sigmoid().sum(1).mean()
    assert count == pytest.approx(easy.cardinality, abs=0.3)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_a_folded_model_gives_its_views_logits(container, easy):
    X = container(easy.X)
    axes = features.principal_axes(X, 0)
    space = features.Space.fit(X, axes)
    for view in features.views_of(X, axes, space, *easy.Y.shape):
        table = view.transform(X, space)
        weights = np.random.default_rng(0).normal(size=(table.shape[1] + 1, 5)).astype("f")
        on_base, bias = view.folded(weights)
        expected = table @ weights[:-1] + weights[-1]
        assert np.allclose(space.base(view.base, X) @ on_base + bias, expected, atol=0.01)


def test_columns_are_scaled_by_what_they_hold():
    rng = np.random.default_rng(0)
    X = np.hstack([rng.poisson(0.2, (300, 40)), rng.normal(50, 9, (300, 2)), np.ones((300, 1))])
    columns = Columns.fit(sparse.csr_matrix(X))
    assert columns.counts.tolist() == list(range(40)) and columns.measures.tolist() == [40, 41]
    scaled = sparse.csr_matrix(columns.scaled(sparse.csr_matrix(X))).toarray()
    assert np.allclose(np.linalg.norm(scaled[:, :40], axis=1), 1)
    assert np.allclose(scaled[:, 40:].mean(axis=0), 0, atol=1e-6)


def test_activations_that_never_rest_stay_with_the_others_but_an_age_beside_words_does_not():
    rng = np.random.default_rng(0)
    activations = np.hstack([rng.normal(size=(300, 60)).clip(0), rng.uniform(1, 3, (300, 3))])
    with_a_price = sparse.csr_matrix(np.hstack([activations, rng.uniform(1, 9, (300, 1))]))
    assert Columns.fit(with_a_price, numbers=[63]).measures.tolist() == [63]
    words = np.hstack([rng.poisson(0.1, (300, 60)), rng.uniform(1, 3, (300, 1))])
    assert Columns.fit(sparse.csr_matrix(words)).measures.tolist() == [60]


@pytest.mark.slow
@pytest.mark.parametrize("learner", [wlkit.AutoLearner, wlkit.Likelihood])
@pytest.mark.parametrize("simulate", [labels.complementary, mixed_labels, labels.full])
def test_every_kind_of_label_is_learned_from(learner, simulate, easy):
    train, test = easy.split(random_state=0)
    weak = (
        simulate(train.Y, random_state=0) if simulate is labels.complementary else simulate(train.Y)
    )
    model = learner(cardinality=train.cardinality, random_state=0).fit(train.X, weak)
    assert metrics.average_precision(test.Y, model.decision_function(test.X)) > 0.93
    assert metrics.hamming_loss(test.Y, model.predict(test.X)) < test.Y.to_numpy().mean() / 2
    assert f"a mean of {train.cardinality:.3g} labels" in model.assumption()


def test_it_picks_a_kernel_for_circles_and_says_so():
    train, test = wlkit.datasets.load("circles").split(random_state=0)
    model = wlkit.AutoLearner(random_state=0).fit(train.X, train.Y)
    shares = model.history_.groupby("features")["share"].sum()
    assert shares.idxmax() == "distance kernel" and shares.sum() == pytest.approx(1)
    assert model.score(test.X, labels.full(test.Y)) > 0.8
    assert np.median(model.predict(test.X).sum(axis=1)) == 1
    assert "taught it nothing" not in model.explain()
    assert "distance kernel" in model.explain() and "upper half of the row" in model.explain()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("simulate", [labels.single_positive, labels.complementary])
def test_on_noise_it_is_level_with_the_floor_and_says_why(simulate, seed):
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(2000, 20)), rng.random((2000, 12)) < np.geomspace(0.7, 0.05, 12)
    X, Y = X[Y.any(axis=1)], Y[Y.any(axis=1)]
    weak = simulate(Y[:400], random_state=seed)
    auto, frequency = wlkit.AutoLearner(random_state=seed), wlkit.LabelFrequency()
    ours, floors = (
        metrics.average_precision(Y[400:], model.fit(X[:400], weak).decision_function(X[400:]))
        for model in (auto, frequency)
    )
    assert ours > floors - 0.015 and "features taught it nothing" in auto.explain()


def test_the_floors_share_by_hand():
    assert shrinkage.posterior_share(np.zeros(21)) == pytest.approx(0.8 + 0.2 * 0.475)
    two_rivals = np.where(np.isin(np.arange(21), [4, 20]), 0, 1e3)
    assert shrinkage.posterior_share(two_rivals) == pytest.approx((0.01 * 0.2 + 0.8) / 0.81)
    assert shrinkage.posterior_share(100 * shrinkage.SHARES) == 0


def test_a_spent_budget_still_gives_a_model(easy):
    weak = labels.single_positive(easy.Y, random_state=0)
    model = wlkit.AutoLearner(time_budget=1e-6, random_state=0).fit(easy.X, weak)
    assert len(model.history_) == 1 and "time budget" in model.explain()
    assert metrics.average_precision(easy.Y, model.decision_function(easy.X)) > 0.9


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:cardinality=0.01")
@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_odd_data_gives_finite_scores(seed):
    rng = np.random.default_rng(seed)
    n, d, k = rng.integers(5, 12), rng.integers(1, 30), rng.integers(2, 6)
    X = rng.poisson(0.4, (n, d)) * 10.0 ** rng.integers(-20, 20)
    X[0, 0], X[1, 0] = 0, 1
    weak = np.eye(k, dtype=int)[rng.integers(k - 1, size=n)] * rng.choice([1, -1], (n, 1))
    cardinality = [None, max(0.01, np.sum(weak == 1) / n), k][seed % 3]  # the least and the most
    model = wlkit.AutoLearner(cardinality=cardinality, random_state=0).fit(X, weak)
    assert np.isfinite(model.decision_function(np.vstack([X, -1e6 * X]))).all()


def test_what_it_cannot_learn_from_is_named(easy):
    weak = labels.single_positive(easy.Y, random_state=0)
    for settings, X, message in [
        ({}, 0 * easy.X, "Every row of X is the same"),
        ({"folds": 1}, easy.X, "folds"),
        ({"folds": 601}, easy.X, "Only 600 rows"),
        ({"time_budget": 0}, easy.X, "time_budget"),
    ]:
        with pytest.raises(ValueError, match=message):
            wlkit.AutoLearner(**settings).fit(X, weak)


def test_the_encoding_by_hand():
    X = pd.DataFrame({"size": [1.0, None, 5], "note": ["Red wine", "red  WINE", None]})
    encoder = wlkit.TableEncoder().fit(X)
    assert encoder.columns_[1]["hashes"] == list(map(hashed, ["=red wine", "red", "wine"]))
    new = pd.DataFrame({"note": ["red, red", None], "other": 0, "size": [None, 7]})
    assert encoder.transform(new).toarray().tolist() == [[0, 1, 0, 2, 0], [2, 0, 0, 0, 0]]
    for spoiled, message in [(new[["note"]], "lacks.*'size'"), (new.assign(size="big"), "'big'")]:
        with pytest.raises(ValueError, match=message):
            encoder.transform(spoiled)


def test_words_in_other_scripts():
    assert terms("किताब कातिब, 中文")[:4] == ["किताब", "कातिब", "中", "文"]


@pytest.mark.slow
def test_a_mixed_table_is_learned_from_and_saved_with_its_encoding(easy, tmp_path):
    weak = labels.single_positive(easy.Y, random_state=0)
    X = pd.DataFrame(
        {
            "words": [" ".join(easy.Y.columns[:3][row[:3] == 1]) for row in easy.Y.to_numpy()],
            "group": pd.Categorical(np.where(easy.Y["d"], "with", "without")),
            "amount": pd.Series(1000 * easy.X[:, 4]).mask(np.arange(600) % 20 == 0),
        }
    )
    model = wlkit.AutoLearner(random_state=0).fit(X, weak)
    assert model.kinds_ == {"words": "text", "group": "text", "amount": "number"}
    assert metrics.average_precision(easy.Y, model.decision_function(X)) > 0.97
    model.save(tmp_path / "model")
    loaded = wlkit.load(tmp_path / "model")
    assert np.array_equal(loaded.decision_function(X.iloc[:, ::-1]), model.decision_function(X))
    assert loaded.explain() == model.explain()
    other = make_pipeline(wlkit.TableEncoder(), wlkit.AN(random_state=0)).fit(X, weak)
    assert metrics.average_precision(easy.Y, other.decision_function(X)) > 0.95


def test_a_word_that_nearly_every_row_has_weighs_little():
    words = (np.random.default_rng(0).random((1000, 30)) < [0.97] + [0.03] * 29).astype(float)
    scaled = sparse.csr_matrix(Scaler.fit(words).transform(words))
    rarity = Columns.fit(scaled).rarity
    np.testing.assert_allclose(rarity, TfidfTransformer().fit(words).idf_)
