"""No result depends on a column's units."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import EVERY, small, weak_for
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from torch import nn

import wlkit
from wlkit import metrics
from wlkit.training.scaling import (
    PRIOR_VARIANCES,
    ROW_LENGTH,
    Scaler,
    ScalerModule,
    compress,
    log_evidence,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def in_other_units(X, rng):
    """Each column gets a factor from 0.001 to 1,000, and those of a dense table a shift too."""
    factors = 10 ** rng.uniform(-3, 3, X.shape[1])
    if sparse.issparse(X):
        return X @ sparse.diags(factors)
    return X * factors + rng.uniform(-2000, 2000, X.shape[1])


def precision(model, X, Y, weak):
    cut = len(Y) * 2 // 3
    return metrics.average_precision(
        Y[cut:], model.fit(X[:cut], weak[:cut]).decision_function(X[cut:])
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.* rows have no")
@pytest.mark.parametrize("name", ["digits", "pages"])
@pytest.mark.parametrize("key", EVERY)
def test_every_method_gives_the_same_result_in_any_units(key, name):
    data = wlkit.datasets.load(name).take(np.arange(450))
    X, weak = data.X[:, 60:140], weak_for(key, data.Y)
    X = sparse.csr_matrix(X) if name == "pages" else X
    other = in_other_units(X, np.random.default_rng(0))
    plain, changed = (precision(small(key), table, data.Y, weak) for table in (X, other))
    assert changed == pytest.approx(plain, abs=0.005)


def test_the_scaler_by_hand():
    year, count = np.arange(2000, 2011), [0] * 8 + [2, 2, 4]
    X = np.column_stack([year, count, np.full(11, 7)])
    scaler = Scaler.fit(X)
    assert (scaler.centre.tolist(), scaler.unit.tolist()) == ([2005, 0, 7], [5, 2, 0])
    assert scaler.transform([[2010, 28, 8]]) / scaler.gain == pytest.approx(
        np.array([[1, 5 + 9 / (1 + 9), 0]])
    )
    assert np.sqrt(scaler.transform(X).var(axis=0).sum()) == pytest.approx(ROW_LENGTH)


@given(
    arrays(float, (12, 4), elements=st.sampled_from([0, 0, 0, 1, 2, -3, 50])), st.integers(0, 99)
)
def test_any_table_scales_alike_in_any_container_and_unit(X, seed):
    scaled = Scaler.fit(X).transform(X)
    matrix = sparse.csr_matrix(X)
    assert np.array_equal(Scaler.fit(matrix).transform(matrix).toarray(), scaled)
    other = in_other_units(X, np.random.default_rng(seed))
    assert Scaler.fit(other).transform(other) == pytest.approx(scaled, abs=1e-4)


def test_a_large_table_is_scaled_in_pieces_with_the_same_result(monkeypatch):
    X = sparse.random(200, 10, density=0.6, format="csr", random_state=0)
    scaler = Scaler.fit(X)
    whole = scaler.transform(X.toarray())
    monkeypatch.setattr("wlkit.training.scaling.CHUNK_CELLS", 70)
    assert np.array_equal(scaler.transform(X.toarray()), whole)
    assert np.array_equal(scaler.transform(X).toarray(), whole)


def test_a_sparse_table_gains_no_values():
    X = sparse.csr_matrix(wlkit.datasets.load("pages").X)
    assert Scaler.fit(X).transform(X).nnz == X.nnz


@pytest.mark.slow
@pytest.mark.parametrize("key", ["nmcb", "mime", "fpml", "lift", "auto"])
def test_wild_values_and_timestamps_do_no_harm(key, easy):
    weak, spoiled = weak_for(key, easy.Y), easy.X.astype(float)
    spoiled[:, 0] += 1.7e9  # float32 cannot tell these apart
    spoiled[[3, 50, 450], [1, 2, 3]] = 99999, -1e12, -999
    for form in (spoiled, pd.DataFrame(spoiled)):
        clean, got = (precision(small(key), X, easy.Y, weak) for X in (easy.X, form))
        assert got > clean - 0.02


def test_a_network_of_floats_gets_scaled_columns_unless_scale_is_off(easy):
    class Spy(nn.Linear):
        def forward(self, x):
            seen.append(x)
            return super().forward(x)

    counts = np.arange(600 * 8).reshape(600, 8) % 13
    for X, scale, is_changed in [
        (easy.X, False, False),
        (counts, True, True),
        (easy.X, True, True),
    ]:
        seen, model = [], small("an", network=Spy(8, 5), scale=scale)
        model.fit(X, weak_for("an", easy.Y)).predict(X[:200])
        assert torch.equal(seen[-1], torch.tensor(X[:200]).float()) != is_changed


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, torch.tensor])
def test_whole_numbers_give_what_the_same_floats_give_with_ones_own_network(wrap, easy):
    whole, model = (easy.X * 1000).astype(int), small("an", network=nn.Linear(8, 5))
    scores = [
        model.fit(wrap(X), weak_for("an", easy.Y)).decision_function(wrap(X))
        for X in (whole, whole.astype(float))
    ]
    assert np.array_equal(*scores)


@pytest.mark.parametrize("method", [wlkit.AN, wlkit.MIME])
def test_the_swiss_trees_in_their_own_units(method, real_data):
    sightings, surveys = wlkit.datasets.load("swiss_trees").split()
    model = method(batch_size=128, random_state=0, progress=False).fit(sightings.X, sightings.weak)
    assert roc_auc_score(surveys.Y, model.decision_function(surveys.X)) > 0.82


@pytest.mark.parametrize("n_columns", [3, 40])
def test_the_evidence_is_the_normal_density_of_the_tags(n_columns):
    rng, n = np.random.default_rng(0), 25
    X = rng.normal(size=(n, n_columns)) + 2
    weak = (X[:, :2] + rng.normal(size=(n, 2)) > 2).astype(int)
    centred, targets = X - X.mean(0), (weak - weak.mean(0)) / weak.std(0)

    def density(a):
        shape = np.eye(n) + a * centred @ centred.T
        return sum(
            multivariate_normal(cov=shape * (t @ np.linalg.solve(shape, t)) / n).logpdf(t)
            for t in targets.T
        )

    expected = max(map(density, PRIOR_VARIANCES)) - density(0)
    assert log_evidence(X, weak) == pytest.approx(expected, abs=1e-3)
    assert log_evidence(sparse.csr_matrix(X), weak) == pytest.approx(expected, abs=1e-3)


def with_faint_columns(kind, easy):
    rng = np.random.default_rng(0)
    if kind == "nearly constant":
        return np.hstack([easy.X, 1 + rng.normal(0, 1e-6, (600, 200))])
    spectra = easy.X @ rng.normal(size=(8, 150)) + rng.normal(0, 0.1, (600, 150))
    return PCA().fit_transform(spectra)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["nearly constant", "components"])
@pytest.mark.parametrize("key", ["gdf", "an", "auto"])
def test_faint_columns_do_not_drown_the_rest(key, kind, easy):
    model, weak = small(key), weak_for(key, easy.Y)
    plain = precision(model, easy.X, easy.Y, weak)
    assert precision(model, with_faint_columns(kind, easy), easy.Y, weak) > plain - 0.03
    assert model.scaler_.is_shared


@pytest.mark.parametrize("annotate", [wlkit.labels.complementary, wlkit.labels.single_positive])
def test_the_tags_choose_between_the_scalings(annotate, real_data):
    scene = wlkit.datasets.load("scene")
    X, weak = np.asarray(scene.X), np.asarray(annotate(scene.Y, random_state=0))
    assert Scaler.fit(PCA(100, random_state=0).fit_transform(X), weak).is_shared
    assert not Scaler.fit(in_other_units(X, np.random.default_rng(0)), weak).is_shared


@given(arrays(int, 9, elements=st.integers(-(10**5), 10**5), unique=True), st.integers(1, 15))
def test_large_values_keep_their_order_in_numpy_and_in_pytorch(values, reach):
    values, scaler = np.sort(values) / 1, Scaler(np.zeros(1), np.ones(1), 1.0, np.full(1, reach))
    assert (np.diff(compress(values, 5, reach)) > 0).all()
    exported = ScalerModule(scaler)(torch.tensor(values[:, None])).numpy()
    assert exported == pytest.approx(scaler.transform(values[:, None]), rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("readings", [(20, 60), (-30, -500)])
@pytest.mark.parametrize("key", ["an", "auto"])
def test_two_faults_in_the_tail_of_one_sensor_are_told_apart(key, readings):
    rng = np.random.default_rng(0)
    state = rng.choice(3, 3000, p=[0.92, 0.04, 0.04])
    X = rng.normal(size=(3000, 3))
    X[:, 0] += np.array([0, *readings])[state]
    model = wlkit.METHODS[key](random_state=0).fit(X[:2000], pd.get_dummies(state[:2000]) * 1)
    found = model.decision_function(X[2000:]).argmax(axis=1)
    for fault in (1, 2):
        assert np.mean(found[state[2000:] == fault] == fault) > 0.9


def test_a_resumed_fit_keeps_its_scales(easy, tmp_path):
    X, weak = with_faint_columns("components", easy), weak_for("an", easy.Y)
    epochs = small("an", checkpoint=tmp_path / "fit").fit_epochs(X, weak)
    next(epochs), epochs.close()
    resumed = small("an", checkpoint=tmp_path / "fit").fit(X, weak)
    assert resumed.scaler_.is_shared
    assert np.array_equal(*(m.decision_function(X) for m in (resumed, small("an").fit(X, weak))))
