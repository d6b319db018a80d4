"""The labels' names as a prior, and the dual encoders that read them beside photos."""

import json
import shutil
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import torch
from photos import coloured
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.preprocessing import scale
from texts import SIGLIP, tiny_dual_encoder, tiny_encoder
from transformers import AutoModel, AutoProcessor

import wlkit
from wlkit import datasets, labels, metrics, review
from wlkit.auto import embeddings, name_prior
from wlkit.auto.linear import AnnotatorLikelihood
from wlkit.cli import main
from wlkit.datasets.tables.descriptions import read_descriptions
from wlkit.encoders import dual, feature_cache, label_names

WORDS = ["cat", "dog", "fox", "owl", "elk", "bee", "ant", "yak"]


@pytest.fixture(scope="module")
def towers(tmp_path_factory):
    return tiny_dual_encoder(tmp_path_factory.mktemp("dual") / "model")


@pytest.fixture(scope="module")
def any_encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def zoo(monkeypatch, any_encoder):
    """Texts that list their true labels, and an encoder that adds up word vectors with noise."""
    rng = np.random.default_rng(0)
    vectors = dict(zip(WORDS, rng.normal(size=(8, 24)), strict=True))

    def embed(texts, *_, **__):
        rows = []
        for text in texts:
            noise = np.random.default_rng(list(text.encode())).normal(size=24)
            known = [vectors[word] for word in text.split() if word in vectors]
            rows.append(sum(known) + noise * (0.3 if text in vectors else 1.3))
        return np.array(rows, np.float32)

    for module in (embeddings, label_names):
        monkeypatch.setattr(module, "embed_texts", embed)
    Y = np.zeros((1000, 8), np.int8)
    for _ in range(2):
        Y[np.arange(1000), rng.choice(8, 1000, p=np.arange(1, 9) / 36)] = 1
    texts = [f"{i} {' '.join(np.array(WORDS)[row == 1])}" for i, row in enumerate(Y)]
    data = datasets.Dataset(pd.DataFrame({"text": texts}), pd.DataFrame(Y, columns=WORDS))
    return *data.split(400, random_state=0), wlkit.AutoLearner(
        backbone=any_encoder, cardinality=data.cardinality, random_state=0
    )


def precision(test, scores):
    return metrics.average_precision(test.Y, scores)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "rows"), [("absent", 300), ("present", 30), ("both", 30)])
def test_names_and_weak_labels_together_beat_each_alone(zoo, kind, rows):
    train, test, model = zoo
    train = train.take(np.arange(rows))
    present = labels.single_positive(train.Y, random_state=0)
    absent = labels.complementary(train.Y, random_state=0)
    weak = {"absent": absent, "present": present, "both": present + absent}[kind]
    both = precision(test, model.fit(train.X, weak).decision_function(test.X))
    assert both > precision(test, model.names_alone(test.X)) > 0.7
    assert model.floors_["names alone"] > model.floors_["label frequency"]
    assert "names alone" in model.explain()
    assert "names alone" in str(review.report(train.X, weak, model=model))
    model.set_params(descriptions=False).fit(train.X, weak)
    assert both > precision(test, model.decision_function(test.X)) + 0.03
    with pytest.raises(ValueError, match="read no names"):
        model.names_alone(test.X)


def test_names_are_kept_when_the_weak_labels_are_too_few_to_judge_them(zoo):
    train, test, model = zoo
    for seed in range(3):
        model.fit(train.X[:20], labels.complementary(train.Y[:20], random_state=seed))
        assert precision(test, model.decision_function(test.X)) > 0.65


@pytest.mark.slow
@pytest.mark.parametrize("simulate", [labels.single_positive, labels.complementary])
def test_names_that_mislead_or_mean_nothing_change_nothing(zoo, simulate):
    train, test, model = zoo
    weak = simulate(train.Y, random_state=0)
    expected = model.set_params(descriptions=False).fit(train.X, weak).decision_function(test.X)
    model.set_params(descriptions=None)
    for names in ([f"Class{j}" for j in range(8)], np.roll(WORDS, 3)):
        model.fit(train.X, weak.set_axis(names, axis=1))
        assert np.array_equal(model.decision_function(test.X), expected)
    assert "none is used" in model.explain()


@pytest.mark.slow
def test_descriptions_stand_in_for_codes_and_are_saved(zoo, tmp_path):
    train, test, model = zoo
    weak = labels.single_positive(train.Y, random_state=0)[:40]
    expected = model.fit(train.X[:40], weak).decision_function(test.X)
    for given in (dict(enumerate(WORDS)), WORDS, pd.Series(WORDS)):
        model.set_params(descriptions=given).fit(train.X[:40], weak.to_numpy()).save(tmp_path / "m")
        assert model.descriptions is given
        assert np.array_equal(wlkit.load(tmp_path / "m").decision_function(test.X), expected)
    model.set_params(descriptions={j: WORDS[j] for j in range(6)})
    assert (model.fit(train.X[:40], weak.to_numpy()).trust_ > 0).tolist() == [True] * 6 + [
        False
    ] * 2


