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
from sklearn.metrics import roc_auc_score
from torch import nn

import wlkit
from wlkit import metrics
from wlkit.training.scaling import ROW_LENGTH, Scaler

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
    assert scaler.transform([[2010, 99999, 8]]) / scaler.gain == pytest.approx(
        np.array([[1, 5, 0]])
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
    model = method(random_state=0, progress=False).fit(sightings.X, sightings.weak)
    assert roc_auc_score(surveys.Y, model.decision_function(surveys.X)) > 0.82
