"""The papers' tabular benchmarks: how each is read. data/sources.csv says where it comes from."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import io, sparse

from wlkit.datasets.arff import read_mulan
from wlkit.datasets.dataset import numbered

FAULTS = {  # known defects of the public files
    "rcv1subset4": "its labels are shifted by 7 columns, and the lost 7 are among the features",
    "rcv1subset5": "its labels are shifted by 1 column",
}


def _read_tmc2007(paths: Sequence[Path]) -> tuple[Any, pd.DataFrame]:
    with zipfile.ZipFile(paths[0]) as archive:
        X, Y = (
            pd.read_csv(archive.open(f"ml_tmc2007/ml_tmc2007_{part}.csv"), header=None, dtype="i1")
            for part in ("data", "label")
        )
    return sparse.csr_matrix(X.to_numpy()), numbered(Y.to_numpy())


def _read_rcv1(paths: Sequence[Path]) -> tuple[Any, pd.DataFrame]:
    variables = io.loadmat(paths[0])
    return sparse.csr_matrix(variables["data"]), numbered(variables["target"].T)


READERS: dict[str, Callable[[Sequence[Path]], tuple[Any, pd.DataFrame]]] = {
    "scene": read_mulan,
    "yeast": read_mulan,
    "tmc2007": _read_tmc2007,
    "delicious": read_mulan,
    **{f"rcv1subset{i}": _read_rcv1 for i in range(1, 6)},
    # We have the checksums of these files, but have never seen their contents.
    **dict.fromkeys(("image", "mediamill", "bookmarks", "eurlex_dc", "eurlex_sm"), read_mulan),
}
