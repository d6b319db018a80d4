import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wlkit import labels

SIMULATORS = [(labels.single_positive, 1), (labels.complementary, -1)]


@pytest.mark.parametrize(("simulate", "kind"), SIMULATORS)
@given(arrays(np.int8, (7, 5), elements=st.integers(0, 1)), st.integers(1, 6), st.integers(0, 99))
def test_a_simulator_tells_the_truth_and_as_much_as_asked(simulate, kind, Y, per_row, seed):
    with warnings.catch_warnings(action="ignore"):
        weak = simulate(Y, per_row=per_row, random_state=seed)
    available = (Y == 1) if kind == 1 else (Y == 0)
    assert weak.dtype == np.int8
    assert set(np.unique(weak)) <= {0, kind}
    assert available[weak != 0].all()
    assert ((weak != 0).sum(1) == np.minimum(available.sum(1), per_row)).all()


@pytest.mark.parametrize(("simulate", "kind"), SIMULATORS)
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1 / 3, 1 / 3, 1 / 3, 0]),
        ({"weights": [1, 2, 5, 100]}, [1 / 8, 2 / 8, 5 / 8, 0]),
        ({"weights": {2: 0}}, [1 / 2, 1 / 2, 0, 0]),
        # Two draws without replacement; label 0 is left out with chance 2/8·5/6 + 5/8·2/3.
        ({"weights": [1, 2, 5, 1], "per_row": 2}, [3 / 8, 59 / 84, 155 / 168, 0]),
    ],
)
def test_labels_are_chosen_in_proportion_to_their_weights(simulate, kind, options, expected):
    Y = np.tile([1, 1, 1, 0] if kind == 1 else [0, 0, 0, 1], (40_000, 1))
    assert np.abs(simulate(Y, random_state=0, **options)).mean(0) == pytest.approx(
        expected, abs=0.01
    )


def test_rows_with_nothing_to_give_are_counted():
    Y = [[0, 0, 0], [1, 1, 1], [1, 1, 1], [1, 0, 0]]
    with pytest.warns(UserWarning, match="1 of 4 rows have no present label"):
        assert not labels.single_positive(Y)[0].any()
    with pytest.warns(
        UserWarning, match="2 of 4 rows have no absent.*1 of 4 rows have fewer than 3"
    ):
        labels.complementary(Y, per_row=3)


def test_names_index_and_seed_are_kept():
    Y = pd.DataFrame([[1, 0, 1]] * 30, index=range(100, 130), columns=["x", "y", "z"])
    weak = labels.single_positive(Y, weights={"x": 2}, random_state=3)
    assert weak.index.equals(Y.index) and weak.columns.equals(Y.columns)
    assert weak.equals(labels.single_positive(Y, weights=pd.Series({"x": 2}), random_state=3))
    assert labels.full(Y).iloc[0].tolist() == [1, -1, 1]


def test_from_tags_takes_strings_lists_and_gaps():
    present = pd.Series([" cat", ["dog", "cat", "cat"], None, "", np.nan], index=list("vwxyz"))
    weak = labels.from_tags(present, absent=["dog", (), {"owl"}, pd.NA, "cat "])
    assert weak.columns.tolist() == ["cat", "dog", "owl"]
    assert weak.index.tolist() == list("vwxyz")
    assert weak.to_numpy().tolist() == [[1, -1, 0], [1, 1, 0], [0, 0, -1], [0, 0, 0], [-1, 0, 0]]
    assert (weak.dtypes == np.int8).all()


def test_from_tags_keeps_given_names_and_whole_numbers():
    assert labels.from_tags(absent=["b"], names=["c", "b"]).to_numpy().tolist() == [[0, -1]]
    assert labels.from_tags(pd.Series([10, None, 0])).columns.tolist() == [0, 10]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: labels.from_tags(), "present=..., absent=..."),
        (lambda: labels.from_tags("cat"), "one column"),
        (lambda: labels.from_tags([None, ""]), "Every cell is empty"),
        (lambda: labels.from_tags(["a"], ["b", "c"]), "1 rows but absent has 2"),
        (lambda: labels.from_tags(["a", "b"], ["b", "b"]), "Row 1 has 'b' as both"),
        (lambda: labels.from_tags(["a", "z"], names=["a"]), "not in names: 'z'"),
        (lambda: labels.from_tags(["a"], names=["a", "a"]), "'a' twice"),
        (lambda: labels.single_positive([[1, -1]]), "-1 at row 0, column 1"),
        (lambda: labels.single_positive([[1, np.nan]]), "NaN at row 0, column 1"),
        (lambda: labels.single_positive([1, 0]), "rows and columns"),
        (lambda: labels.single_positive([[1, 0], [1]]), "differ in length"),
        (lambda: labels.single_positive([[1, 0]], per_row=0), "per_row must be a whole number"),
        (lambda: labels.single_positive([[1, 0]], weights=[1]), "each of the 2 labels"),
        (lambda: labels.single_positive([[1, 0]], weights=[1, -1]), "0 or more"),
        (lambda: labels.single_positive([[1, 0]], weights={"q": 1}), "names 'q'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
