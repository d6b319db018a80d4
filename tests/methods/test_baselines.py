"""The papers' other methods, each against a value worked by hand or a property of its own."""

from math import log

import numpy as np
import pytest
import torch
from helpers import small, weak_for
from scipy.spatial.distance import cdist
from scipy.special import expit
from torch import nn

import wlkit
from wlkit import losses
from wlkit.networks.graph import GraphEnhancer, listening_weights
from wlkit.training import Batch

P = torch.tensor([[0.8, 0.3, 0.6, 0.5, 0.1], [0.1, 0.5, 0.9, 0.2, 0.4]])
MASK = torch.tensor([[1.0, 0, 0, 0, 0], [0, 0, 1, 0, 0]])


class Fixed(nn.Module):
    def __init__(self, logits):
        super().__init__()
        self.logits = nn.Parameter(logits)

    def forward(self, *_):
        return self.logits


def bce(p, t):
    return -t * p.log() - (1 - t) * (1 - p).log()


def terms_at_p(key, easy, prepare=None, **settings):
    """A fitted model's loss terms on rows 3 and 7, with its network replaced by the constant P."""
    weak = weak_for(key, easy.Y)
    model, x = small(key, **settings).fit(easy.X, weak), torch.tensor(easy.X[[3, 7]])
    model.network_ = Fixed(P.logit())
    if prepare:
        prepare(model)
    return model, model.loss(Batch(x, (x,), MASK, MASK, torch.tensor([3, 7]), 1))


def test_epr_by_hand_averages_before_squaring(easy):
    _, terms = terms_at_p("epr", easy, cardinality=1.5)
    assert terms["positive"].item() == pytest.approx(-log(0.8 * 0.9) / 10)
    assert terms["count"].item() == pytest.approx(((2.3 + 2.1) / 2 - 1.5) ** 2 / 25)


@pytest.mark.parametrize("method", [wlkit.EPR, wlkit.ROLE])
def test_cardinality_is_never_guessed(method, easy):
    with pytest.raises(ValueError, match=r"\(cardinality=\.\.\.\)"):
        method().fit(easy.X, weak_for("epr", easy.Y))


def test_role_by_hand_with_its_stopped_gradients(easy):
    model, terms = terms_at_p("role", easy, cardinality=2)
    p, e = model.network_().sigmoid(), model.table_[[3, 7]].sigmoid()

    def half(a, b):
        return (
            -(MASK * a.log()).mean() + bce(a, b.detach()).mean() + (a.sum() / 2 - 2) ** 2 / 25
        ) / 2

    expected, leaves = half(p, e) + half(e, p), [model.network_.logits, model.table_]
    assert torch.allclose(sum(terms.values()), expected)
    found, wanted = (torch.autograd.grad(loss, leaves) for loss in (sum(terms.values()), expected))
    assert all(torch.allclose(a, b, atol=1e-6) for a, b in zip(found, wanted, strict=True))


def test_roles_table_starts_as_published_and_learns_ten_times_as_fast(easy):
    model, weak = small("role"), weak_for("role", easy.Y).to_numpy()
    model.fit_epochs(easy.X, weak)
    start = expit(model.table_.detach().numpy())
    assert np.allclose(start[weak == 1], 0.995) and np.abs(start[weak == 0] - 0.5).max() <= 0.1
    assert [group["lr"] for group in model.make_optimizer().param_groups] == [0.001, 0.01]


def test_em_by_hand_and_negative_without_positives(easy):
    _, terms = terms_at_p("em", easy, alpha=0.3)
    assert torch.allclose(terms["entropy"], -0.3 * (bce(P, P) * (1 - MASK)).mean())
    assert losses.entropy(torch.zeros(1, 2), torch.ones(1, 2)) == pytest.approx(log(2))
    assert losses.positives_only(P.logit(), 0 * MASK) == 0


def test_apl_takes_each_labels_lowest_scores_once_and_for_good(easy):
    weak = weak_for("em-apl", easy.Y).to_numpy()
    model, taken, targets = (
        small("em-apl", epochs=6, validation_fraction=0),
        np.zeros(weak.shape, bool),
        0,
    )
    for epoch, _ in enumerate(model.fit_epochs(easy.X, weak), start=1):
        p, now = expit(model.decision_function(easy.X)), model.negative_.numpy().copy()
        new, quota = now & ~taken, (weak == 0).sum(0) * 9 // 30 * (3 <= epoch < 6)
        assert new.sum(0).tolist() == quota.tolist() and not (now & (weak == 1)).any()
        assert (np.where(new, p, 0).max(0) <= np.where(~now & (weak == 0), p, 1).min(0)).all()
        taken, targets = now, targets + new * p
        assert np.allclose(model.target_, targets, atol=1e-6)


