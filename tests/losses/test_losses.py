from itertools import product
from math import exp, log

import pytest
import torch

from wlkit import losses

P = torch.tensor([[0.8, 0.3, 0.6], [0.1, 0.5, 0.9]], dtype=torch.float64)
LOGITS, MASK = P.logit(), torch.tensor([[1, 0, 0], [0, 0, 1]])
ALL = [
    losses.gdf,
    losses.mae,
    losses.luw,
    lambda logits, mask: losses.ccmn(logits, mask, 0.5),
    losses.assume_negative,
    losses.smoothed_assume_negative,
    losses.weak_assume_negative,
    lambda logits, mask: losses.consistency(logits, mask, "kl"),
]


def test_values_worked_by_hand():
    known, unknown = -log(0.8 * 0.9), -log(0.7 * 0.4 * 0.9 * 0.5)
    known_as_absent, unknown_as_present = -log(0.2 * 0.1), -log(0.3 * 0.6 * 0.1 * 0.5)
    assert losses.gdf(LOGITS, MASK) == pytest.approx((known_as_absent + unknown_as_present) / 2)
    assert losses.assume_negative(LOGITS, MASK) == pytest.approx((known + unknown) / 6)
    assert losses.weak_assume_negative(LOGITS, MASK) == pytest.approx((known + unknown / 2) / 6)
    smoothed = 0.9 * (known + unknown) + 0.1 * (known_as_absent + unknown_as_present)
    assert losses.smoothed_assume_negative(LOGITS, MASK) == pytest.approx(smoothed / 6)
    q = [1 / (1 + exp(p - 1)) for p in (0.8, 0.3, 0.6)]
    assert losses.luw(LOGITS[:1], MASK[:1]) == pytest.approx(-log(q[0] * (1 - q[1]) * (1 - q[2])))


def test_consistency_worked_by_hand():
    target = torch.tensor([[1.0, 0.5, 0.6]])
    expected = {"mse": 0.08, "mae": 0.4, "kl": log(1 / 0.8) + log(0.25 / 0.21) / 2}
    for divergence, value in expected.items():
        assert losses.consistency(LOGITS[:1], target, divergence) == pytest.approx(value)


@pytest.mark.parametrize("absent", [[1, 0, 0, 0], [0, 1, 0, 1]])
def test_mae_is_the_mean_error_over_every_possible_truth(absent):
    p, absent = torch.tensor([[0.8, 0.3, 0.6, 0.05]]), torch.tensor([absent])
    truths = [torch.tensor(y) for y in product([0, 1], repeat=4) if any(y)]
    errors = [(p - y).abs().sum() for y in truths if not (y * absent).any()]
    assert losses.mae(p.logit(), absent) == pytest.approx(sum(errors) / len(errors))


@pytest.mark.parametrize("y", [[1, 0, 0, 0, 0], [0, 1, 1, 0, 1]])
def test_ccmn_is_unbiased_over_every_choice_of_absent_label(y):
    logits, y = torch.tensor([[2.0, -1.0, 0.3, 0.0, -2.5]]), torch.tensor(y)
    choices = torch.eye(5)[y == 0]
    mean = losses.ccmn(logits.expand(len(choices), 5), choices, 1 - 1 / len(choices))
    assert mean == pytest.approx(((1 - (2 * y - 1) * logits) ** 2).sum())


def test_gdf_rests_at_one_minus_the_chance_of_being_named():
    named = torch.eye(3).repeat_interleave(torch.tensor([1, 2, 7]), dim=0)
    logits = torch.tensor([0.9, 0.8, 0.3]).logit().requires_grad_()
    losses.gdf(logits.expand(10, 3), named).backward()
    assert logits.grad.abs().max() < 1e-6


@pytest.mark.parametrize("loss", ALL)
@pytest.mark.parametrize("mask", [MASK, MASK.bool(), 0 * MASK, 0 * MASK + 1])
def test_finite_at_extreme_logits_and_with_any_mask(loss, mask):
    logits = torch.tensor([[200.0, -200, 0], [-200, 200, 200]], requires_grad=True)
    value = loss(logits, mask)
    value.backward()
    assert value.isfinite() and logits.grad.isfinite().all()


@pytest.mark.parametrize("loss", ALL)
def test_weak_labels_or_other_shapes_are_refused_as_a_mask(loss):
    with pytest.raises(ValueError, match="weak == -1"):
        loss(LOGITS, -MASK)
    with pytest.raises(ValueError, match="must both have shape"):
        loss(LOGITS, MASK[0])


def test_arrays_and_impossible_rates_are_refused():
    logits = torch.zeros(2, 3)
    with pytest.raises(TypeError, match="must be tensors"):
        losses.gdf(logits, logits.numpy())
    with pytest.raises(ValueError, match="rate must be"):
        losses.noticed_labels(logits, logits, rate=1.5)
