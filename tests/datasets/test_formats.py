"""`datasets.read`: ARFF, MATLAB and LIBSVM files."""

import bz2
import gzip
import io
import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_ours, damaged
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from wlkit._util import limits
from wlkit.datasets import read

ARFF = """% a comment
@RELATION 'pets: -C -2'
@attribute weight numeric
@attribute 'coat, main' {short,'very long',none}
@attribute cat {0,1}
@attribute 'dog\\'s' {1,0}
@data
1.5,short,1,0
-2, 'very long', 0, 1
?,none,1,1
"""
X = [[1.5, 1, 0, 0], [-2, 0, 1, 0], [np.nan, 0, 0, 1]]
Y = [[1, 0], [0, 1], [1, 1]]


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def matlab(**variables):
    savemat(stream := io.BytesIO(), variables, do_compression=True)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "rows", "features", "labels", "positives"),
    [
        ("emotions.arff", 593, 72, 6, 1108),
        ("medical.arff", 978, 1449, 45, 1218),
        ("flags.arff", 194, 43, 7, 658),
        ("birds-train.arff", 322, 271, 19, 341),
        ("Music.arff", 592, 71, 6, 1107),
        ("Music-test.arff", 101, 71, 6, 196),
        ("Enron.arff.bz2", 1702, 1001, 53, 5750),
        ("emotions.mat", 593, 72, 6, 1108),
        ("rcv1subset1_top944.mat", 6000, 944, 101, 17278),
        ("genbase.mat", 662, 1185, 27, 829),
        ("yeast_train.svm", 1500, 103, 14, 6342),
    ],
)
def test_published_files(name, rows, features, labels, positives, real_data):
    data = read(Path(real_data, "formats", name))
    assert (*data.X.shape, data.Y.shape[1], data.Y.sum().sum()) == (
        rows,
        features,
        labels,
        positives,
    )
    assert name != "genbase.mat" or [len(part) for part in data.split()] == [463, 199]
    assert name != "birds-train.arff" or "Swainson's Thrush" in data.Y


