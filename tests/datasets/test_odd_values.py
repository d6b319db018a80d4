"""Values that would ruin a fit or a figure without a word."""

import warnings

import numpy as np
import pandas as pd
import polars
import pytest
import torch
from helpers import small
from PIL import Image

import wlkit
from wlkit import datasets, labels, metrics, plots, review
from wlkit.datasets import ImageSet, read_table
from wlkit.methods import lift, smile
from wlkit.review import missing

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.slow
@pytest.mark.parametrize("wild", [99999, -1e12])
def test_autolearner_withstands_wild_values_and_years_and_the_report_names_them(wild):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(50, 1, (3300, 4)), columns=list("abcd"))
    Y = pd.get_dummies(X.idxmax(axis=1), dtype=int)
    spoiled = X.assign(year=rng.integers(1990, 2020, len(X)), note=rng.choice(["u", "v"], len(X)))
    spoiled.loc[7, "a"] = spoiled.loc[9, "b"] = wild
    found = []
    for table in (X, spoiled, spoiled.iloc[:, :5].to_numpy()):
        model = wlkit.AutoLearner(random_state=0).fit(table[:300], Y[:300])
        found.append(metrics.average_precision(Y[300:], model.decision_function(table[300:])))
    assert min(found[1:]) > found[0] - 0.02
    assert review.report(spoiled, Y).wild == [(7, "a", wild), (9, "b", wild)]


@pytest.mark.slow
@pytest.mark.parametrize("words", [("ส่งช้า", "คืนเงิน", "ของแตก"), ("ຊ້າຫຼາຍ", "ຄືນເງິນ", "ແຕກແລ້ວ")])
def test_text_without_spaces_is_learned_from(words):
    rng = np.random.default_rng(0)
    tag, letters = rng.integers(0, 3, 200), list("".join(words))
    texts = ["".join([*rng.choice(letters, 6), words[j], *rng.choice(letters, 6)]) for j in tag]
    X, weak = pd.DataFrame({"text": texts, "x": rng.normal(size=200)}), np.eye(3, dtype=int)[tag]
    model = wlkit.AutoLearner(random_state=0).fit(X[:150], weak[:150])
    assert np.mean(model.predict(X[150:]).argmax(axis=1) == tag[150:]) > 0.9


def test_a_column_with_no_shared_word_is_said_to_be_unused():
    with pytest.warns(UserWarning, match="column 'code', so it is not used"):
        wlkit.TableEncoder().fit(pd.DataFrame({"code": ["ab", "cd"], "x": [1, 2]}))


def test_every_currency_is_a_number():
    cells = ["₹1,00,000", "₩5", "7 ₽", "R$ 8", "US$9.5", "-₺3", "₨12", "2€-"]
    X, _ = read_table(pd.DataFrame([cells]))
    assert X.iloc[0].tolist() == [1e5, 5, 7, 8, 9.5, -3, 12, -2]


@pytest.mark.parametrize(
    ("encoding", "tags"),
    [
        ("gbk", ["发票", "退款"]),
        ("big5", ["發票", "退款"]),
        ("cp1251", ["да", "он"]),
        ("cp1251", ["возврат", "счёт"]),
        ("cp1250", ["doručení", "platba"]),
        ("cp1250", ["płatność", "wysyłka"]),
        ("cp1250", ["račun", "kuća"]),
        ("cp1254", ["arıza", "fatura"]),
        ("cp1253", ["αποστολή", "πληρωμή"]),
        ("shift_jis", ["かえす", "請求書"]),
    ],
)
def test_another_encoding_is_read_rightly(encoding, tags, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"x,tag\n1,{tags[0]}\n2,{tags[1]}\n", encoding)
    assert set(read_table(path, present="tag").weak) == set(tags)


@pytest.mark.parametrize("cell", ["£{}", "{} µg", "{}°"])
def test_an_old_encoding_with_no_language_to_go_by_is_asked_for(cell, tmp_path):
    rows = "".join(f"{i},{cell.format(i)},{'ab'[i % 2]}\n" for i in range(50))
    (path := tmp_path / "t.csv").write_text(f"a,b,tag\n{rows}", "cp1252")
    with pytest.raises(ValueError, match=r"too few words.*encoding="):
        read_table(path, present="tag")
    assert len(read_table(path, present="tag", encoding="cp1252").X) == 50


def test_points_that_may_mark_thousands_are_asked_about(tmp_path):
    (path := tmp_path / "t.csv").write_text("n,tag\n1.500,a\n900,b\n12.000,a\n")
    with pytest.raises(ValueError, match="decimals or for thousands"):
        read_table(path, present="tag")
    assert read_table(path, present="tag", decimal=",").X["n"].tolist() == [1500, 900, 12000]
    for sound in (["1.500", "900.000", "12.000"], ["1.125", "900", "12.375"]):
        path.write_text("n,tag\n" + "".join(f"{cell},a\n" for cell in sound))
        assert read_table(path).X["n"].tolist() == list(map(float, sound))


def test_western_text_is_not_doubted(tmp_path):
    words = ["informação", "¿Él?", "Größe", "« été »", "20°C", "m²", "it´s", "1º", "à", "où", "£5"]
    (path := tmp_path / "t.csv").write_text("\n".join(["text", *words]), "cp1252")
    X, _ = read_table(path)
    assert X["text"].tolist() == words
    assert "taken to be in the encoding" in str(review.report(X, np.eye(11, dtype=int)))


