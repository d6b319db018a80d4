"""Data by name."""

import hashlib
import os
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from wlkit._util.checks import check_choice, warn
from wlkit._util.files import cache_folder
from wlkit.datasets import downloads, parsed_cache
from wlkit.datasets.arff import read_mulan
from wlkit.datasets.arxiv import read_arxiv
from wlkit.datasets.dataset import Dataset, numbered
from wlkit.datasets.drawings import drawings
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS, load_images, needs_download
from wlkit.datasets.synthetic import circles, digits, discs, pages
from wlkit.datasets.trees import read_swiss_trees, synthetic_trees

# The papers' tabular benchmarks: how each is read. data/sources.csv says where it comes from.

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


SYNTHETIC: dict[str, Callable[[], Dataset]] = {
    "circles": circles,
    "discs": discs,
    "digits": digits,
    "pages": pages,
    "drawings": drawings,
    "synthetic_trees": synthetic_trees,
}
NAMES = (*SYNTHETIC, *READERS, *IMAGE_BENCHMARKS, "arxiv", "swiss_trees")


def load(
    name: str,
    *,
    fallback: str | None = None,
    folder: str | os.PathLike[str] | None = None,
    download: bool = True,
) -> Dataset:
    """The data set called `name`, one of `NAMES`.

    A benchmark's files are looked for in WLKIT_DATA (in its folder `tabular`, `arxiv` or `disdat`),
    then in the cache (WLKIT_CACHE, or the user's own), and only then downloaded;
    WLKIT_OFFLINE=1 forbids that.
    An image set may be unpacked or in its archives, and `folder` says where, in place of those.
    With `download=False`, an image set is used only if it is on this computer already.
    If they cannot be had and `fallback` names another set, this says so and loads that one.

    Examples
    --------
    >>> load("circles")
    circles: 600 rows, 2 features, 3 labels, 1.00 labels a row
    """
    check_choice("The data set's name", name, NAMES)
    if folder is not None and name not in IMAGE_BENCHMARKS:
        raise ValueError(f"folder is for image sets. For {name}, set WLKIT_DATA instead.")
    if not download and name not in (*SYNTHETIC, *IMAGE_BENCHMARKS):
        raise ValueError(f"download=False is for image sets. For {name}, set WLKIT_OFFLINE=1.")
    if name in SYNTHETIC:
        return SYNTHETIC[name]()
    try:
        if name in IMAGE_BENCHMARKS:
            if not download and folder is None and needs_download(name):
                raise downloads.DataUnavailableError(
                    f"{name} is not on this computer. Leave out download=False to get it."
                )
            return load_images(name, None if folder is None else Path(folder).expanduser())
        if name == "arxiv":
            return read_arxiv(downloads.find_tables(downloads.sources_of(name), "arxiv"))
        if name == "swiss_trees":
            return read_swiss_trees(downloads.find_tables(downloads.sources_of(name), "disdat"))
        data = _load_benchmark(name)
    except downloads.DataUnavailableError:
        if fallback is None:
            raise
        print(
            f"{name} is not at hand, so {fallback} stands in for it. "
            f"wlkit.datasets.load({name!r}) says how to get it."
        )
        return load(fallback)
    if fault := FAULTS.get(name):
        warn(
            f"The widely used copy of {name} is faulty: {fault}. It is loaded as it is, "
            "so that results compare with published ones."
        )
    return data


def _load_benchmark(name: str) -> Dataset:
    sources = downloads.sources_of(name)
    checksums = "".join(source.checksum.removeprefix("sha256:") for source in sources)
    fingerprint = hashlib.sha256(checksums.encode()).hexdigest()[:12]
    path = cache_folder() / "parsed" / f"{name}-{fingerprint}.npz"
    if (parsed := parsed_cache.read(path)) is None:
        X, Y = READERS[name](downloads.find_tables(sources))
        parsed = X.astype(np.float32), Y.astype(np.int8)
        parsed_cache.write(path, *parsed)
    return Dataset(*parsed, name)
