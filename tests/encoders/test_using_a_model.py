"""A fitted model of images: one picture, its probabilities, its maps, and its export."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import EVERY, GRADIENT, small, weak_for
from hypothesis import given
from hypothesis import strategies as st
from photos import body, coloured, tiny
from PIL import Image
from sklearn.metrics import average_precision_score
from torch import nn

import wlkit
from wlkit import plots
from wlkit.datasets import ImageSet
from wlkit.encoders.pixels import Resize

DATA = coloured()
WEAK = weak_for("an", DATA.Y)
FROZEN = {"image_size": 32, "pretrained": False}


def as_pixels(images):
    return torch.tensor(np.stack(list(images))).permute(0, 3, 1, 2) / 255


@pytest.fixture(scope="module")
def fitted():
    data = coloured(160)
    model = tiny("an", epochs=12, lr=0.03, validation_fraction=0)
    return model.fit(data.X, weak_for("an", data.Y))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pixels", "frozen", "auto", "calibrated"])
def test_a_path_a_pil_image_and_a_list_of_either_are_images(kind, fitted, tmp_path):
    model = {
        "pixels": lambda: fitted,
        "frozen": lambda: small("an", **FROZEN).fit(DATA.X, WEAK),
        "auto": lambda: small("auto", backbone="tiny-cnn").fit(DATA.X, WEAK),
        "calibrated": lambda: wlkit.calibrate(fitted, DATA.X, DATA.Y),
    }[kind]()
    first, second, path = DATA.X[0], DATA.X[1], tmp_path / "first.png"
    first.save(path)
    wanted = model.decision_function(DATA.X[:2])
    for one in (path, str(path), first, [path]):
        assert model.decision_function(one) == pytest.approx(wanted[:1], abs=1e-4)
    assert model.predict([str(path), second]).tolist() == model.predict(DATA.X[:2]).tolist()
    with pytest.raises(ValueError, match=r"missing\.png, cannot be read"):
        model.predict(tmp_path / "missing.png")


def test_other_input_is_told_what_a_model_of_images_takes(fitted, easy):
    with pytest.raises(ValueError, match=r"a path, a PIL image.*ImageSet"):
        fitted.predict(np.zeros((16, 16, 3), np.uint8))
    with pytest.raises(ValueError, match="Only a model of images"):
        small("an").fit(easy.X, weak_for("an", easy.Y)).attention_maps(easy.X)


@pytest.mark.parametrize("key", EVERY)
def test_predict_proba_is_what_the_threshold_cuts(key, easy):
    model = small(key)
    if key in ("ccmn", "comrank", "fpml"):
        assert not hasattr(model, "predict_proba")
        return
    X = easy.X[:80]
    probabilities = model.fit(X, weak_for(key, easy.Y[:80])).predict_proba(X)
    logits = torch.tensor(model.decision_function(X))
    assert probabilities == pytest.approx(logits.sigmoid().numpy(), abs=1e-6)
    model.set_params(decision_threshold=0.3)
    assert np.array_equal(model.predict(X), probabilities > 0.3)


def test_without_attention_a_map_is_the_class_activation_map(fitted):
    maps = fitted.attention_maps(DATA.X)
    with torch.no_grad():
        features = fitted.network_.body(as_pixels(DATA.X))
        evidence = torch.einsum("kc,nchw->nkhw", fitted.network_.head.weight, features).relu()
    true = DATA.Y.to_numpy() == 1
    assert maps[true] == pytest.approx((evidence / evidence.sum((2, 3), True))[true], abs=1e-5)
    assert maps.sum((2, 3)) == pytest.approx(1, abs=1e-5)
    colours = np.stack([np.asarray(image.resize((4, 4))) for image in DATA.X]) > 150
    assert np.einsum("nkhw,nhwk->nk", maps, colours)[true].mean() > 0.7


def test_mime_and_a_model_of_frozen_features_have_maps_too():
    mime = tiny("mime", epochs=2).fit(DATA.X, WEAK)
    frozen = small("mime", **FROZEN | {"image_size": 64}).fit(DATA.X[:8], WEAK[:8])
    for model, side in ((mime, 4), (frozen, 2)):
        maps = model.attention_maps(DATA.X[0])
        assert maps.shape == (1, 3, side, side) and maps.sum((2, 3)) == pytest.approx(1, abs=1e-5)
    pooled = nn.Sequential(body(), nn.Flatten(), nn.Linear(128, 3))
    with pytest.raises(ValueError, match="Remove its pooling"):
        tiny("an", network=pooled, epochs=1).fit(DATA.X, WEAK).attention_maps(DATA.X)


def test_the_figure_of_predictions_names_labels_with_their_probabilities(fitted):
    figure = plots.predictions(fitted, DATA.X[:5])
    probabilities, predicted = fitted.predict_proba(DATA.X[:5]), fitted.predict(DATA.X[:5])
    for ax, row, chosen in zip(figure.axes, probabilities, predicted, strict=False):
        wanted = {f"{name} {p:.2f}" for name, p, c in zip(DATA.Y, row, chosen, strict=True) if c}
        assert {line for line in ax.get_xlabel().split("\n") if line[0] != "("} == wanted
    assert len(plots.predictions(fitted, DATA.X[0]).axes) == 1
    with pytest.raises(ValueError, match="1 to 64 images"):
        plots.predictions(fitted, coloured(65).X)


def test_the_figure_of_maps_takes_predictions_and_several_models(fitted):
    maps, predicted = fitted.attention_maps(DATA.X[:2]), fitted.predict(DATA.X[:2])
    figure = plots.attention(DATA.X[:2], maps, predicted, fitted.label_names_)
    titles = [ax.get_title() for ax in figure.axes if ax.get_title()]
    assert titles == [f"label {DATA.Y.columns[j]}" for j in predicted.nonzero()[1]]
    both = plots.attention(DATA.X[:2], {"an": maps, "$mine": maps}, DATA.Y[:2])
    assert len(both.axes) == 3 * DATA.Y[:2].to_numpy().sum() + 1 and both._repr_png_()


@given(st.tuples(*[st.integers(1, 70)] * 4), st.integers(0, 99))
def test_the_exported_resizing_is_pillows(sizes, seed):
    image = np.random.default_rng(seed).integers(256, size=(*sizes[:2], 3), dtype=np.uint8)
    wanted = Image.fromarray(image).resize(sizes[:1:-1], Image.Resampling.BILINEAR)
    levels = 255 * (Resize(sizes[2:])(as_pixels([image])) - as_pixels([wanted])).abs()
    assert levels.max() < 1e-3


@pytest.mark.parametrize("key", GRADIENT)
def test_to_torch_gives_every_methods_scores(key, easy):
    X = np.c_[easy.X * [1, 10, 1e3, 1e-3, 1, 1, 1, 1] + 1e9, np.ones(600)][:90]
    model = small(key, epochs=2).fit(X, weak_for(key, easy.Y[:90]))
    module, X = model.to_torch(), X + np.eye(90, 9) * 50
    assert not any(part.training for part in module.modules())
    assert module(torch.tensor(X)).detach() == pytest.approx(model.decision_function(X), abs=1e-4)
    assert all(90 not in tensor.shape for tensor in module.state_dict().values())  # no row's labels
    assert set(module.parameters()).isdisjoint(model.parameters())


WITHOUT_WLKIT = """
import sys
from pathlib import Path
import torch
sys.modules["wlkit"] = sys.modules["timm"] = None
for path in Path(sys.argv[1]).glob("*.pt2"):
    x, wanted = torch.load(path.with_suffix(".pt"))
    gap = (torch.export.load(path).module()(x) - wanted).abs().max()
    print(path.stem, float(gap.detach()))
