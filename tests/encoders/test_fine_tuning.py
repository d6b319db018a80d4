"""Training on photos: every method, the networks, devices and precision."""

import math

import numpy as np
import pytest
import torch
from helpers import EVERY, GRADIENT, small, weak_for
from photos import body, coloured, tiny
from torch import nn

import wlkit
from wlkit._util import devices
from wlkit.encoders import frozen, pixels
from wlkit.encoders.images import ImageSet
from wlkit.experiments.papers import tiers
from wlkit.methods.lagc import one_cycle
from wlkit.networks import Backbone, LabelAttention, attention
from wlkit.training import Batch, loop
from wlkit.training.inputs import TableInput, batches

DATA = coloured()


@pytest.mark.slow
@pytest.mark.parametrize("attend", [False, True])
@pytest.mark.parametrize("key", GRADIENT)
def test_every_gradient_method_trains_on_pixels_and_is_saved(key, attend, tmp_path):
    model = tiny(key, attention=attend, epochs=2).fit(DATA.X, weak_for(key, DATA.Y))
    assert not torch.equal(model.network_.body[0].weight, body()[0].weight)
    model.save(tmp_path / "model")
    loaded = wlkit.load(tmp_path / "model", network=body())
    assert np.array_equal(loaded.decision_function(DATA.X), model.decision_function(DATA.X))
    with pytest.raises(ValueError, match="fitted on images"):
        model.predict(np.zeros((2, 768)))


@pytest.mark.slow
@pytest.mark.parametrize("key", EVERY)
def test_without_a_backbone_every_method_takes_frozen_features(key, monkeypatch):
    table = np.stack(list(DATA.X)).mean((1, 2)) / 255
    monkeypatch.setattr(frozen, "extract_features", lambda *_, **__: table)
    weak = weak_for(key, DATA.Y)
    ours = small(key).fit(DATA.X, weak).decision_function(DATA.X)
    assert np.array_equal(ours, small(key).fit(table, weak).decision_function(table))


@pytest.mark.slow
@pytest.mark.parametrize("key", ["mime", "lagc"])
def test_attention_learns_and_looks_at_the_square(key):
    data = coloured(160)
    model = tiny(key, attention=True, epochs=10, lr=0.01, batch_size=16, validation_fraction=0)
    model.fit(data.X, weak_for(key, data.Y))
    assert wlkit.metrics.mean_average_precision(DATA.Y, model.decision_function(DATA.X)) > 0.9
    maps = model.attention_maps(DATA.X)
    assert maps.shape == (48, 3, 4, 4) and np.allclose(maps.sum((2, 3)), 1, atol=1e-5)
    on_squares = np.stack([np.asarray(image.resize((4, 4))) for image in DATA.X]) > 150
    share = np.einsum("nkhw,nhw->nk", maps, on_squares.any(3)).mean()
    assert share > on_squares.any(3).mean()


def test_the_attention_encoder_is_the_papers():
    with torch.device("meta"):
        size = sum(weight.numel() for weight in LabelAttention(2048, 20).parameters())
    assert size == pytest.approx(3 * 12 * 2048**2, rel=0.001)
    codes = attention.position_codes(8, 2, 4)  # the second place is in row 1 of 2, column 2 of 4
    angles = [math.pi, math.pi / 100] * 2
    assert codes[1].tolist() == pytest.approx(
        [f(angle) for angle in angles for f in (math.sin, math.cos)], abs=1e-6
    )
    one_place = LabelAttention(8, 3).eval()(torch.randn(2, 8, 1, 1))
    assert torch.allclose(one_place[:, 0], one_place[:, 2], atol=1e-6)


def test_at_first_the_attention_gives_each_label_an_average_of_the_places():
    encoder, place = LabelAttention(8, 3).eval(), torch.randn(2, 8, 1, 1)
    encoder.start_as_pooling()
    wanted = nn.functional.layer_norm(place.flatten(1), [8])[:, None]
    assert torch.allclose(encoder(place.expand(-1, -1, 2, 3)), wanted, atol=1e-3)