def test_multi_target_data_is_refused(real_data):
    with pytest.raises(ValueError, match="multi-target"):
        read(Path(real_data, "formats", "solar_flare.arff"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.arff", ARFF.encode()),
        ("a.ARFF", ARFF.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("a.arff", ARFF.replace("comment", "café").replace("\n", "\r").encode("cp1252")),
        ("a.arff", ARFF.encode("utf-16")),
        ("a.arff.gz", gzip.compress(ARFF.encode(), mtime=0)),
        (
            "a.arff",
            ARFF.split("1.5")[0].encode()
            + b"{0 1.5,2 1,3 0}\n{1 'very long', 0 -2}\n{0 ?,1 none,2 1}",
        ),
    ],
    ids=range(6),
)
def test_every_form_of_one_arff_file(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    data = read(tmp_path / name)
    assert np.array_equal(dense(data.X), X, equal_nan=True) and data.X.dtype == np.float32
    assert data.Y.to_numpy().tolist() == Y and list(data.Y) == ["cat", "dog's"]


def test_the_argument_beats_the_xml_file_which_beats_the_relation(tmp_path):
    (path := tmp_path / "a-train.arff").write_text(ARFF)
    (tmp_path / "a.xml").write_text('<labels><label name="cat"/></labels>')
    assert list(read(path).Y) == ["cat"] and list(read(path, labels=-1).Y) == ["dog's"]


@given(
    X=arrays(np.float32, (4, 3), elements=st.floats(0.5, 1e6, width=32) | st.just(0)),
    Y=arrays(np.int8, (4, 2), elements=st.integers(0, 1)),
)
def test_what_is_written_comes_back_in_every_format(X, Y, tmp_path_factory):
    folder, X[0], Y[0] = tmp_path_factory.mktemp("formats"), 1, 1
    header = "@relation 'r -C 2'\n" + "".join(f"@attribute {name} real\n" for name in "abcde")
    rows = "\n".join(",".join(map(repr, row)) for row in np.hstack([Y, X]).tolist())
    (folder / "a.arff").write_text(f"{header}@data\n{rows}")
    (folder / "a.mat").write_bytes(matlab(data=X, target=2 * Y.T - 1))
    (folder / "b.mat").write_bytes(matlab(X=sparse.csc_matrix(X, dtype=float), Y=Y))
    keep = X.any(axis=1) | Y.any(axis=1)  # LIBSVM cannot write a row of nothing
    dump_svmlight_file(X[keep], Y[keep], str(folder / "a.svm"), zero_based=False, multilabel=True)
    for path in folder.iterdir():
        data, rows = read(path), keep if path.suffix == ".svm" else slice(None)
        assert np.array_equal(dense(data.X), X[rows]) and np.array_equal(data.Y, Y[rows])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.arff", ARFF.replace("-C -2", ""), "Nothing says which"),
        ("a.arff", ARFF.replace("-C -2", "-C 9"), "4 of its 4"),
        ("a.arff", ARFF.replace("1.5,", ""), "Line 8 has 3 values"),
        ("a.arff", ARFF.replace("?,none", "1,bald"), "Line 10 has '1 bald'"),
        ("a.arff", ARFF.replace("none,1,1", "none,?,1"), "Row 3 has no value for the label 'cat'"),
        ("a.arff", ARFF + "{9 1}", "Line 11"),
        ("a.arff", "", "empty"),
        ("a.arff.bz2", ARFF, "damaged"),
        ("a.mat", ARFF, "-v7"),
        ("a.mat", matlab(a=1), "variables are 'a'"),
        ("a.mat", matlab(data=np.eye(3), target=np.eye(2)), "a row for each example"),
        ("a.mat", matlab(data=np.eye(2), target=[[-1, 0], [1, 1]]), "values -1, 0, 1"),
        ("a.svm", "-1 1:1\n", "whole numbers"),
        ("a.svm", "999999999 1:1\n", "limit"),
        ("a.svm", "0 999999999:1\n", "limit"),
        ("a.csv", "a,b\n", "read_table"),
    ],
    ids=range(16),
)
def test_a_fault_is_named(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ValueError, match=message):
        read(tmp_path / name)


def test_a_sparse_matrix_with_a_damaged_index_is_refused(tmp_path):
    savemat(stream := io.BytesIO(), {"data": sparse.csc_matrix(np.eye(3)), "target": np.eye(3)})
    content = bytearray(stream.getvalue())
    content[187] = 100
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(ValueError, match="damaged"):
        read(tmp_path / "a.mat")


def test_the_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BYTES", 1000)
    (tmp_path / "a.arff.bz2").write_bytes(bz2.compress(b"%" * 10_000))
    with pytest.raises(ValueError, match="more than 1,000 bytes"):
        read(tmp_path / "a.arff.bz2")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.arff", ARFF.encode()),
        ("b.arff", ARFF.split("1.5")[0].encode() + b"{0 1.5,2 1}\n{1 none}\n"),
        ("a.arff.gz", gzip.compress(ARFF.encode(), mtime=0)),
        ("a.svm", b"0,2 1:0.5 3:1\n1 2:4\n"),
        ("a.mat", matlab(data=np.eye(3), target=np.eye(3))),
    ],
    ids=range(5),
)
def test_damage_gives_data_or_one_of_our_errors(name, content, tmp_path):
    refused, count = 0, 60 if name == "a.mat" else 300  # those may each start a process
    for spoiled in damaged(content, count):
        (tmp_path / name).write_bytes(spoiled)
        try:
            with warnings.catch_warnings(action="ignore"):
                assert np.isin(read(tmp_path / name).Y, (0, 1)).all()
        except ValueError as error:
            assert_ours(error, tmp_path / name)
            refused += 1
    assert 0 < refused < count


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.replace("\n", ",\n"),
        lambda rows: rows.replace(",", "\t"),
        lambda rows: rows.replace(",", " ,, "),
        lambda rows: rows.replace("\n", " % it's fine, {really}\n"),
        lambda _: "{0 1.5 2 1 3 0}\n{0,-2,1,'very long'} % sparse\n{0 ?,1 none,2 1,}\n",
    ],
    ids=range(5),
)
def test_rows_that_weka_takes(change, tmp_path):
    header, rows = (
        ARFF.replace("{0,1}", "{0 1} % or {1, 0}").replace("{1,0}", "{1,0,}").split("@data\n")
    )
    (tmp_path / "a.arff").write_text(f"{header}@data\n{change(rows)}")
    data = read(tmp_path / "a.arff")
    assert np.array_equal(dense(data.X), X, equal_nan=True) and data.Y.to_numpy().tolist() == Y


