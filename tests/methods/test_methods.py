import copy

import numpy as np
import pytest
import torch
from helpers import EVERY, GRADIENT, small, weak_for
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from torch import nn

import wlkit
from wlkit import labels, metrics
from wlkit.training import Batch


@pytest.mark.slow
@pytest.mark.parametrize("key", [key for key in EVERY if key != "frequency"])
def test_it_learns_to_rank_and_to_decide(key, easy):
    train, test = easy.split(0.25, random_state=0)
    weak = weak_for(key, train.Y)
    model = small(key, **({"epochs": 30, "lr": 0.01} if key in GRADIENT else {})).fit(train.X, weak)
    floor = wlkit.LabelFrequency().fit(train.X, weak).decision_function(test.X)
    result = metrics.report(test.Y, model.decision_function(test.X), model.predict(test.X))
    gain = result["average_precision"] - metrics.average_precision(test.Y, floor)
    if key in ("mae", "l-uw", "fpml", "pard"):  # docs/methods.md says why these learn less
        assert gain > 0.1
    else:
        assert gain > 0.2 and result["hamming_loss"] < test.Y.to_numpy().mean() / 2


def test_the_floor_ranks_by_each_kind_of_evidence():
    X = np.zeros((4, 1))
    for weak in ([[1, 0, 0]] * 3 + [[0, 0, 1]], [[0, -1, 0]] * 3 + [[0, 0, -1]]):
        model = wlkit.LabelFrequency().fit(X, weak)
        assert np.argsort(-model.decision_function(X)[0]).tolist() == [0, 2, 1]
    full = wlkit.LabelFrequency().fit(X, labels.full([[1, 0]] * 3 + [[1, 1]]))
    assert expit(full.decision_function(X)[0]) == pytest.approx([4.5 / 5, 1.5 / 5])


def test_ccmn_reaches_the_least_squares_solution(easy):
    weak = labels.complementary(easy.Y, random_state=0)
    model = wlkit.CCMN(
        cardinality=2, epochs=400, batch_size=600, lr=0.2, weight_decay=0, validation_fraction=0
    ).fit(easy.X, weak)
    rate = 1 - 1 / (5 - 2)
    exact = LinearRegression().fit(easy.X, np.where(weak == -1, -(1 + rate) / (1 - rate), 1))
    assert model.decision_function(easy.X) == pytest.approx(exact.predict(easy.X), abs=0.02)


def nmcb_terms(easy, epoch=2, **settings):
    model = small("nmcb", epochs=8, **settings).fit(easy.X, weak_for("nmcb", easy.Y))
    x, absent = torch.tensor(easy.X[:5]), torch.eye(5)
    torch.manual_seed(1)
    return model, model.loss(Batch(x, (x,), 0 * absent, absent, torch.arange(5), epoch))


@pytest.mark.parametrize("network", ["linear", "mlp"])
@pytest.mark.parametrize(
    ("settings", "weight"),
    [
        ({}, 0.5),
        ({"beta": 3, "ramp": 0}, 3),
        ({"ramp": 1, "alpha": 4.0}, 0.25),
        ({"consistency_reduction": "mean"}, 0.1),
        ({"correlation": False}, 0.5),
        ({"correlation_depth": 2, "consistency": "mae"}, 0.5),
    ],
)
def test_nmcb_is_equation_seven(easy, network, settings, weight):
    model, terms = nmcb_terms(easy, network=network, **settings)
    torch.manual_seed(1)
    lam, partner = wlkit.mixup.draw_weight(model.alpha), torch.randperm(5)
    x, y = torch.tensor(easy.X[:5]), 1 - torch.eye(5)
    target = lam * y + (1 - lam) * y[partner]
    target = model.correlation_(target) if model.correlation else target
    gap = model.network_(lam * x + (1 - lam) * x[partner]).sigmoid() - target
    power = 1 if model.consistency == "mae" else 2
    p = model.network_(x).sigmoid()
    assert torch.allclose(terms["consistency"], weight * (gap.abs() ** power).sum() / 5, rtol=1e-4)
    assert torch.allclose(terms["gdf"], -(y * p.log() + (1 - y) * (1 - p).log()).sum() / 5)