def test_the_contrastive_loss_is_its_equation():
    v = nn.functional.normalize(torch.randn(7, 4, generator=torch.Generator().manual_seed(0)))
    tags, real = [0, 0, 2, -1, 2, 2, -1], [0, 1, 2, 4, 5]

    def cost(a):
        total = sum(math.exp(v[a] @ v[k] / 0.5) for k in real if k != a)
        same = [b for b in real if b != a and tags[b] == tags[a]]
        return np.mean([-math.log(math.exp(v[a] @ v[b] / 0.5) / total) for b in same])

    ours = wlkit.losses.contrastive(v, torch.tensor(tags))
    assert float(ours) == pytest.approx(np.mean([cost(a) for a in real]), rel=1e-5)


def test_lagcs_first_stage_by_hand_and_its_queue():
    model = tiny("lagc", queue_size=3)
    model.fit_epochs(DATA.X, weak_for("lagc", DATA.Y))
    model.network_ = model.spread_ = nn.Identity()
    model.classifier_, model.embedder_ = nn.Flatten(), nn.Linear(1, 128)
    weak, strong = torch.tensor([[[[0.2], [0.7], [0.5]]], [[[0.9], [0.8], [0.1]]]]).logit()
    present = torch.tensor([[1.0, 0, 0]])
    terms = model.loss(Batch(weak, (weak, strong), present, 0 * present, torch.arange(1), 1))
    assert float(terms["prediction"]) == pytest.approx(-np.log([0.2, 0.3, 0.5]).mean())
    assert float(terms["consistency"]) == pytest.approx(-np.log([0.9, 0.8]).mean())
    for tags in ([0, -1, -1], [0, 0, -1]):  # in the second stage 0.7 is not sure enough
        model.loss(Batch(weak, (weak, strong), present, 0 * present, torch.arange(1), 3))
        assert model.tags_.tolist() == tags


def test_lagcs_second_stage_starts_afresh_from_the_best_weights(monkeypatch):
    model, starts = tiny("lagc", epochs=4), {}
    begin = model.begin_step

    def spy(optimizer, done):
        begin(optimizer, done)
        lr = optimizer.param_groups[0]["lr"]
        starts[done] = (len(optimizer.state), lr, model.classifier_.weight.detach().clone())

    epochs = model.fit_epochs(DATA.X, weak_for("lagc", DATA.Y))
    monkeypatch.setattr(model, "begin_step", spy)
    monkeypatch.setattr(loop, "validate", lambda model: ({}, model.epoch_ == 1))
    list(epochs)
    assert starts[2][:2] == starts[0][:2] == (0, pytest.approx(model.lr / 25))
    assert torch.equal(starts[2][2], starts[1][2])
    assert model.history_["contrastive"].notna().tolist() == [False, False, True, True]
    assert [one_cycle(x) for x in (0.2, 0.6, 1)] == pytest.approx([1, 0.5, 0])


@pytest.mark.parametrize("key", ["an", "gdf"])
def test_accumulating_gradients_changes_nothing(key, easy):
    whole, pieces = (
        small(key, micro_batch=size, epochs=2).fit(easy.X, weak_for(key, easy.Y))
        for size in (None, 10)
    )
    assert np.allclose(whole.decision_function(easy.X), pieces.decision_function(easy.X), atol=1e-4)
    assert np.allclose(whole.history_["loss"], pieces.history_["loss"], atol=1e-4)


@pytest.mark.parametrize("freeze", ["nothing", "early", "all"])
def test_what_is_frozen_stays_and_the_backbone_learns_slowly(freeze):
    model = tiny("an", network="resnet18", freeze=freeze, epochs=1, image_size=32)
    epochs = model.fit_epochs(DATA.X[:8], weak_for("an", DATA.Y[:8]))
    before = {k: v.clone() for k, v in model.network_.body.model.state_dict().items()}
    rates = [group["lr"] for group in model._state.optimizer.param_groups]
    assert rates == pytest.approx([0.001] if freeze == "all" else [0.001, 0.0001])
    list(epochs)
    after = model.network_.body.model.state_dict()
    moved = {name for name in before if not torch.equal(before[name], after[name])}
    stages = {"nothing": 5, "early": 3, "all": 0}[freeze]
    assert len({name.split(".")[0] for name in moved}) == stages
    assert not any("bn" in name or "running" in name for name in moved)


