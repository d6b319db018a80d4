"""The estimators as users meet them: other containers, bad input, meta-estimators."""

import inspect
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import EVERY, small, weak_for
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

import wlkit


@pytest.mark.slow
@pytest.mark.parametrize("key", EVERY)
def test_every_container_gives_the_same_result(key, easy):
    weak, X = weak_for(key, easy.Y), easy.X
    expected = small(key).fit(X, weak).decision_function(X)
    frame = pd.DataFrame(X.astype(float)).add_prefix("f")
    forms = [frame, frame.astype(pd.SparseDtype(float, 0)), frame.astype("Float64"), X.tolist()]
    for form in [*forms, np.asfortranarray(X), sparse.csr_matrix(X), sparse.coo_array(X)]:
        model = small(key).fit(form, weak.to_numpy())
        assert np.array_equal(model.decision_function(form), expected)


@pytest.mark.parametrize("key", ["nmcb", "mime", "frequency"])
def test_a_sparse_matrix_is_never_made_dense_at_once(key):
    n, d = 6000, 20_000  # 480 MB if dense
    X = sparse.csr_matrix((np.ones(n), (np.arange(n), np.arange(n) * 3)), shape=(n, d))
    weak = weak_for(key, np.eye(3, dtype=int)[np.arange(n) % 3])
    settings = {} if key == "frequency" else {"epochs": 2, "network": "linear", "batch_size": 256}
    tracemalloc.start()
    small(key, **settings).fit(X, weak).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * d * 4 / 2.5


@pytest.mark.slow
@pytest.mark.parametrize("key", EVERY)
def test_the_conventions(key, easy):
    model, weak = small(key), weak_for(key, easy.Y)
    assert {p.kind.name for p in inspect.signature(type(model)).parameters.values()} == {
        "KEYWORD_ONLY"
    }
    assert list(inspect.signature(model.fit).parameters) == ["X", "weak"]
    with pytest.raises(NotFittedError):
        model.predict(easy.X)
    settings = model.get_params()
    assert model.fit(easy.X, weak) is model and clone(model).get_params() == settings
    assert model.label_names_ == list("abcde") and set(np.unique(model.predict(easy.X))) <= {0, 1}
    assert pickle.loads(pickle.dumps(model)).score(easy.X, weak) == model.score(easy.X, weak)


@pytest.mark.parametrize("key", ["nmcb", "mime"])
def test_meta_estimators_work_from_weak_labels_alone(key, easy):
    weak = weak_for(key, easy.Y)
    pipeline = make_pipeline(StandardScaler(), small(key))
    search = GridSearchCV(pipeline, {f"{key}__lr": [1e-7, 0.02]}, cv=3, error_score="raise")
    assert search.fit(easy.X, weak).best_params_ == {f"{key}__lr": 0.02}
    assert wlkit.metrics.average_precision(easy.Y, search.decision_function(easy.X)) > 0.85
    assert cross_val_predict(pipeline, easy.X, weak, cv=2).shape == weak.shape


def test_cross_validated_scores(easy):
    def scores(key):
        weak = weak_for(key, easy.Y)
        return cross_val_predict(small(key), easy.X, weak, cv=2, method="decision_function")

    assert scores("mime").shape == easy.Y.shape
    with pytest.raises(ValueError, match="it has recoded the labels"):
        scores("nmcb")
    for model in (small("likelihood"), wlkit.LabelFrequency()):
        with pytest.raises(ValueError, match="it has recoded the labels"):
            absent = weak_for("nmcb", easy.Y)
            cross_val_predict(model, easy.X, absent, cv=2, method="decision_function")
        model.fit(easy.X, pd.DataFrame(absent + 1))  # mostly present, and meant so


@pytest.mark.parametrize("key", ["mime", "likelihood"])
def test_decide_takes_logits_in_any_container(key, easy):
    model = small(key, cardinality=2).fit(easy.X, weak_for(key, easy.Y))
    logits = model.decision_function(easy.X)
    for container in (pd.DataFrame, torch.tensor, np.ndarray.tolist):
        assert np.array_equal(model.decide(container(logits)), model.predict(easy.X))


def test_a_pipeline_serves_wherever_a_method_does(easy):
    methods = {key: small(key, random_state=None) for key in ("an", "supervised")}
    wrapped = {key: make_pipeline("passthrough", model) for key, model in methods.items()}
    bare, piped = (wlkit.experiments.compare(m, easy, "present", [1]) for m in (methods, wrapped))
    pd.testing.assert_frame_equal(bare, piped)
    weak = weak_for("an", easy.Y)
    search = GridSearchCV(make_pipeline("passthrough", small("an")), {"an__lr": [0.001]}, cv=2)
    models = (search.fit(easy.X, weak), small("an").fit(easy.X, weak))
    pd.testing.assert_frame_equal(*(wlkit.review.missing_tags(m, easy.X, weak) for m in models))


