"""Reading a benchmark file of the user's: ARFF, MATLAB or LIBSVM."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat

from wlkit import _limits, _reading
from wlkit._checks import check_number, first_few
from wlkit.datasets.arff import read_arff
from wlkit.datasets.dataset import Dataset, numbered

MATLAB_NAMES = (("data", "target"), ("features", "labels"), ("x", "y"))
COMPRESSED = b"\x0f\0\0\0"  # how a compressed variable begins


def read(
    path: str | os.PathLike[str], labels: str | os.PathLike[str] | int | None = None
) -> Dataset:
    """Features and true labels from an ARFF, MATLAB or LIBSVM file, which may be compressed.

    `labels` is for ARFF: Mulan's XML file, or how many attributes at the start (if negative, at
    the end) are labels. By default an XML file beside it decides, and failing that MEKA's `-C`.
    """
    path = _reading.existing(path)
    plain = path.with_suffix("") if path.suffix.lower() in _reading.UNPACK else path
    kind, in_test = plain.suffix.lower(), None
    try:
        if path.is_dir() or kind in (".csv", ".tsv", ".xlsx"):
            raise ValueError("Use datasets.read_table for a spreadsheet or a folder of photos.")
        if kind == ".arff":
            X, Y = read_arff([path], _labels_of(plain, labels))
        elif labels is not None:
            raise ValueError("Only an ARFF file needs labels=. Leave it out.")
        elif kind == ".mat":
            X, Y, in_test = _read_matlab(_reading.read_bytes(path))
        else:
            X, Y = _read_libsvm(_reading.as_text(_reading.read_bytes(path)))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    with np.errstate(over="ignore"):
        return Dataset(X.astype(np.float32), Y.astype(np.int8), plain.stem, in_test=in_test)


def _labels_of(path: Path, labels: Any) -> Path | int | None:
    if isinstance(labels, str | os.PathLike):
        return _reading.existing(labels)
    if labels is not None:
        check_number("labels", labels, whole=True)
        return int(labels)
    stems = (path.stem, re.sub(r"[-_.](train|test)\w*$", "", path.stem, flags=re.I))
    return next(filter(Path.is_file, (path.with_name(f"{stem}.xml") for stem in stems)), None)


def _read_matlab(content: bytes) -> tuple[Any, pd.DataFrame, np.ndarray | None]:
    try:
        if content[128:132] != COMPRESSED and _crashes_scipy(content):
            raise ValueError("it stops SciPy's reader")
        variables = {k.lower(): v for k, v in loadmat(io.BytesIO(content)).items() if k[:1] != "_"}
        for matrix in filter(sparse.issparse, variables.values()):
            matrix.tocsc().check_format()
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise ValueError(
            f"It is damaged, or is not a MATLAB file up to version 7 ({error}). "
            "In MATLAB, save it again with the option -v7."
        ) from None
    for prefixes in (("train_", "test_"), ("",), ("train_",), ("test_",)):
        for x, y in MATLAB_NAMES:
            if all(p + x in variables and p + y in variables for p in prefixes):
                return _join([_matlab_pair(variables, p + x, p + y) for p in prefixes])
    raise ValueError(
        f"Its variables are {first_few(list(variables))}. Name them data and target, or "
        "train_data, train_target, test_data and test_target."
    )


def _crashes_scipy(content: bytes) -> bool:
    """A damaged file with no checksums can kill the process, so try it in another first."""
    trial = "import io, sys, scipy.io; scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()))"
    result = subprocess.run([sys.executable, "-P", "-c", trial], input=content, capture_output=True)
    return result.returncode not in (0, 1)  # 1 is an ordinary exception


def _matlab_pair(variables: dict[str, Any], x: str, y: str) -> tuple[Any, np.ndarray]:
    X, Y = variables[x], variables[y]
    for name, matrix in ((x, X), (y, Y)):
        if np.ndim(matrix) != 2 or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
            raise ValueError(f"{name} is not a matrix of numbers. Save it as one.")
    if X.shape[0] not in Y.shape:
        raise ValueError(
            f"{x} has shape {X.shape} and {y} {Y.shape}. Give {x} a row for each example."
        )
    Y = Y.T if Y.shape[1] == X.shape[0] else Y  # these files usually have a row for each label
    _limits.check_shape(*Y.shape)
    Y = Y.toarray() if sparse.issparse(Y) else Y
    if (values := set(np.unique(Y).tolist())) - {0, 1} and values - {-1, 1}:
        raise ValueError(
            f"{y} has the values {first_few(sorted(values))}. True labels are 0 and 1, or -1 and 1."
        )
    return X, Y > 0


def _join(parts: list[tuple[Any, np.ndarray]]) -> tuple[Any, pd.DataFrame, np.ndarray | None]:
    if len({(X.shape[1], Y.shape[1]) for X, Y in parts}) > 1:
        raise ValueError("Its training and test parts have different columns. Save them alike.")
    features, truth = zip(*parts, strict=True)
    is_sparse = any(map(sparse.issparse, features))
    X = sparse.vstack(list(map(sparse.csr_matrix, features))) if is_sparse else np.vstack(features)
    Y = numbered(np.vstack(truth))
    return X, Y, np.arange(len(Y)) >= len(truth[0]) if len(parts) > 1 else None


def _read_libsvm(text: str) -> tuple[Any, pd.DataFrame]:
    from sklearn.datasets import load_svmlight_file  # slow to import

    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"\A\d+ \d+ \d+ *\n", "", text)  # some files begin with their three sizes
    _limits.check_limit(text.count("\n"), _limits.ROWS, "rows")
    try:
        X, tags = load_svmlight_file(io.BytesIO(text.encode()), multilabel=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"It is not in LIBSVM's format ({error}). A line there reads `0,3 1:0.5 7:1`. "
            "An ARFF or MATLAB file's name must end in .arff or .mat."
        ) from None
    seen = {tag for row in tags for tag in row}
    if not seen or any(tag < 0 or not tag.is_integer() for tag in seen):
        raise ValueError("Its labels must be whole numbers from 0 up, separated by commas.")
    names = range(min(1, int(min(seen))), int(max(seen)) + 1)
    _limits.check_shape(len(tags), names.stop - names.start)
    _limits.check_limit(X.shape[1], _limits.COLUMNS, "features")
    Y = np.zeros((len(tags), len(names)), np.int8)
    for row, present in zip(Y, tags, strict=True):
        row[np.array(present, int) - names.start] = 1
    return X, pd.DataFrame(Y, columns=[f"label{name}" for name in names])