def test_loading_a_backbone_downloads_nothing_and_weights_can_come_from_a_file(
    tmp_path, monkeypatch
):
    import safetensors.torch
    import timm

    own = timm.create_model("resnet10t").state_dict()
    safetensors.torch.save_file(own, weights := tmp_path / "weights.safetensors")
    assert torch.equal(Backbone("resnet10t", str(weights)).model.bn1.bias, own["bn1.bias"])
    model = tiny("mime", network="resnet10t", pretrained=str(weights), epochs=2)
    model.fit(DATA.X[:8], weak_for("mime", DATA.Y[:8])).save(tmp_path / "model")
    weights.unlink()
    assert np.array_equal(
        wlkit.load(tmp_path / "model").decision_function(DATA.X), model.decision_function(DATA.X)
    )


@pytest.mark.parametrize(("network", "rates"), [("tiny-cnn", [1, 0.1, 0.5]), (body(), [1, 0.1])])
def test_the_attention_learns_at_a_rate_of_its_own(network, rates):
    model = tiny("mime", network=network, attention=True, lr=1, backbone_rate=0.5)
    model.fit_epochs(DATA.X, weak_for("an", DATA.Y))
    groups = model._state.optimizer.param_groups
    assert [group["lr"] for group in groups] == rates
    assert set(groups[1]["params"]) == set(model.network_.gather.parameters())


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
@pytest.mark.parametrize("key", ["mime", "nmcb", "lagc"])
def test_mixed_precision_narrows_the_network_and_nothing_else(key, precision):
    model, kinds = tiny(key, attention=key != "nmcb", precision=precision, epochs=2), set()
    epochs = model.fit_epochs(DATA.X, weak_for(key, DATA.Y))
    model.network_.body[0].register_forward_hook(lambda *given: kinds.add(given[2].dtype))
    assert model._state.grad_scaler.is_enabled() == (precision == "float16")
    list(epochs)
    assert kinds == {getattr(torch, precision)}
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}
    exact = tiny(key, attention=key != "nmcb", epochs=2).fit(DATA.X, weak_for(key, DATA.Y))
    assert np.allclose(model.history_["loss"], exact.history_["loss"], rtol=0.1)