def test_apl_loss_by_hand(easy):
    def one_negative(model):
        model.negative_[:] = False
        model.negative_[3, 1], model.target_[3, 1] = True, 0.25

    _, terms = terms_at_p("em-apl", easy, one_negative, beta=0.5, alpha=1)
    assert terms["negative"].item() == pytest.approx(
        -0.5 * (0.25 * log(0.3) + 0.75 * log(0.7)) / 10
    )
    unknown = (bce(P, P) * (1 - MASK)).sum() - bce(P, P)[0, 1]
    assert torch.allclose(terms["entropy"], -unknown / 10)


def test_smiles_confidence_version_is_a_slowed_weighted_an(easy):
    settings = {
        "version": "confidence",
        "trust": 0.3,
        "unknown_target": 0.05,
        "unknown_weight": 0.4,
    }
    model, terms = terms_at_p("smile", easy, **settings)
    terms["classifier"].backward()
    expected = 0.7 * MASK.clamp(min=0.4) * (P - MASK.clamp(min=0.05)) / 10
    assert torch.allclose(model.network_.logits.grad, expected, atol=1e-7)


def test_smiles_enhancer_equals_a_convolution_of_the_whole_graph():
    torch.manual_seed(0)
    x, enhancer = torch.randn(30, 4), GraphEnhancer(4, 3)
    neighbours = np.argsort(cdist(x, x), axis=1)[:, 1:4]
    A = torch.zeros(30, 30).scatter(1, torch.tensor(neighbours), 1)
    hear = A.T / (3 * A.sum(0).clamp(min=1)).sqrt()[:, None]
    whole = enhancer.output(enhancer.second(hear @ enhancer.first(hear @ x).relu()))
    for nodes in (np.arange(30), np.array([17, 2]), A.sum(0).argmin()[None].numpy()):
        found = enhancer(listening_weights(neighbours), nodes, lambda rows: x[rows])
        assert torch.allclose(found, whole[nodes], atol=1e-6)


def test_smiles_neighbours_are_the_nearest_and_its_estimates_settle_near_a_half(easy):
    model = small("smile", epochs=15, lr=0.01, scale=False).fit(easy.X, weak_for("smile", easy.Y))
    assert np.array_equal(model.neighbours_, np.argsort(cdist(easy.X, easy.X), axis=1)[:, 1:4])
    g = model.enhancer_(
        model._graph, np.arange(600), lambda rows: torch.tensor(easy.X[rows])
    ).sigmoid()
    assert g.min() > 0.4 and g.max() < 0.6


def test_pards_kl_by_hand_with_absent_labels_held_at_zero(easy):
    def guess(model):
        model.inference_ = Fixed(torch.full((2, 5), 0.7).logit())

    _, terms = terms_at_p("pard", easy, guess, alpha=0.5)
    q = torch.full((2, 5), 0.7)
    kl = torch.where(MASK == 1, -(1 - P).log(), bce(P, q) - bce(q, q))
    assert terms["kl"].item() == pytest.approx(0.5 * kl.sum().item() / 2, rel=1e-4)


def test_lift_has_two_sets_of_centres_and_scores_by_distance(easy):
    weak = weak_for("lift", easy.Y).assign(e=0)  # never absent, so it has no negatives
    model = wlkit.LIFT(random_state=0, scale=False, usually_present=["e"]).fit(easy.X, weak)
    negatives = (weak == -1).sum()
    assert np.bincount(model.owner_, minlength=5).tolist() == (2 * np.ceil(negatives / 10)).tolist()
    scores, own = model.decision_function(easy.X), model.owner_ == 1
    by_hand = (
        cdist(easy.X, model.centres_[own]) @ model.weight_[own].numpy() + model.bias_[1].item()
    )
    assert scores[:, 1] == pytest.approx(by_hand, abs=1e-5) and np.ptp(scores[:, 4]) == 0
    labelled = weak.any(axis=1)
    assert expit(scores[labelled, 1]).mean() == pytest.approx(
        (weak["b"][labelled] == 0).mean(), abs=0.01
    )


@pytest.mark.parametrize(
    "settings", [{}, {"rank": 5, "feature_weight": 0.1, "fit_weight": 3, "sparsity": 0}]
)
def test_no_step_of_fpml_raises_its_objective(settings, easy):
    objective = (
        wlkit.FPML(scale=False, **settings)
        .fit(easy.X, weak_for("fpml", easy.Y))
        .history_["objective"]
    )
    assert (objective.diff().dropna() < 1e-6).all() and objective.iloc[-1] < 0.9 * objective.iloc[0]


def test_fpml_at_full_rank_is_least_squares_on_the_candidates(easy):
    weak = weak_for("fpml", easy.Y)
    model = wlkit.FPML(rank=5, feature_weight=0, sparsity=0, iterations=2000, scale=False).fit(
        easy.X, weak
    )
    exact = np.linalg.lstsq(easy.X.astype(float), (weak == 0).to_numpy(float), rcond=None)[0]
    assert model.weight_.numpy() == pytest.approx(exact, abs=1e-4)
    assert not wlkit.FPML(sparsity=1e6).fit(easy.X, weak).weight_.any()