def changed(table, value):
    table = pd.DataFrame(table).astype(object if isinstance(value, str) else float)
    table.iloc[7, 2] = value
    return table


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, w: (changed(X, np.nan), w), "X has NaN at row 7, column 2"),
        (lambda X, w: (sparse.csr_matrix(changed(X, np.nan)), w), "X has NaN at row 7, column 2"),
        (lambda X, w: (changed(X, 1e60), w), "too large for float32, at row 7"),
        (lambda X, w: (changed(X, "red"), w), "'red' at row 7, column 2, which is not a number"),
        (lambda X, w: (X[:, 0], w), "rows and columns"),
        (lambda X, w: (X[:0], w), "X is empty"),
        (lambda X, w: (X[:-1], w), "X has 599 rows but weak has 600"),
        (lambda X, w: (pd.DataFrame(X)[::-1], w), "same rows in different orders"),
        (lambda X, w: (X, changed(w, 2)), "weak has 2 at row 7, column 'c'"),
        (lambda X, w: (X, changed(w, 0.5)), "weak has 0.5 at"),
        (lambda X, w: (X, changed(w, np.nan)), "weak has NaN at row 7"),
        (lambda X, w: (X, ["cat"] * 600), "from_tags"),
        (lambda X, w: (X, 0 * w), "nothing to learn"),
        (lambda X, w: (X, w[["a"]]), "only one column"),
        (lambda X, w: (X, w.rename(columns={"b": "a"})), "more than one column named 'a'"),
        (lambda X, w: (X, -w), r"NMCB learns from absent.*all present.*from_tags.*MIME"),
        (lambda X, w: (X, changed(w, 1)), r"1 of these are present.*weak \* \(weak == -1\)"),
        (lambda X, w: (X[:1], w[:1]), "leaves none of the 1 labelled rows"),
    ],
)
def test_bad_data_names_its_cause_and_costs_no_earlier_model(spoil, message, easy):
    weak = weak_for("nmcb", easy.Y)
    model = small("nmcb").fit(easy.X, weak)
    before = model.decision_function(easy.X)
    with pytest.raises(ValueError, match=message):
        model.fit(*spoil(easy.X, weak))
    assert np.array_equal(model.decision_function(easy.X), before)


def test_the_other_methods_refuse_the_wrong_kind(easy):
    with pytest.raises(ValueError, match=r"MIME learns from present.*NMCB"):
        wlkit.MIME().fit(easy.X, weak_for("nmcb", easy.Y))
    with pytest.raises(ValueError, match=r"labels\.full\(Y\)"):
        wlkit.Supervised().fit(easy.X, easy.Y)


@pytest.mark.parametrize(
    ("key", "setting", "value"),
    [
        ("gdf", "epochs", 0),
        ("gdf", "epochs", 2.5),
        ("gdf", "lr", float("nan")),
        ("gdf", "lr", "0.1"),
        ("gdf", "optimizer", "lbfgs"),
        ("gdf", "network", "cnn"),
        ("gdf", "network", nn.Linear(8, 3)),
        ("gdf", "network", nn.Linear(3, 5)),
        ("gdf", "lr_drops", (100, 150)),
        ("gdf", "validation_fraction", 1),
        ("gdf", "cardinality", 6),
        ("gdf", "decision_threshold", 2),
        ("gdf", "device", "abacus"),
        ("gdf", "random_state", -1),
        ("nmcb", "ramp", 100),
        ("nmcb", "alpha", 0),
        ("nmcb", "base_loss", "hinge"),
        ("mime", "hidden", 256),
        ("mime", "code_size", 0),
        ("mime", "network", nn.Linear(3, 5)),
        ("an-ls", "smoothing", 0.5),
    ],
)
def test_a_bad_setting_is_named(key, setting, value, easy):
    with pytest.raises(ValueError, match=setting):
        small(key, **{setting: value}).fit(easy.X, weak_for(key, easy.Y))


def test_hidden_widths_are_not_silently_ignored(easy):
    with pytest.warns(UserWarning, match="network='mlp'"):
        small("gdf", hidden=(8,)).fit(easy.X, weak_for("gdf", easy.Y))


def test_predicting_with_other_columns(easy):
    X, weak = pd.DataFrame(easy.X).add_prefix("f"), weak_for("an", easy.Y)
    model = small("an").fit(X, weak)
    for other, message in [
        (X.drop(columns="f3"), "lacks 'f3'"),
        (X.assign(g=1), "adds 'g'"),
        (X.iloc[:, ::-1], "in another order"),
        (easy.X[:, :4], "4 columns, but AN was fitted on 8"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(other)
    with pytest.raises(ValueError, match="weak has other columns"):
        model.score(X, weak.iloc[:, ::-1])
