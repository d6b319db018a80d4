"""A user's own tensors, networks and loop give the right result, or an error with the remedy."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import small, weak_for
from photos import coloured
from scipy import stats
from torch import nn

import wlkit
from wlkit import labels, losses, metrics, mixup
from wlkit.bottleneck import InformationBottleneck


@pytest.mark.parametrize("tags", [[1, 1, 0, 2], [[1, 1, 2], [0, 3, 3]]])
@pytest.mark.parametrize("names", [None, range(4), torch.arange(4)])
def test_tags_in_a_tensor_are_the_same_numbers_as_in_an_array(tags, names):
    wanted = labels.from_tags(absent=np.array(tags), names=None if names is None else range(4))
    for given in (torch.tensor(tags), list(torch.tensor(tags))):
        weak = labels.from_tags(absent=given, names=names)
        assert weak.equals(wanted) and all(type(name) is int for name in weak)


class Ending(nn.Linear):
    def __init__(self, end):
        super().__init__(8, 5)
        self.end = end

    def forward(self, x):
        return self.end(super().forward(x), self.training)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (nn.Sequential(nn.Linear(8, 5), nn.Sigmoid()), "ends in a Sigmoid"),
        (nn.Sequential(nn.Linear(8, 5), nn.Softmax(1)), "ends in a Softmax"),
        (Ending(lambda y, _: y.log_softmax(1)), "ends in a LogSoftmax"),
        (Ending(lambda y, _: (y, y)), "one tensor, but it returns a tuple"),
        (Ending(lambda y, training: {"y": y} if training else y), "in training it returns a dict"),
    ],
)
def test_a_network_must_return_one_tensor_of_logits(network, message, easy):
    with pytest.raises(ValueError, match=message):
        small("an", network=network).fit(easy.X, weak_for("an", easy.Y))


def test_a_sigmoid_elsewhere_in_a_network_is_fine(easy):
    hidden, weak = nn.Sequential(nn.Linear(8, 5), nn.Sigmoid()), weak_for("an", easy.Y)
    for key, network in (("mime", hidden), ("an", nn.Sequential(hidden, nn.Linear(5, 5)))):
        assert small(key, network=network).fit(easy.X, weak).predict(easy.X).shape == (600, 5)


def test_a_map_with_its_channels_last_is_refused():
    from timm.models import SwinTransformer

    sizes = {"img_size": 16, "patch_size": 2, "embed_dim": 24, "depths": (1,), "num_heads": (3,)}
    swin, data = SwinTransformer(num_classes=0, global_pool="", **sizes), coloured()
    with pytest.raises(ValueError, match="channels last"):
        small("an", network=swin, image_size=16, attention=True).fit(data.X, weak_for("an", data.Y))


@pytest.mark.parametrize("alpha", [1e-300, 0.001, 0.01, 0.049, 0.05, 0.9])
def test_mixups_weight_has_its_beta_distribution_and_a_seed_repeats_it(alpha):
    def draws(count):
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return np.array([mixup.draw_weight(alpha) for _ in range(count)])

    weights = draws(2000)
    blended = 1 - 2 * stats.beta.cdf(0.1, alpha, alpha)
    margin = 4 * np.sqrt(max(blended * (1 - blended), 0) / 2000) + 0.001
    assert np.mean((weights > 0.1) & (weights < 0.9)) == pytest.approx(blended, abs=margin)
    assert weights.mean() == pytest.approx(0.5, abs=0.05) and (draws(5) == weights[:5]).all()


MASKED = [
    *(losses.assume_negative, losses.smoothed_assume_negative, losses.weak_assume_negative),
    *(losses.gdf, losses.mae, losses.luw, losses.comrank, losses.consistency),
    *(losses.positives_only, losses.entropy),
    lambda logits, mask: losses.ccmn(logits, mask, 1 - 1 / 1197),
    lambda logits, mask: losses.noticed_labels(logits, mask, 0.9999),
    lambda logits, mask: losses.chosen_labels(logits, mask, 0 * mask),
]


@pytest.mark.parametrize("loss", MASKED)
def test_a_mask_may_be_soft_but_not_above_one(loss):
    logits = torch.tensor([[2.0, -1.0, 3.0]])
    assert loss(logits, torch.tensor([[1, 0.5, 0]])).isfinite()
    for mask in (torch.tensor([[1, 2, 2]]), torch.tensor([[0, 255, 0]], dtype=torch.uint8)):
        with pytest.raises(ValueError, match="mask of 0 and 1"):
            loss(logits, mask)


@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("loss", MASKED)
def test_a_loss_of_half_precision_logits_is_that_of_their_values(loss, half):
    logits = (3 * torch.randn(4, 1200, generator=torch.Generator().manual_seed(0)) - 6).to(half)
    mask = torch.eye(4, 1200)
    with torch.autocast("cpu", half):
        narrow = loss(logits, mask)
    assert float(narrow) == pytest.approx(float(loss(logits.double(), mask)), rel=1e-3)


@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])
@torch.no_grad()
def test_the_bottlenecks_kl_is_finite_under_autocast(half):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        bottleneck, features = InformationBottleneck(32, 5), 10 * torch.randn(8, 32)
    with torch.autocast("cpu", half):
        narrow = bottleneck(features).kl
    assert float(narrow) == pytest.approx(float(bottleneck(features).kl), rel=0.05)


@pytest.mark.parametrize(("rows", "batch_size"), [(35, 16), (30, 5)])
def test_no_micro_batch_has_one_row(rows, batch_size, easy):
    network = nn.Sequential(nn.BatchNorm1d(8), nn.Linear(8, 5))
    model = small(
        "an", network=network, batch_size=batch_size, micro_batch=2, validation_fraction=0
    )
    assert len(model.fit(easy.X[:rows], weak_for("an", easy.Y[:rows])).history_) == 4


def test_a_masked_array_is_refused_by_name():
    Y, scores = np.array([[1, 0], [0, 1], [0, 0]]), np.array([[2, 0], [3, 2], [1, 1]])
    mask = np.array([[0, 0], [1, 0], [0, 0]])
    for pair in ((np.ma.array(Y, mask=mask), scores), (Y, np.ma.array(scores, mask=mask))):
        with pytest.raises(ValueError, match="masked array"):
            metrics.mean_average_precision(*pair)
    assert metrics.mean_average_precision(np.ma.array(Y), scores) == 0.75


def test_nmcb_mixes_the_inputs_of_a_network_that_a_subclass_makes(easy):
    class Deeper(wlkit.NMCB):
        def make_network(self, n_features, n_labels):
            return wlkit.networks.mlp(n_features, [7], n_labels)

    weak, shared = weak_for("nmcb", easy.Y), {"epochs": 3, "random_state": 0}
    models = Deeper(**shared), wlkit.NMCB(network="mlp", hidden=(7,), **shared)
    assert np.array_equal(*(model.fit(easy.X, weak).decision_function(easy.X) for model in models))


@pytest.mark.slow
def test_python_exits_quietly_with_a_fit_unfinished():
    code = """
import numpy, wlkit
epochs = wlkit.AN().fit_epochs(numpy.eye(30, 3), numpy.eye(3)[numpy.arange(30) % 3])
next(epochs)
wlkit.training.loop.kept_until_the_end = epochs
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