def test_a_quotation_in_a_tsv_cell_is_text(tmp_path):
    (path := tmp_path / "t.tsv").write_text('text\ttag\n"Never" she said\ta\n"Why\tb\n')
    assert read_table(path, present="tag").X["text"].tolist() == ['"Never" she said', '"Why']


@pytest.mark.parametrize(("full", "dtype"), [(65535, "uint16"), (1, "float32")])
@pytest.mark.parametrize("brightest", [0.3, 0.6, 1])
def test_deep_images_share_one_scale(full, dtype, brightest, tmp_path):
    shares = np.linspace(0, brightest, 64)
    Image.fromarray((full * shares).astype(dtype).reshape(8, 8)).save(tmp_path / "a.tif")
    pixels = np.asarray(ImageSet([tmp_path / "a.tif"])[0])[..., 0].ravel()
    assert pixels == pytest.approx(255 * shares, abs=1.5)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(0, 200, "uint16"), (0, 4095, "uint16"), (-1000, 30000, "int32"), (0, 4000, "float32")],
)
def test_a_deep_image_whose_scale_is_not_known_is_refused(low, high, dtype, tmp_path):
    Image.fromarray(np.linspace(low, high, 64).astype(dtype).reshape(8, 8)).save(tmp_path / "a.tif")
    with pytest.raises(ValueError, match="one scale for all"):
        ImageSet([tmp_path / "a.tif"])[0]


def test_newer_kinds_of_photo_are_photos_or_are_named(tmp_path):
    (tmp_path / "a.HEIC").write_bytes(b"from a phone")
    (tmp_path / "t.csv").write_text("photo,tag\na.HEIC,a\n")
    with pytest.raises(ValueError, match="pillow-heif"):
        read_table(tmp_path / "t.csv", present="tag")
    with pytest.raises(ValueError, match="addresses of images"):
        read_table(pd.DataFrame({"photo": ["https://example.org/a.jpg?size=2"]}))


def test_bfloat16_scores_give_the_metric(easy):
    scores = torch.tensor(easy.X[:, :5]).bfloat16()
    assert metrics.report(easy.Y, scores).equals(metrics.report(easy.Y, scores.float().numpy()))


def test_a_polars_frame_is_matched_by_name(easy):
    X, weak = polars.DataFrame(easy.X), labels.single_positive(easy.Y, random_state=0)
    backwards = X.select(X.columns[::-1])
    for reordered in (backwards, backwards.to_arrow()):
        with pytest.raises(ValueError, match="another order"):
            small("an").fit(X, weak).predict(reordered)
    model = wlkit.AutoLearner(time_budget=1).fit(X, weak)
    assert np.array_equal(model.predict(backwards), model.predict(easy.X))


def test_a_name_is_never_taken_for_mathematics(easy):
    odd = "a $_$ b"
    results = pd.DataFrame({"method": [odd, "_b"] * 2, "epoch": [1, 1, 2, 2], odd: 0.5})
    square = pd.DataFrame(np.eye(2, dtype=int), [odd, "b"], [odd, "b"])
    figures = [
        plots.comparison(results, odd),
        plots.curves(results, odd),
        plots.bars(square, odd, odd),
        plots.matrices({odd: square}),
        plots.label_tables(np.zeros((2, 192)), {odd: square}),
        plots.label_statistics(datasets.Dataset(easy.X, easy.Y.rename(columns={"a": odd}))),
    ]
    for figure in figures:
        figure.draw_without_rendering()
    assert figures[0].axes[0].get_yticklabels()[0].get_text() == odd
    assert [text.get_text().strip() for text in figures[1].legends[0].texts][1] == "_b"


def test_quadratic_methods_refuse_at_once_above_their_limits(monkeypatch):
    monkeypatch.setattr(lift.KMeans, "fit", None)
    monkeypatch.setattr(smile.NearestNeighbors, "fit", None)
    X, weak = np.zeros((120_000, 1)), np.eye(10, dtype=np.int8)[np.arange(120_000) % 10]
    with pytest.raises(ValueError, match=r"Give at most 70,711, or a ratio under 0\.035"):
        wlkit.LIFT().fit(X, -weak)
    with pytest.raises(ValueError, match="at most 100,000"):
        wlkit.SMILE().fit(X, weak)


def test_working_in_pieces_changes_no_answer(easy, monkeypatch):
    weak = labels.single_positive(easy.Y, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        model = small("mime", code_size=4096, hidden=(4,), epochs=1).fit(easy.X, weak)
    scores = model.decision_function(easy.X)
    whole = model.bottleneck_(model.network_(torch.tensor(model.scaler_.transform(easy.X)))).logits
    assert scores == pytest.approx(whole.detach().numpy(), abs=1e-5)
    monkeypatch.setattr(missing, "BLOCK", 70)
    found = review.missing_tags(model, easy.X, weak, top=25)["score"]
    best = np.sort(scores[weak.to_numpy() == 0])[::-1][:25]
    assert found.to_numpy() == pytest.approx(1 / (1 + np.exp(-best)))