@pytest.mark.parametrize(("name", "loss"), [("mae", wlkit.losses.mae), ("l-uw", wlkit.losses.luw)])
def test_nmcb_takes_another_base_loss(easy, name, loss):
    model, terms = nmcb_terms(easy, base_loss=name, consistency="kl")
    assert terms[name] == loss(model.network_(torch.tensor(easy.X[:5])), torch.eye(5))


def test_nmcb_without_its_term_is_gdf_and_with_it_trains_the_layer(easy):
    weak = weak_for("nmcb", easy.Y)
    plain, gdf = (small(k, **s).fit(easy.X, weak) for k, s in (("nmcb", {"beta": 0}), ("gdf", {})))
    assert np.array_equal(plain.decision_function(easy.X), gdf.decision_function(easy.X))

    model = small("nmcb", weight_decay=0)
    epochs = model.fit_epochs(easy.X, weak)
    before = copy.deepcopy(next(model.correlation_.parameters()))
    list(epochs)
    assert not torch.equal(before, next(model.correlation_.parameters()))


def test_mime_promotes_after_the_warm_up_and_counts_it(easy):
    weak = weak_for("mime", easy.Y)
    model = small("mime", epochs=6, lr=0.01, warmup_epochs=3, promotion_threshold=0.5)
    counts = [(m.pseudo_labels_ - weak).to_numpy().sum() for m in model.fit_epochs(easy.X, weak)]
    assert counts[:2] == [0, 0] and counts[2] > 0
    assert model.history_["promoted"].tolist() == counts
    assert model.history_["newly_promoted"].cumsum().tolist() == counts
    assert (model.pseudo_labels_ - weak).to_numpy().sum() == counts[model.epoch_ - 1]
    assert list(model.history_)[:3] == ["loss", "prediction", "kl"]


def test_pseudo_labels_follow_the_users_rows_held_out_ones_too(easy):
    weak = weak_for("mime", easy.Y).rename(index=lambda i: f"item {i}")
    model = small("mime", lr=0.01, promotion_threshold=0.4, validation_fraction=0.7, epochs=12)
    pseudo = model.fit(easy.X, weak).pseudo_labels_
    assert pseudo.columns.equals(weak.columns) and (pseudo >= weak).all().all()
    promoted = (pseudo - weak).to_numpy() == 1
    assert easy.Y.to_numpy()[promoted].mean() > 0.9
    assert promoted.any(1).mean() > 0.3  # more than all of the training rows


def test_mime_takes_features_from_a_module_or_from_x_itself(easy):
    weak = weak_for("mime", easy.Y)
    for network, width in ((nn.Sequential(nn.Linear(8, 7), nn.BatchNorm1d(7)), 7), ("linear", 8)):
        model = small("mime", network=network).fit(easy.X, weak)
        assert model.bottleneck_.encoder.in_features == width


@pytest.mark.slow
def test_the_updater_recovers_hidden_digits_at_default_settings():
    data = wlkit.datasets.digits(3000)
    study = wlkit.experiments.promotion_study(wlkit.MIME(), data, [None, 0.8], range(3))
    kept = study[study["kept"]].groupby("threshold")
    assert (kept.get_group("0.8")["precision"] > 0.5).all()
    assert kept["hidden_recall"].mean()["0.8"] > kept["hidden_recall"].mean()["off"]


def test_mimes_defaults_on_real_data(real_data):
    """tests/test_recorded.py holds NMCB, and every other method, to its recorded figure."""
    data = wlkit.datasets.load("scene")
    results = wlkit.experiments.compare({"MIME": wlkit.MIME()}, data, "present", range(3), 0.1)
    assert results["average_precision"].mean() > 0.83
