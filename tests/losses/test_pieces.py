"""Mixup, the correlation layer, the bottleneck and the updater, with no estimator."""

import pytest
import torch
from scipy import stats
from torch.distributions import Normal, kl_divergence

from wlkit import mixup
from wlkit.bottleneck import InformationBottleneck
from wlkit.networks import LabelCorrelation
from wlkit.pseudo import PseudoLabelUpdater


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_mix_by_hand():
    x, y = mixup.mix(torch.tensor([[0.0], [8]]), 1 - torch.eye(2), 0.75, torch.tensor([1, 0]))
    assert x.tolist() == [[2], [6]]
    assert y.tolist() == [[0.25, 0.75], [0.75, 0.25]]


def test_features_and_candidates_share_their_random_partner():
    x, y = mixup.mix(torch.eye(9), torch.eye(9), 0.3)
    assert torch.equal(x, y) and not torch.equal(x, torch.eye(9))


@pytest.mark.parametrize("alpha", [0.2, 0.9, 8])
def test_the_weight_follows_its_beta_distribution(alpha):
    draws = [mixup.draw_weight(alpha) for _ in range(2000)]
    assert stats.kstest(draws, stats.beta(alpha, alpha).cdf).statistic < 0.05


def test_ramp():
    assert [mixup.ramp(t, 100, 2) for t in (1, 50, 100, 101)] == [0.02, 1, 2, 2]
    assert mixup.ramp(1, 0, 0.3) == 0.3


def test_correlation_layer():
    layer, y = LabelCorrelation(4), torch.rand(3, 4)
    weight, bias = layer.parameters()
    assert torch.allclose(layer(y), 1 / (1 + torch.exp(-(y @ weight.T + bias))))
    shapes = [tuple(p.shape) for p in LabelCorrelation(4, depth=3).parameters()][::2]
    assert shapes == [(1000, 4), (1000, 1000), (4, 1000)]


def test_the_kl_agrees_with_pytorch():
    out = InformationBottleneck(6, 3, 5)(3 * torch.randn(4, 6))
    assert out.mean.shape == out.std.shape == (4, 3, 5)
    assert torch.allclose(out.kl, kl_divergence(Normal(out.mean, out.std), Normal(0, 1)).mean())


@pytest.mark.parametrize("draws", [1, 10])
@torch.no_grad()
def test_evaluation_gives_the_mean_of_the_noisy_logits(draws):
    bottleneck, x = InformationBottleneck(6, 3, 5, draws), torch.randn(1, 6)
    noisy, exact = bottleneck(x.expand(40_000, 6)).logits, bottleneck.eval()(x)
    variance = ((bottleneck.weight * exact.std[0]) ** 2).sum(1) / draws
    assert torch.allclose(noisy.mean(0), exact.logits[0], atol=0.02)
    assert torch.allclose(noisy.var(0), variance, rtol=0.05)


def test_each_label_has_a_code_of_its_own():
    out = InformationBottleneck(6, 3, 5)(torch.randn(4, 6))
    (gradient,) = torch.autograd.grad(out.logits[:, 1].sum(), out.mean)
    assert gradient.any(2).any(0).tolist() == [False, True, False]


def test_promotions_are_counted_and_never_withdrawn():
    present = torch.tensor([[1, 0, 0], [0, 0, 1]])
    updater = PseudoLabelUpdater(present, threshold=0.8)
    assert updater.update(torch.tensor([[0.1, 0.81, 0.79], [0.5, 0.5, 0.99]]).logit()) == 1
    assert updater.update(torch.full((2, 3), -9.0)) == 0
    assert updater.labels.int().tolist() == [[1, 1, 0], [0, 0, 1]]
    assert updater.promoted.nonzero().tolist() == [[0, 1]]
    assert present.sum() == 2 and set(updater.state_dict()) == {"observed", "labels"}


@pytest.mark.parametrize("rule", ["gain", "gain-over-prior"])
def test_the_gain_rules_equal_algorithm_one_done_literally(rule):
    logits, present = (
        2 * torch.randn(40, 4),
        torch.rand(40, 4) < torch.tensor([0.6, 0.3, 0.1, 0.05]),
    )
    prior = (present.sum(0) + 0.5) / 41

    def score(i, labels):  # Eq. 22
        fit = torch.where(labels, logits[i].sigmoid(), 1 - logits[i].sigmoid()).log().sum()
        return fit - torch.where(labels, prior, 1 - prior).log().sum() * (rule != "gain")

    expected = present.clone()
    for i in range(40):
        for j in range(4):
            new = expected[i].clone()
            new[j] = True
            if score(i, new) - score(i, expected[i]) >= 0.8:
                expected[i] = new
    updater = PseudoLabelUpdater(present, 0.8, rule)
    assert updater.update(logits) > 10
    assert torch.equal(updater.labels, expected)


def test_the_updater_can_be_off_and_refuses_bad_input():
    assert PseudoLabelUpdater([[1, 0]], None).update([[9.0, 9.0]]) == 0
    with pytest.raises(ValueError, match="once an epoch"):
        PseudoLabelUpdater(torch.eye(3)).update(torch.zeros(1, 3))
    with pytest.raises(ValueError, match="below 1"):
        PseudoLabelUpdater(torch.eye(3), threshold=1.4)