def test_a_rows_weight_is_said_to_be_ignored(tmp_path):
    (tmp_path / "a.arff").write_text(ARFF.replace("short,1,0", "short,1,0, {2.5}"))
    with pytest.warns(UserWarning, match="weight"):
        assert read(tmp_path / "a.arff").Y.to_numpy().tolist() == Y


@pytest.mark.parametrize("declared", ["numeric", "{-1,0,1}"])
def test_three_values_are_not_taken_for_two(declared, tmp_path):
    header = f"@relation 'r -C 1'\n@attribute y {declared}\n@attribute x real\n@data\n"
    (tmp_path / "a.arff").write_text(f"{header}-1,5\n1,6\n")
    assert read(tmp_path / "a.arff").Y["y"].tolist() == [0, 1]
    (tmp_path / "a.arff").write_text(f"{header}-1,5\n1,6\n0,7")
    with pytest.raises(ValueError, match="multi-target"):
        read(tmp_path / "a.arff")


def test_labels_with_gaps_are_weak_labels(tmp_path):
    (tmp_path / "a.arff").write_text(ARFF.replace("none,1,1", "none,?,1"))
    with pytest.raises(ValueError, match="weak=True"):
        read(tmp_path / "a.arff")
    assert read(tmp_path / "a.arff", weak=True).weak.to_numpy().tolist() == [
        [1, -1],
        [-1, 1],
        [0, 1],
    ]


def test_a_header_of_sizes_is_obeyed(tmp_path):
    path = tmp_path / "a.txt"
    for second in ("1 0:1", "1 2:1"):
        path.write_text(f"2 5 3\n1 1:5 3:7\n{second}\n")
        data = read(path)
        assert dense(data.X)[0].tolist() == [0, 5, 0, 7, 0] and data.Y.iloc[0].tolist() == [0, 1, 0]
    path.write_text("1 3 2\n2 1:5 3:7\n")  # which fits only if both count from 1
    assert dense(read(path).X).tolist() == [[5, 0, 7]] and list(read(path).Y) == [
        "label1",
        "label2",
    ]
    for header, message in (("2 4 2", "2 rows"), ("1 3 2", "3 features"), ("1 4 1", "1 labels")):
        path.write_text(f"{header}\n0,1 0:5 3:7\n")
        with pytest.raises(ValueError, match=f"first line gives {message}"):
            read(path)


def test_other_names_in_a_matlab_file(tmp_path):
    path, features = tmp_path / "a.mat", np.nan_to_num(X)
    for names, options in ((("data", "targets"), {}), (("A", "B"), {"variables": ("A", "B")})):
        path.write_bytes(matlab(**dict(zip(names, (features, Y), strict=True))))
        assert read(path, **options).Y.to_numpy().tolist() == Y
    path.write_bytes(matlab(X_train=features, Y_train=Y, X_test=features[:1], Y_test=Y[:1]))
    assert [len(part) for part in read(path).split()] == [3, 1]