def test_auto_prefers_cuda_then_mps_but_only_for_photos(monkeypatch):
    monkeypatch.setattr(devices.gpu_check, "gpu_problem", lambda _: None)
    monkeypatch.setattr(torch, "empty", lambda _, device: type("Tensor", (), {"device": device}))
    for cuda, mps, expected in ((True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")):
        monkeypatch.setattr(torch.cuda, "is_available", lambda cuda=cuda: cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda mps=mps: mps)
        assert (devices.choose_device("auto"), TableInput().best_device(wlkit.AN())) == (
            expected,
            "cpu",
        )


@pytest.mark.parametrize(
    "words",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 99 bytes.",  # on Windows
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    ],
)
def test_running_out_of_memory_gives_advice(monkeypatch, words):
    def loss(*_):
        raise RuntimeError(words)

    monkeypatch.setattr(wlkit.AN, "loss", loss)
    with pytest.raises(MemoryError, match="micro_batch"):
        tiny("an").fit(DATA.X, weak_for("an", DATA.Y))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("paper", "key"), [("mime", "mime"), ("mime", "lagc"), ("mime", "an"), ("nmcb", "nmcb")]
)
def test_the_full_tier_leaves_room_on_a_15_gb_card(paper, key):
    """Count what a step on COCO keeps for the backward pass, in float32: an upper bound."""
    (settings,) = tiers.settings_to_try(paper, "full", "coco2014", key, False)
    weak = np.eye(2, 80, dtype=np.int8) * (1 if paper == "mime" else -1)
    model = wlkit.METHODS[key](**settings | {"pretrained": False, "image_size": 32})
    model.fit_epochs(DATA.X[:2], weak)
    model.to("meta")._set_training(True)
    rows, kept = settings["micro_batch"], {}
    x, mask = torch.empty(rows, 3, 448, 448, device="meta"), torch.empty(rows, 80, device="meta")
    batch = Batch(x, (x, x), mask, mask, mask[:, 0].long(), 40)

    def keep(tensor):
        kept[tensor.untyped_storage()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        model.loss(batch)
    optimiser = 3 * 4 * sum(weight.numel() for weight in model.parameters())
    assert 1e9 < sum(kept.values()) + optimiser < 13e9


@pytest.mark.parametrize(
    ("settings", "photos", "message"),
    [
        ({"network": "resnet18"}, False, "X is a table"),
        ({"network": "resnet19"}, True, "not a backbone"),
        ({"attention": True}, True, "attention needs images, and a backbone"),
        ({"network": nn.Flatten(), "attention": True}, True, "Remove its pooling"),
        ({"network": nn.Conv2d(1, 3, 3)}, True, "cannot take pixels"),
        ({"network": "resnet18", "image_size": 0}, True, "image_size"),
        ({"network": "resnet18", "pretrained": "a.pth"}, True, "safetensors"),
    ],
)
def test_a_wrong_pairing_is_explained(settings, photos, message):
    with pytest.raises(ValueError, match=message):
        wlkit.AN(**settings).fit(DATA.X if photos else np.zeros((48, 2)), weak_for("an", DATA.Y))


def test_a_backbone_checks_its_settings(tmp_path):
    with pytest.raises(ValueError, match="freeze must be one of"):
        Backbone("resnet18", False, "everything")
    with pytest.raises(ValueError, match=r"or a \.safetensors file"):
        Backbone("resnet18", tmp_path / "missing.safetensors")


def test_a_model_of_frozen_features_predicts_where_its_device_is_missing(tmp_path):
    model = small("an", image_size=32, pretrained=False).fit(DATA.X, weak_for("an", DATA.Y))
    scores = model.decision_function(DATA.X)
    model.set_params(device="cuda:99").save(tmp_path / "model")
    assert np.allclose(wlkit.load(tmp_path / "model").decision_function(DATA.X), scores)
    with pytest.raises(ValueError, match="cannot be used here"):
        model.fit(DATA.X, weak_for("an", DATA.Y))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("freeze", "learns"), [("not-even-norms", True), ("nothing", False), ("early", False)]
)
def test_pretrained_norms_learn_only_when_asked(freeze, learns):
    before = Backbone("resnet18").model.layer3[0].bn1
    model = tiny("an", network="resnet18", freeze=freeze, image_size=32, epochs=1)
    after = model.fit(DATA.X, weak_for("an", DATA.Y)).network_.body.model.layer3[0].bn1
    assert torch.equal(after.running_mean, before.running_mean) != learns
    assert torch.equal(after.weight, before.weight) != learns


def test_sgd_in_float16_keeps_no_momentum_from_a_skipped_first_step():
    model = tiny("nmcb", optimizer="sgd", precision="float16")
    model.fit_epochs(DATA.X, weak_for("nmcb", DATA.Y))
    run, scaler = model._state, torch.amp.GradScaler("cpu", init_scale=2.0**100)
    model.epoch_, run.grad_scaler = 1, scaler
    loop.step(model, next(batches(model, [np.arange(8)])))
    assert scaler.get_scale() == 2.0**99  # it overflowed, and was skipped
    assert not any("momentum_buffer" in state for state in run.optimizer.state.values())


def test_training_decodes_each_photo_once_if_all_fit_and_learns_the_same(monkeypatch):
    opened, really_open = [], ImageSet.open

    def counting(photos, row, at_least=None):
        opened.append(row)
        return really_open(photos, row, at_least)

    DATA.X.check()
    monkeypatch.setattr(ImageSet, "open", counting)
    kept, times = tiny("lagc", epochs=3).fit(DATA.X, weak_for("lagc", DATA.Y)), opened.count(5)
    monkeypatch.setattr(pixels, "MOST_KEPT_BYTES", 100)
    assert (
        tiny("lagc", epochs=3).fit(DATA.X, weak_for("lagc", DATA.Y)).history_.equals(kept.history_)
    )
    assert (times, opened.count(5) - times) == (1, 3)


def test_cached_features_do_not_wake_the_card(tmp_path, monkeypatch):
    settings = {"pretrained": False, "image_size": 32, "cache": tmp_path}
    first = wlkit.extract_features(DATA.X, "resnet18", **settings)
    monkeypatch.setattr(devices, "best_device", lambda: pytest.fail("a device was chosen"))
    assert np.array_equal(wlkit.extract_features(DATA.X, "resnet18", **settings), first)
