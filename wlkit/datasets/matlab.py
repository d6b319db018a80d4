"""Features and true labels from a MATLAB file."""

import io
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat

from wlkit._util import limits
from wlkit._util.checks import first_few
from wlkit.datasets.dataset import numbered

USUAL_NAMES = (("data", "target"), ("features", "labels"), ("x", "y"))
FEATURES = ("data", "features", "feature", "fea", "x")
TRUTH = ("target", "targets", "labels", "label", "y")
PARTS = (("train_{}", "test_{}"), ("{}",), ("train_{}",), ("test_{}",), ("{}_train", "{}_test"))


def read_matlab(
    content: bytes, names: Sequence[str] | None
) -> tuple[Any, pd.DataFrame, np.ndarray | None]:
    try:
        variables = {k.lower(): v for k, v in loadmat(io.BytesIO(content)).items() if k[:1] != "_"}
        for matrix in filter(sparse.issparse, variables.values()):
            matrix.tocsc().check_format()
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise ValueError(
            f"It is damaged, or is not a MATLAB file up to version 7 ({error}). "
            "In MATLAB, save it again with the option -v7."
        ) from None
    for pairs in _possible_names(names):
        if all(x in variables and y in variables for x, y in pairs):
            return _join([_matlab_pair(variables, x, y) for x, y in pairs])
    raise ValueError(
        f"Its variables are {first_few(list(variables), 20)}. Name those of the features and of "
        "the labels, as variables=('data', 'target')."
    )


def _possible_names(given: Sequence[str] | None) -> Iterator[list[tuple[str, str]]]:
    """The names of the features and of the labels in each part of a file, the likeliest first."""
    if given:
        features, labels = given
        groups = [[(features.lower(), labels.lower())]]
    else:
        groups = [list(USUAL_NAMES), list(product(FEATURES, TRUTH))]
    for group in groups:
        for parts, (features, labels) in product(PARTS, group):
            yield [(part.format(features), part.format(labels)) for part in parts]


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
    limits.check_shape(*Y.shape)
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
