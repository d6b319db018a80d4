import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import arff

from wlkit import datasets
from wlkit.datasets import Dataset, synthetic


def test_circles_are_the_papers():
    data = datasets.circles(noise=0)
    assert data.Y.sum().tolist() == [200, 200, 200]
    assert np.hypot(*data.X.T) == pytest.approx(data.Y.to_numpy() @ [0.2, 0.65, 1], abs=1e-6)
    noisy = datasets.circles(30_000)
    squares = (noisy.X[noisy.Y["outer"] == 1] ** 2).sum(1)
    assert squares.mean() == pytest.approx(1 + 2 * 0.2**2, abs=0.015)


@pytest.mark.parametrize("shape", synthetic.SHAPES)
@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
def test_the_bayes_rule_matches_a_vote_among_very_many_neighbours(shape, noise):
    from sklearn.neighbors import KNeighborsClassifier

    make, bayes = synthetic.SHAPES[shape]
    train, test = make(100_000, noise, 0), make(3000, noise, 1)
    vote = KNeighborsClassifier(300).fit(train.X, train.Y.to_numpy() @ [1, 2, 4]).predict(test.X)
    assert np.mean(bayes(test.X, noise) @ [1, 2, 4] == vote) > 0.94


def test_digits_show_their_labels_and_split_by_source_image():
    from sklearn.datasets import load_digits

    source, data = load_digits(), datasets.load("digits")
    digit_of = {
        (image / 16).astype(np.float32).tobytes(): str(digit)
        for image, digit in zip(source.images, source.target, strict=True)
    }

    def slots(X):
        return [
            s.tobytes()
            for s in X.reshape(-1, 8, 3, 8).transpose(0, 2, 1, 3).reshape(-1, 64)
            if s.any()
        ]

    for x, (_, y) in zip(data.X[:200], data.Y.iterrows(), strict=False):
        assert sorted(digit_of[slot] for slot in slots(x)) == list(y.index[y == 1])
    train, test = data.split(0.2, random_state=1)
    assert not set(slots(train.X)) & set(slots(test.X))
    assert data.Y["0"].mean() > 4 * data.Y["9"].mean()
    assert data.Y["2"].corr(data.Y["3"]) > 0.1 > data.Y["2"].corr(data.Y["4"])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_a_split_is_a_seeded_partition_with_rows_kept_together(container):
    numbers = np.arange(50)[:, None]
    data = Dataset(container(numbers), pd.DataFrame(numbers % 2))
    parts = data.split(0.2, random_state=0)
    kept = [sparse.csr_matrix(part.X).toarray().ravel() for part in parts]
    assert [len(rows) for rows in kept] == [40, 10] and sorted(np.concatenate(kept)) == list(
        range(50)
    )
    assert all((rows % 2 == part.Y[0]).all() for rows, part in zip(kept, parts, strict=True))
    assert data.split(10, random_state=0)[1].Y.equals(parts[1].Y)
    for size in (0, 1.0, 50, 0.001):
        with pytest.raises(ValueError, match="test_size"):
            data.split(size)


def test_most_frequent_drops_rows_left_empty():
    Y = pd.DataFrame([[0, 1, 1], [1, 0, 0], [0, 0, 1], [0, 1, 1]], columns=list("abc"))
    data = Dataset(np.arange(4)[:, None], Y).most_frequent(2)
    assert list(data.Y) == ["b", "c"] and data.X.ravel().tolist() == [0, 2, 3]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'scene'"):
        datasets.load("scenes")


@pytest.mark.parametrize(
    ("name", "shape", "labels", "cardinality", "filtered"),
    [
        ("scene", (2407, 294), 6, 1.074, 2407),
        ("yeast", (2417, 103), 14, 4.237, 2417),
        ("tmc2007", (28596, 981), 22, 2.158, None),
        ("delicious", (16105, 500), 983, 19.020, 14784),
        ("rcv1subset1", (6000, 944), 101, 2.880, 5815),
        ("rcv1subset2", (6000, 944), 101, 2.634, 5252),
        ("rcv1subset3", (6000, 944), 101, 2.614, 5410),
        ("rcv1subset4", (6000, 944), 101, 2.267, 5761),
        ("rcv1subset5", (6000, 944), 101, 2.625, 5532),
    ],
)
def test_benchmarks_have_their_published_sizes(
    real_data, name, shape, labels, cardinality, filtered
):
    for _ in ("parsed", "cached"):
        with warnings.catch_warnings(record=True, action="always") as caught:
            data = datasets.load(name)
        assert any("faulty" in str(w.message) for w in caught) == name.endswith(("4", "5"))
        assert (data.X.shape, data.X.dtype, data.Y.shape[1]) == (shape, np.float32, labels)
        assert data.cardinality == pytest.approx(cardinality, abs=0.0006)
        assert filtered in (None, len(data.most_frequent(15)))


def test_yeast_agrees_with_scipys_reader(real_data):
    table = pd.DataFrame(arff.loadarff(f"{real_data}/tabular/yeast.arff")[0]).astype(float)
    data = datasets.load("yeast")
    assert np.allclose(np.hstack([data.X, data.Y]), table)
    assert list(data.Y) == list(table)[-14:]
