"""Pretrained sentence encoders, and the tags that people gave on arXiv."""

import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sentence_transformers import SentenceTransformer
from texts import MINILM, messages, tiny_dual_encoder, tiny_encoder

import wlkit
from wlkit import datasets, experiments, labels, metrics
from wlkit.cli import main
from wlkit.encoders import dual, sentences

TEXTS = ["my parcel is late", "refund", None, "my parcel is late", "the box is torn and cracked"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


def test_embeddings_are_the_encoders_own_and_are_worked_out_once(encoder, tmp_path, monkeypatch):
    expected = SentenceTransformer(str(encoder)).encode([text or "" for text in TEXTS])
    first = wlkit.extract_features(TEXTS[:4], encoder, cache=tmp_path)
    assert first == pytest.approx(expected[:4], abs=1e-5)
    asked, embed = [], sentences.SentenceEncoder.embed_text_batch
    monkeypatch.setattr(
        sentences.SentenceEncoder,
        "embed_text_batch",
        lambda e, texts, d: asked.extend(texts) or embed(e, texts, d),
    )
    again = wlkit.extract_features(pd.Series(TEXTS[::-1]), encoder, cache=tmp_path)
    assert again == pytest.approx(expected[::-1], abs=1e-5) and asked == TEXTS[4:]


def test_other_weights_in_the_same_folder_get_no_old_embeddings(tmp_path):
    first, second = (
        wlkit.extract_features(TEXTS, tiny_encoder(tmp_path / "e", seed), cache=tmp_path / "cache")
        for seed in (0, 1)
    )
    assert np.abs(first - second).max() > 0.1


@pytest.mark.slow
def test_a_model_records_its_encoder_and_knows_it_again(encoder, tmp_path):
    (X, Y), here = messages(tmp_path), shutil.copytree(encoder, tmp_path / "here")
    weak = labels.single_positive(Y, random_state=0)
    model = wlkit.AutoLearner(backbone=here, random_state=0).fit(X, weak)
    read_by = {about["name"]: about.get("backbone") for about in model.encoding_}
    assert read_by == {"message": str(here), "amount": None, "channel": None}
    scores = model.decision_function(X)
    assert metrics.average_precision(Y, scores) > 0.8
    model.save(tmp_path / "model")
    assert np.array_equal(wlkit.load(tmp_path / "model").decision_function(X), scores)

    there, loaded = here.rename(tmp_path / "there"), wlkit.load(tmp_path / "model")
    with pytest.raises(FileNotFoundError, match="no folder"):
        loaded.predict(X)
    assert np.array_equal(loaded.set_params(backbone=there).decision_function(X), scores)
    with pytest.raises(ValueError, match="not the one that was fitted with"):
        loaded.set_params(backbone=tiny_encoder(tmp_path / "other", seed=1)).predict(X)
    predict = ["predict", tmp_path / "model", tmp_path / "messages.csv", "--out", tmp_path / "p"]
    assert main([*map(str, predict), "--backbone", str(there)]) == 0


@pytest.mark.slow
def test_a_real_encoder_reads_words_that_the_table_never_had(tmp_path):
    X, Y = messages(tmp_path)
    weak = labels.single_positive(Y, random_state=0)
    model = wlkit.AutoLearner(backbone=MINILM, random_state=0).fit(X[["message"]], weak)
    new = pd.DataFrame({"message": ["shipment delayed", "cannot sign in", "shattered, smashed"]})
    assert Y.columns[model.predict(new).argmax(1)].tolist() == ["delivery", "account", "damage"]


def test_without_a_backbone_no_encoder_is_needed(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    X, Y = messages(tmp_path)
    assert wlkit.AutoLearner().fit(X, labels.single_positive(Y)).predict(X).shape == Y.shape
    with pytest.raises(ValueError, match="pip install sentence-transformers"):
        wlkit.AutoLearner(backbone="some/encoder").fit(X, labels.single_positive(Y))


def test_what_a_backbone_cannot_read_is_named(encoder, easy, tmp_path):
    weak = labels.single_positive(easy.Y, random_state=0)
    for X, message in [(easy.X, "Give text as a DataFrame"), (pd.DataFrame(easy.X), "no such")]:
        with pytest.raises(ValueError, match=message):
            wlkit.AutoLearner(backbone=encoder).fit(X, weak)
    with pytest.raises(OSError, match="Could not open the sentence encoder"):
        wlkit.extract_features(TEXTS, tmp_path)
    with pytest.raises(ValueError, match="list of texts"):
        wlkit.extract_features("one text", encoder)


def test_arxiv_has_one_true_tag_a_row_which_follows_its_row(real_data):
    data = datasets.load("arxiv")
    assert (data.Y.shape, data.Y.to_numpy().sum()) == ((8315, 14), 14_669)
    assert list(data.X) == ["text"] and list(data.descriptions) == list(data.Y) == list(data.weak)
    mentioned = data.weak.sum() / data.Y.sum()
    assert mentioned[["cs.AI", "cs.CV"]].tolist() == pytest.approx([0.08, 0.81], abs=0.015)
    for part in (*data.split(1500, random_state=0), data.take([5, 2])):
        assert (part.weak.sum(axis=1) == 1).all() and (part.weak <= part.Y).all(axis=None)
        assert part.descriptions == data.descriptions
    assert list(data.most_frequent(3).weak) == list(data.most_frequent(3).descriptions)


def test_observed_tags_are_what_the_methods_get(easy):
    only_e = labels.from_tags(["e"] * len(easy), names=easy.Y.columns)
    data, floor = datasets.Dataset(easy.X, easy.Y, weak=only_e), {"floor": wlkit.LabelFrequency()}
    results = experiments.compare(floor, data, "observed", seeds=[0])
    assert results["one_error"].item() == pytest.approx(1 - data.split(0.2, 0)[1].Y["e"].mean())
    assert easy.weak is easy.descriptions is None
    with pytest.raises(ValueError, match="no tags that people gave"):
        experiments.compare(floor, easy, "observed")


def plant_code(folder):
    """A module in the folder, which leaves a file behind if it is ever imported."""
    (folder / "decoy.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Decoy: pass\n")


def change_json(path, change):
    change(settings := json.loads(path.read_text()))
    path.write_text(json.dumps(settings))


@pytest.mark.slow
@pytest.mark.parametrize("where", ["modules.json", "1_Pooling/config.json"])
def test_an_encoders_own_code_is_never_run(where, tmp_path, monkeypatch):
    folder = tiny_encoder(tmp_path / "e")
    table = pd.DataFrame({"text": ["so late", "a refund"] * 10})
    model = wlkit.AutoLearner(backbone=str(folder)).fit(table, np.tile(np.eye(2), (10, 1)))
    model.save(tmp_path / "model")

    plant_code(folder)
    monkeypatch.syspath_prepend(folder)
    if where == "modules.json":
        change_json(folder / where, lambda modules: modules[1].update(type="decoy.Decoy"))
    else:
        change_json(folder / where, lambda config: config.update(activation_function="decoy.Decoy"))
    with pytest.raises(ValueError, match=r"decoy\.Decoy"):
        wlkit.extract_features(TEXTS, folder)
    with pytest.raises(ValueError, match=r"decoy\.Decoy"):
        wlkit.load(tmp_path / "model").predict(table)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("make", [tiny_encoder, tiny_dual_encoder])
def test_nobody_is_asked_whether_to_run_a_models_code(make, tmp_path, monkeypatch):
    plant_code(folder := make(tmp_path / "e"))
    own = {"AutoConfig": "decoy.Decoy", "AutoModel": "decoy.Decoy"}
    change_json(folder / "config.json", lambda c: c.update(model_type="decoy", auto_map=own))
    asked = []
    monkeypatch.setattr("builtins.input", lambda question: asked.append(question) or "y")
    with pytest.raises(OSError, match="Could not open"):
        wlkit.extract_features(TEXTS, folder)
    assert not asked and not (folder / "ran").exists()


def test_half_precision_leaves_the_encoders_own_weights_whole(tmp_path, monkeypatch):
    opened = dual.open_encoder(tiny_dual_encoder(tmp_path / "e"))
    before = [weights.clone() for weights in opened.model.parameters()]
    monkeypatch.setattr("wlkit.encoders.vision.precision_on", lambda device: torch.bfloat16)
    assert opened.model_on(torch.device("cpu")).dtype == torch.bfloat16
    assert all(map(torch.equal, before, opened.model.parameters()))