def test_wrong_descriptions_are_named(zoo):
    train, _, model = zoo
    weak = labels.single_positive(train.Y, random_state=0)
    for given, message in [({"x": "y"}, "spelling"), (["a"], "8 labels"), ("cat", "dict of texts")]:
        with pytest.raises(ValueError, match=message):
            model.set_params(descriptions=given).fit(train.X, weak)
    with pytest.raises(ValueError, match="need a backbone"):
        wlkit.AutoLearner(descriptions=WORDS).fit(train.X, weak)
    with pytest.warns(UserWarning, match="'dgo'"):
        assert label_names.by_label({" Cat": "a", "dgo": "b"}, ["cat", "dog"]) == {"cat": "a"}


def test_the_share_of_better_shuffles_is_that_among_all_orders():
    rng = np.random.default_rng(0)
    weak = -np.eye(5, dtype=np.int8)[rng.choice(5, 90, p=[0.05, 0.1, 0.2, 0.3, 0.35])]
    z = scale(rng.normal(size=(90, 5)) + 0.15 * weak)
    suits = np.corrcoef(weak.T, z.T)[:5, 5:]
    better = [suits[:, order].trace() > suits.trace() for order in permutations(range(5))]
    assert 0 < name_prior.better_shuffles(z, weak) == pytest.approx(np.mean(better), abs=0.03)


def test_which_names_are_codes():
    names = ["Class7", "class 12", 3, "--", "mp3", "cs.CV", "class", "猫"]
    assert label_names.are_codes(names) == [True] * 4 + [False] * 4


def test_the_trust_is_the_optimum_that_scipy_finds():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(60, 3)).astype(np.float32)
    tag = (2 * z + rng.gumbel(size=z.shape) + [1, 0, -1]).argmax(axis=1)

    def cost(v):
        p = expit((1 + v[0] + v[2:5]) * z + v[1] + v[5:] + np.log(1.2 / 1.8))
        spreads = [1, 3, *[name_prior.OWN_STD] * 3, *[name_prior.BIAS_STD] * 3]
        surprise = -np.log(p[np.arange(60), tag] / p.sum(axis=1)).sum()
        return surprise + 6 * (p.sum(axis=1).mean() - 1.2) ** 2 + ((v / spreads) ** 2).sum() / 2

    best = minimize(cost, np.zeros(8)).x
    found = name_prior.fit_name_prior(z, np.eye(3, dtype=np.int8)[tag], [AnnotatorLikelihood(1.2)])
    assert found.slopes == pytest.approx(1 + best[0] + best[2:5], abs=0.06)
    assert found.biases == pytest.approx(best[1] + best[5:], abs=0.1)


def test_the_command_reads_descriptions_as_people_save_them(zoo, tmp_path, capsys):
    train, _, model = zoo
    tags = labels.single_positive(train.Y, random_state=0).to_numpy().argmax(axis=1)
    train.X.assign(tag=[f"T{j}" for j in tags])[:60].to_csv(tmp_path / "t.csv", index=False)
    words = {f"T{j}": word for j, word in enumerate(WORDS)}
    pd.Series(words).to_csv(tmp_path / "bare.csv", header=False, sep=";")
    pd.Series(words, name="meaning").rename_axis("label").to_excel(tmp_path / "book.xlsx")
    (tmp_path / "words.json").write_text(json.dumps(words), encoding="utf-16")
    pd.DataFrame({"n": 1, "Description": WORDS, "code": [*words]}).to_csv(
        tmp_path / "more.csv", index=False
    )
    for name in ("more.csv", "bare.csv", "book.xlsx", "words.json"):
        assert read_descriptions(tmp_path / name, list(words)) == words

    fit = ["fit", tmp_path / "t.csv", "--present", "tag", "--out", tmp_path / "m"]
    fit += ["--descriptions", tmp_path / "bare.csv"]
    assert main([*map(str, fit)]) == 2 and "needs a --backbone" in capsys.readouterr().err
    assert main([*map(str, fit), "--backbone", str(model.backbone)]) == 0
    assert "starts from the labels' names" in capsys.readouterr().out


def test_a_dual_encoders_features_are_its_own(towers):
    photos, texts = coloured(5).X, ["my parcel", "refund"]
    model, processor = AutoModel.from_pretrained(towers), AutoProcessor.from_pretrained(towers)
    pixels = processor.image_processor([photos[i] for i in range(5)], return_tensors="pt")
    tokens = processor.tokenizer(texts, padding="max_length", max_length=16, return_tensors="pt")
    with torch.no_grad():
        expected = model(**pixels, **tokens)
    for items, theirs in ((photos, expected.image_embeds), (texts, expected.text_embeds)):
        ours = wlkit.extract_features(items, towers, batch_size=2, cache=False)
        assert ours == pytest.approx(theirs.numpy(), abs=0.02)


