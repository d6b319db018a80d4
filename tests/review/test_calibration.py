"""`wlkit.calibrate`, the report's mention rates, and the commands that lead there."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import EVERY, SAMPLES, fill_audit, small, weak_for
from scipy import optimize
from scipy.special import expit, logit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wlkit
from wlkit import labels, metrics, review
from wlkit.cli import main
from wlkit.course import help_desk
from wlkit.review.calibration import fit_correction

TAGGED = ["--present", "topic", "--id", "ticket", "--kind", "team=ignore"]


def known_chances(rows, seed=0):
    """True logits of imbalanced labels, and labels drawn from them."""
    rng = np.random.default_rng(seed)
    logits = rng.normal([1, -1, -2, -4], 2, (rows, 4))
    return logits, rng.random(logits.shape) < expit(logits)


@pytest.fixture(scope="module")
def biased(easy):
    """A model whose annotator seldom mentions the commonest label; an audit; and test rows."""
    train, audit, test = (easy.take(np.arange(*ends)) for ends in [(300,), (300, 400), (400, 600)])
    weak = labels.single_positive(train.Y, weights={"a": 0.02}, random_state=0)
    return wlkit.AN(epochs=30, lr=0.01, random_state=0).fit(train.X, weak), weak, audit, test


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_large_audit_finds_the_true_probabilities_whatever_the_units(scale):
    true, Y = known_chances(20_000)
    given = scale * (true * [0.7, 1, 1.3, 1] + [-3, 0, 1, 2])
    assert np.abs(expit(fit_correction(given, Y).apply(given)) - expit(true)).mean() < 0.005


def test_the_correction_is_scipys_optimum():
    logits, Y = known_chances(60)
    means = logits.mean(axis=0)
    unit = (logits - means).std()
    mean = (means - means.mean()) / max(means.std(), unit)
    base = logit((Y.sum() + 1) / (Y.size + 2))

    def corrected(v):
        return np.exp(v[0] + v[3:7]) * (logits - means) / unit + v[1] * mean + base + v[2] + v[7:]

    def objective(v):
        prior = np.sum((v / ([2] * 3 + [0.25] * 4 + [1] * 4)) ** 2) / 2
        return np.logaddexp(0, np.where(Y, -1, 1) * corrected(v)).sum() + prior

    best = optimize.minimize(objective, np.zeros(11)).x
    assert fit_correction(logits, Y).apply(logits) == pytest.approx(corrected(best), abs=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_a_labels_rows_keep_their_order_and_the_answers_match_the_count(seed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(rng.integers(5, 40), 3))
    Y = rng.random(logits.shape) < [0.6, 0.2, 0]
    correction = fit_correction(logits, Y)
    assert (correction.slopes > 0).all()
    assert np.sum(expit(correction.apply(logits)) > correction.threshold) == Y.sum()


def test_it_repairs_a_label_that_is_seldom_mentioned(biased):
    model, _, audit, test = biased
    before = model.decision_function(test.X)
    calibrated = wlkit.calibrate(model, audit.X, audit.Y)
    assert np.array_equal(model.decision_function(test.X), before)
    assert expit(before[:, 0]).mean() < test.Y["a"].mean() / 2
    assert calibrated.predict_proba(test.X).mean(0) == pytest.approx(test.Y.mean(), abs=0.08)
    gain = [metrics.f1(test.Y, m.predict(test.X), "macro") for m in (model, calibrated)]
    assert gain[1] > gain[0] + 0.05
    again = wlkit.calibrate(calibrated, audit.X, audit.Y)
    assert np.array_equal(again.predict_proba(test.X), calibrated.predict_proba(test.X))


@pytest.mark.slow
@pytest.mark.parametrize("key", EVERY)
def test_every_method_is_calibrated_saved_and_loaded(key, easy, tmp_path):
    train, audit = easy.split(100, random_state=0)
    model = small(key).fit(train.X, weak_for(key, train.Y))
    calibrated = wlkit.calibrate(model, audit.X, audit.Y)
    assert calibrated.predict_proba(train.X).mean(0) == pytest.approx(train.Y.mean(), abs=0.12)
    calibrated.decision_threshold = 0.3
    calibrated.save(tmp_path / "model")
    loaded = wlkit.load(tmp_path / "model")
    assert np.array_equal(loaded.decision_function(easy.X), calibrated.decision_function(easy.X))
    assert np.array_equal(loaded.predict(easy.X), calibrated.predict_proba(easy.X) > 0.3)
    pd.testing.assert_frame_equal(loaded.quality_, calibrated.quality_)


def test_a_calibrated_model_of_format_two_still_opens():
    expected = json.loads((SAMPLES / "calibrated-v2.json").read_text())
    model = wlkit.load(SAMPLES / "calibrated-v2.safetensors")
    assert model.predict_proba(expected["X"]) == pytest.approx(np.array(expected["p"]), abs=1e-5)
    assert model.predict(expected["X"]).tolist() == expected["answers"]
    assert model.quality_.loc["cardinality", "rows"] == 12


def test_the_quality_is_of_rows_that_the_calibration_did_not_see():
    """On noise with many labels, a calibration flatters the rows that it was fitted to."""
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(2020, 3)), (rng.random((2020, 40)) < 0.2).astype(int)
    model = wlkit.LabelFrequency().fit(X, np.eye(40, dtype=int)[np.arange(2020) % 40])
    with pytest.warns(UserWarning, match="never shows"):
        calibrated = wlkit.calibrate(model, X[:12], Y[:12])
    scores = calibrated.decision_function(X)
    seen, new = (metrics.average_precision(Y[r], scores[r]) for r in (slice(12), slice(12, None)))
    low, high = calibrated.quality_.loc["average_precision", ["low", "high"]]
    assert low < new < high < seen


def test_a_label_that_the_audit_never_shows_is_rare_but_still_ranked(biased):
    model, _, audit, test = biased
    without = audit.take(audit.Y["e"].to_numpy() == 0)
    with pytest.warns(UserWarning, match="never shows 'e'"):
        calibrated = wlkit.calibrate(model, without.X, without.Y)
    before, after = (
        metrics.by_label(test.Y, m.decision_function(test.X)) for m in (model, calibrated)
    )
    pd.testing.assert_frame_equal(before, after)
    assert 0 < calibrated.predict_proba(without.X)[:, 4].mean() < 0.05


def test_a_pipeline_is_calibrated_but_not_saved(easy, tmp_path):
    model = make_pipeline(StandardScaler(), small("an")).fit(easy.X, weak_for("an", easy.Y))
    calibrated = wlkit.calibrate(model, easy.X[:100], easy.Y[:100])
    assert calibrated.predict(easy.X[:100]).sum() == easy.Y[:100].to_numpy().sum()
    with pytest.raises(ValueError, match="pipeline"):
        calibrated.save(tmp_path / "model")


def test_a_wrong_audit_is_named(biased):
    model, _, audit, _ = biased
    for X, Y, message in [
        (audit.X, audit.Y[:50], "just the audited rows"),
        (audit.X[:4], audit.Y[:4], "at least 5 rows"),
        (audit.X, 0 * audit.Y, "Every entry"),
        (audit.X, audit.Y.to_numpy()[:, :4], "5 labels"),
        (audit.X, audit.Y.iloc[:, ::-1], "order"),
    ]:
        with pytest.raises(ValueError, match=message):
            wlkit.calibrate(model, X, Y)
    with pytest.raises(ValueError, match="fitted wlkit method"):
        wlkit.calibrate(StandardScaler(), audit.X, audit.Y)


def test_mention_rates_by_hand():
    weak = labels.from_tags(["a", "a", "a", "b", None], names="abc")
    audit = pd.DataFrame([[1, 1, 0], [1, 1, 0], [1, 1, 0], [0, 1, 0]], columns=[*"abc"])
    report = review.report(np.arange(5.0)[:, None], weak, audit=audit)
    expected = [[0.75, 0.75, 1], [0.25, 1, 0.25], [0, 0, np.nan]]
    assert report.rates.to_numpy() == pytest.approx(np.array(expected), nan_ok=True)
    assert "mentioned when true" in str(report)


def test_the_report_warns_of_too_few_answers(easy):
    weak = labels.single_positive(easy.Y, random_state=0)
    model = wlkit.AutoLearner(cardinality=easy.cardinality, random_state=0).fit(easy.X, weak)
    assert not review.report(easy.X, weak, model=model).warning
    model.set_params(decision_threshold=0.999)
    assert "but the cardinality is 1.7" in str(review.report(easy.X, weak, model=model))


def test_missing_tags_for_each_label(biased, easy):
    model, weak, *_ = biased
    found = review.missing_tags(model, easy.X[:300], weak, top=5, per_label=True)
    whole = review.missing_tags(model, easy.X[:300], weak, top=10**6)
    expected = whole.groupby("label").head(5).sort_values("label", kind="stable")
    pd.testing.assert_frame_equal(found, expected)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = help_desk("messages.csv", rows=400)
    Path("messages.csv").write_bytes(Path("messages.csv").read_bytes().replace(b"biling", b""))
    assert main(["audit", "messages.csv", *TAGGED, "--out", "audit.csv"]) == 0
    return truth


@pytest.mark.slow
def test_the_commands_calibrate_on_rows_that_the_fit_left_out(desk, capsys):
    assert main(["fit", "messages.csv", *TAGGED, "--leave-out", "audit.csv", "--out", "m"]) == 0
    assert "300 rows" in capsys.readouterr().out
    calibrate = ["calibrate", "m", "messages.csv", "audit.csv", "--out", "c"]
    assert main(calibrate) != 0 and "No row is labelled" in capsys.readouterr().err
    fill_audit("audit.csv", desk)
    assert main(calibrate) == 0
    printed = capsys.readouterr().out
    assert "mentioned when true" in printed and "average_precision" in printed
    assert "\nprecision " in printed and "\nrecall " in printed
    options = ["--out", "p.csv", "--missing", "todo.csv", "--per-label", "3"]
    assert main(["predict", "c", "messages.csv", *options]) == 0
    scores = pd.read_csv("p.csv")[desk.columns].to_numpy()
    drawn = pd.read_csv("audit.csv")["audit position"]
    estimate = wlkit.load("c").quality_.loc["average_precision", "estimate"]
    on_audit = metrics.average_precision(desk.to_numpy()[drawn], scores[drawn])
    assert estimate == pytest.approx(on_audit, abs=0.02) and estimate > 0.9
    assert scores.sum(axis=1).mean() == pytest.approx(desk.sum(axis=1).mean(), abs=0.15)
    assert pd.read_csv("todo.csv")["label"].value_counts().tolist() == [3] * 5


@pytest.mark.slow
def test_an_audit_of_another_table_or_of_training_rows_is_noticed(desk, capsys):
    fill_audit("audit.csv", desk)
    kept = Path("audit.csv").read_bytes()
    assert main(["fit", "messages.csv", *TAGGED, "--out", "m"]) == 0
    assert main(["calibrate", "m", "messages.csv", "audit.csv", "--out", "c"]) == 2
    assert "again with --leave-out" in capsys.readouterr().err and not Path("c").exists()
    assert main(["calibrate", "m", "messages.csv", "audit.csv", "--unseen", "--out", "c"]) == 0
    lines = Path("messages.csv").read_bytes().splitlines()
    other = [b"other-" + line for line in lines[:2:-1]]
    Path("other.csv").write_bytes(b"\n".join(lines[:3] + other))
    for arguments, message in [
        (
            ["calibrate", "m", "other.csv", "audit.csv", "--out", "c"],
            "found in this table",
        ),
        (["calibrate", "m", "messages.csv", "audit.csv", "--out", "audit.csv"], "is an input"),
        (["audit", "messages.csv", *TAGGED, "--out", "audit.csv"], "may hold your work"),
    ]:
        assert main(arguments) != 0 and message in capsys.readouterr().err
    assert Path("audit.csv").read_bytes() == kept
