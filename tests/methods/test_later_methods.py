"""LL-R, LL-Ct, LL-Cp, GR and ComRank, against values worked out by hand."""

import math

import numpy as np
import pytest
import torch
from helpers import small, weak_for
from hypothesis import given
from hypothesis import strategies as st

import wlkit
from wlkit import losses
from wlkit.experiments import records
from wlkit.experiments.papers import tiers
from wlkit.training import Batch

P = torch.tensor([[0.9, 0.8, 0.1, 0.2, 0.5], [0.3, 0.4, 0.95, 0.1, 0.6]])
KNOWN = torch.tensor([[1.0, 0, 0, 0, 0], [0, 0, 1, 0, 0]])
# AN's probability of each target, with the two largest unknown losses, at 0.8 and 0.6, left out
SMALL = [0.9, 0.9, 0.8, 0.5, 0.7, 0.6, 0.95, 0.9]


def fitted_to_echo(key, easy, **settings):
    """A model whose logits are its input."""
    model = small(key, **settings)
    model.fit_epochs(easy.X, weak_for(key, easy.Y))
    model.network_ = torch.nn.Identity()
    return model


def loss_at(model, epoch, logits=None):
    x = P.logit() if logits is None else logits
    (term,) = model.loss(Batch(x, (x,), KNOWN, KNOWN, torch.tensor([7, 3]), epoch)).values()
    return term


def mean_of_logs(*chances):
    return pytest.approx(-sum(map(math.log, chances)) / 10)


def test_the_growing_rules_by_hand(easy):
    rejecting, correcting = (fitted_to_echo(key, easy, delta=0.06) for key in ("ll-r", "ll-ct"))
    for model in (rejecting, correcting):
        assert loss_at(model, 1) == mean_of_logs(*SMALL, 0.2, 0.4)
    assert loss_at(rejecting, 2) == mean_of_logs(*SMALL, 0.4)  # ⌈10 × 0.06⌉ is 1
    assert loss_at(rejecting, 3) == mean_of_logs(*SMALL)
    assert loss_at(correcting, 3) == mean_of_logs(*SMALL, 0.8, 0.6)
    assert loss_at(correcting, 2) == mean_of_logs(*SMALL, 0.8, 0.4)  # it remembers nothing
    assert loss_at(rejecting, 100) == mean_of_logs(0.9, 0.95)


def test_a_permanent_correction_takes_one_more_each_time_and_keeps_it(easy):
    model = fitted_to_echo("ll-cp", easy, delta=0.06)
    assert loss_at(model, 1) == mean_of_logs(*SMALL, 0.2, 0.4)
    assert loss_at(model, 9) == mean_of_logs(*SMALL, 0.8, 0.4)
    assert loss_at(model, 9) == mean_of_logs(*SMALL, 0.8, 0.6)
    assert model.corrected_.nonzero().tolist() == [[3, 4], [7, 1]]


@given(st.integers(0, 999), st.integers(0, 120))
def test_the_largest_losses_are_those_of_a_sorted_list(seed, percent):
    rng = np.random.default_rng(seed)
    logits, present = rng.integers(-9, 9, (10, 10)), rng.random((10, 10)) < 0.2
    unknown = sorted(logits[~present], reverse=True)[:percent]
    expected = ~present & (logits >= min(unknown, default=99))  # ties are included
    mask = losses.largest_losses(torch.tensor(logits).float(), torch.tensor(present), percent / 100)
    assert np.array_equal(mask, expected)


def test_gr_by_hand_and_its_soft_labels_pass_no_gradient(easy):
    model, logits = fitted_to_echo("gr", easy, epochs=8), P.logit().requires_grad_()
    total, slopes = 0, []
    for p, known in zip(P.flatten().tolist(), KNOWN.flatten(), strict=True):
        k = 1 / (1 + math.exp(2 - 0.75 * p))  # in epoch 4 of 8, w = 2 × 3/8
        v = math.exp(-((p - 0.65) ** 2) / (2 * 1.25**2))
        total += -math.log(p) if known else v * (k * (1 - p**0.01) / 0.01 + (1 - k) * p)
        slopes.append(p - 1 if known else v * (1 - p) * ((1 - k) * p - k * p**0.01))
    loss = loss_at(model, 4, logits)
    loss.backward()
    assert loss.item() == pytest.approx(total / 10, rel=1e-5)
    assert logits.grad.flatten().tolist() == pytest.approx([s / 10 for s in slopes], rel=1e-4)


def test_comrank_by_hand_with_one_absent_label_and_with_two():
    p = torch.tensor([[0.2, 0.7, 0.4]])
    one, two = torch.tensor([[1, 0, 0]]), torch.tensor([[1, 0, 1]])
    assert losses.comrank(p.logit(), one) == pytest.approx(math.exp(-0.5) + math.exp(-0.2))
    assert losses.comrank(p.logit(), two) == pytest.approx(math.exp(-0.5) + math.exp(-0.3))
    assert wlkit.ComRank().decide(np.log([[1 / 9, 9, 1.5, 2 / 3]])).tolist() == [[0, 1, 1, 0]]


@pytest.mark.parametrize("key", ["ll-r", "ll-ct", "ll-cp", "gr", "comrank"])
def test_huge_logits_leave_the_slopes_finite(key, easy):
    logits = (1e4 * (P - 0.45)).requires_grad_()
    loss_at(fitted_to_echo(key, easy), 3, logits).backward()
    assert logits.grad.isfinite().all()


def test_each_has_a_published_figure_and_its_authors_recipe():
    assert set(records.published_later()["method"]) == {"ll-r", "ll-ct", "ll-cp", "gr", "comrank"}
    for key, size, epochs in (("ll-r", 16, 10), ("gr", 8, 8)):
        (settings,) = tiers.settings_to_try("mime", "full", "voc2012", key, False)
        model = wlkit.METHODS[key](**settings)
        assert (model.batch_size, model.epochs) == (size, epochs)
        assert (model.lr, model.lr * model.backbone_rate) == pytest.approx((1e-4, 1e-5))