def test_an_extraction_that_is_cut_short_goes_on_where_it_was(towers, tmp_path, monkeypatch):
    photos, done, embed = coloured(10).X, [], dual.DualEncoder.embed_pixels
    whole = wlkit.extract_features(photos, towers, batch_size=2, cache=False)

    def counted(encoder, model, pixels):
        done.append(len(pixels))
        if len(done) == 4:
            raise KeyboardInterrupt
        return embed(encoder, model, pixels)

    monkeypatch.setattr(feature_cache, "SHARD", 4)
    monkeypatch.setattr(dual.DualEncoder, "embed_pixels", counted)
    with pytest.raises(KeyboardInterrupt):
        wlkit.extract_features(photos, towers, batch_size=2, cache=tmp_path)
    again = wlkit.extract_features(photos, towers, batch_size=2, cache=tmp_path)
    assert np.array_equal(again, whole) and sum(done[4:]) == 6


def test_a_model_knows_its_dual_encoder_again(towers, any_encoder, tmp_path):
    data, here = coloured(40), shutil.copytree(towers, tmp_path / "here")
    weak = labels.single_positive(data.Y, random_state=0)
    model = wlkit.AutoLearner(backbone=here, random_state=0).fit(data.X, weak)
    scores = model.decision_function(data.X)
    model.save(tmp_path / "model")
    there, loaded = here.rename(tmp_path / "there"), wlkit.load(tmp_path / "model")
    assert np.array_equal(loaded.set_params(backbone=there).decision_function(data.X), scores)
    with pytest.raises(ValueError, match="not the one that was fitted with"):
        loaded.set_params(backbone=tiny_dual_encoder(tmp_path / "other", 1)).predict(data.X)
    with pytest.raises(ValueError, match="does not read images"):
        wlkit.AutoLearner(backbone=any_encoder).fit(data.X, weak)


@pytest.mark.filterwarnings("ignore:This copy of")
def test_siglip_finds_real_objects_from_absent_labels_alone(real_data):
    data = datasets.load("voc2007")
    data = datasets.Dataset(data.X, data.Y[["aeroplane", "bicycle", "cat", "cow", "train"]])
    data = data.take(data.Y.sum(axis=1).to_numpy() == 1).take(np.arange(48))
    X = pd.DataFrame({"size": np.arange(48) % 7, "photo": [*data.X.sources[:47], None]})
    weak = labels.complementary(data.Y, random_state=0)
    model = wlkit.AutoLearner(backbone=SIGLIP, cardinality=1, random_state=0).fit(X, weak)
    assert metrics.average_precision(data.Y[:47], model.decision_function(X)[:47]) > 0.93
    assert model.names_alone(X)[47] == pytest.approx(0, abs=0.2)  # it has no photo, so no evidence


@pytest.mark.slow
def test_an_encoder_of_images_alone_is_a_backbone(tmp_path):
    from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessor

    sizes = {"hidden_size": 24, "intermediate_size": 8, "num_hidden_layers": 1}
    torch.manual_seed(0)
    classifier = ViTForImageClassification(ViTConfig(image_size=16, patch_size=8, **sizes)).eval()
    sizing = ViTImageProcessor(size={"height": 16, "width": 16})
    for part in (classifier, sizing):
        part.save_pretrained(folder := tmp_path / "encoder")
    data = coloured(120)
    with torch.no_grad():
        theirs = classifier.vit(**sizing(list(data.X), return_tensors="pt")).last_hidden_state
    ours = wlkit.extract_features(data.X, folder)
    assert ours == pytest.approx(torch.nn.functional.normalize(theirs.mean(1)).numpy(), abs=0.02)

    weak = wlkit.labels.single_positive(data.Y, random_state=0)
    wlkit.AutoLearner(backbone=folder, random_state=0).fit(data.X, weak).save(tmp_path / "model")
    fingerprint = dual.open_encoder(folder).fingerprint
    dual._open.cache_clear()  # its unused pooler is now drawn afresh
    scores = wlkit.load(tmp_path / "model").decision_function(list(data.X))
    assert wlkit.metrics.mean_average_precision(data.Y, scores) > 0.9
    assert dual.open_encoder(folder).fingerprint == fingerprint
    with pytest.raises(ValueError, match="reads only images"):
        wlkit.extract_features(["a cat"], folder)
    with pytest.raises(ValueError, match="descriptions need a backbone that reads text"):
        wlkit.AutoLearner(backbone=folder, descriptions=["a", "b", "c"]).fit(data.X, weak)
