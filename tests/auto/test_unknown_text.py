"""Long texts, and texts with no known word."""

import numpy as np
import pandas as pd
import pytest
from helpers import weak_for
from texts import MINILM, messages, tiny_dual_encoder

import wlkit
from wlkit import labels, metrics
from wlkit.course import synthetic_messages


@pytest.mark.slow
def test_an_encoder_reads_past_a_long_preamble():
    rng, topics = np.random.default_rng(0), list(synthetic_messages.WORDS)[:3]
    preamble = " ".join(
        rng.choice(["this", "message", "is", "confidential", "and", "we", "thank", "you"], 260)
    )
    tags = rng.choice(topics, 90)
    words = [" ".join(rng.choice(synthetic_messages.WORDS[tag].split(), 8)) for tag in tags]
    X, weak = pd.DataFrame({"text": [f"{preamble} {w}" for w in words]}), labels.from_tags(tags)
    model = wlkit.AutoLearner(backbone=MINILM, random_state=0).fit(X[:60], weak[:60])
    assert metrics.one_error(weak[60:], model.decision_function(X[60:])) == 0


def test_a_dual_encoder_reads_the_end_of_a_long_text_too(tmp_path):
    texts = [f"{'hello please ' * 40} {word}" for word in ("parcel", "refund")]
    first, second = wlkit.extract_features(texts, tiny_dual_encoder(tmp_path / "model"))
    assert not np.allclose(first, second, atol=1e-3) and np.linalg.norm(first) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("empty_share", [0, 0.05])
@pytest.mark.parametrize("columns", [["message"], ["message", "amount", "channel"]])
def test_a_text_with_no_known_word_gets_the_base_rates(columns, empty_share, tmp_path):
    X, Y = messages(tmp_path)
    X = X[columns].assign(message=X["message"].mask(np.arange(300) < 300 * empty_share))
    model = wlkit.AutoLearner(cardinality=1.6, random_state=0).fit(X, weak_for("an", Y))
    model.save(tmp_path / "model")
    new = X[100:160].assign(message=["", "zzz qqq", "где моя посылка"] * 20, amount=20.0)
    with pytest.warns(UserWarning, match="60 of 60 rows have no known word in column 'message'"):
        p = 1 / (1 + np.exp(-wlkit.load(tmp_path / "model").decision_function(new)))
    assert p.mean(axis=0) == pytest.approx(Y.mean().to_numpy(), abs=0.12) and p.max() < 0.65


def test_in_a_pipeline_such_a_text_gets_the_mean_counts():
    X = pd.DataFrame({"a": ["red", "red", "blue", "blue"], "b": ["up", "down", "up", "down"]})
    encoder = wlkit.TableEncoder().fit(X)
    with pytest.warns(UserWarning, match="1 of 2 rows have no known word"):
        rows = encoder.transform(pd.DataFrame({"a": ["pink", "red"], "b": ["up", None]}))
    assert rows.toarray().tolist() == [[0.5, 0.5, 0, 1], [0, 1, 0.5, 0.5]]


def test_a_cell_that_is_often_empty_is_learned_from():
    tags = np.array(["bug", "question"] * 50)
    X = pd.DataFrame({"error": np.where(tags == "bug", "it failed", None)})
    model = wlkit.AutoLearner(random_state=0).fit(X, labels.from_tags(tags))
    assert model.predict(X[:2]).tolist() == [[1, 0], [0, 1]]