"""


@pytest.mark.slow
def test_an_exported_model_gives_the_scores_where_wlkit_cannot_be_imported(easy, tmp_path):
    odd = ImageSet([image.resize((37, 23)) for image in DATA.X[:5]])
    table = easy.X, torch.tensor(easy.X[:5]), easy.X[:5]
    images = DATA.X, as_pixels(odd), odd
    cases = {
        "nmcb-table": (small("nmcb"), *table),
        "mime-table": (small("mime"), *table),
        "an-images": (tiny("an", network="tiny-cnn"), *images),
        "mime-images": (tiny("mime", attention=True), *images),
        "mime-frozen": (small("mime", **FROZEN), *images),
    }
    for name, (model, X, raw, same) in cases.items():
        model.fit(X, weak_for(name.split("-")[0], (DATA if X is DATA.X else easy).Y))
        free = dict.fromkeys((0, 2, 3) if raw.ndim == 4 else (0,), torch.export.Dim.AUTO)
        example = torch.rand(2, 3, 20, 50) if raw.ndim == 4 else raw[:2]
        program = torch.export.export(model.to_torch(), (example,), dynamic_shapes=[free])
        torch.export.save(program, tmp_path / f"{name}.pt2")
        torch.save((raw, torch.tensor(model.decision_function(same))), tmp_path / f"{name}.pt")
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_WLKIT, tmp_path], text=True)
    gaps = {name: float(gap) for name, gap in map(str.split, said.splitlines())}
    assert gaps == pytest.approx(dict.fromkeys(cases, 0), abs=1e-4)


def test_to_torch_takes_token_ids_and_a_model_in_half_precision():
    ids = np.random.default_rng(0).integers(9, size=(48, 4))
    network = nn.Sequential(nn.Embedding(9, 2), nn.Flatten(), nn.Linear(8, 3))
    model = small("an", network=network).fit(ids, WEAK)
    logits = model.to_torch()(torch.tensor(ids)).detach()
    assert logits == pytest.approx(model.decision_function(ids), abs=1e-5)
    model = tiny("an", precision="bfloat16").fit(DATA.X, WEAK)
    logits = model.to_torch()(as_pixels(DATA.X)).detach()
    exact = model.set_params(precision="float32").to("cpu").decision_function(DATA.X)
    assert logits == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "size", "grid"),
    [
        ("vit_tiny_patch16_224", 64, (4, 4)),
        ("deit_tiny_patch16_224", 96, (6, 6)),
        ("test_vit", (32, 80), (2, 5)),
    ],
)
def test_a_transformer_trains_and_loads_at_any_size(name, size, grid, tmp_path):
    settings = {"pretrained": False, "image_size": size}
    model = tiny("an", network=name, epochs=1, **settings).fit(DATA.X[:6], WEAK[:6])
    model.save(tmp_path / "model")
    scores = wlkit.load(tmp_path / "model").decision_function(DATA.X[:2])
    assert np.array_equal(scores, model.decision_function(DATA.X[:2]))
    assert model.attention_maps(DATA.X[0]).shape[2:] == grid
    assert len(wlkit.extract_features(DATA.X[:2], name, cache=False, **settings)) == 2


def test_a_transformers_weights_are_resampled_to_its_size(tmp_path):
    import safetensors.torch
    import timm

    own = timm.create_model("test_vit3").state_dict()
    safetensors.torch.save_file(own, weights := tmp_path / "weights.safetensors")
    model = wlkit.networks.Backbone("test_vit3", weights, image_size=(32, 32)).model
    assert model.pos_embed.shape[1] == 2 * 2 + 1  # the patches, and a register token
    assert torch.equal(model.reg_token, own["reg_token"])


def test_the_figure_of_each_label_has_its_average_precision_and_its_floor():
    rng = np.random.default_rng(0)
    Y, scores = rng.random((60, 41)) < 0.3, rng.random((60, 41))
    Y[:, 7] = False
    figure = plots.per_label(Y.astype(int), {"mine": scores})
    drawn = {
        int(name.get_text()): (precision, floor)
        for ax in figure.axes
        for name, precision, floor in zip(
            ax.get_yticklabels(), *(line.get_xdata() for line in ax.lines), strict=True
        )
    }
    assert sorted(drawn) == [j for j in range(41) if j != 7]
    for j, pair in drawn.items():
        assert pair == pytest.approx(
            (average_precision_score(Y[:, j], scores[:, j]), Y[:, j].mean())
        )


def test_the_figure_of_added_labels_shows_the_first_of_each_kind_or_says_none():
    hidden = (DATA.Y == 1) & (WEAK == 0)
    axes = plots.added_labels(DATA.X, WEAK, {"recovered": hidden, "invented": hidden & False}).axes
    row = hidden.any(axis=1).idxmax()
    wanted = f"tagged: {WEAK.loc[row].idxmax()}\nrecovered: {hidden.loc[row].idxmax()}"
    assert (axes[0].get_xlabel(), axes[4].texts[0].get_text()) == (wanted, "invented: none")
