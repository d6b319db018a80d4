"""Keeping a parsed benchmark, so that it is parsed once. docs/formats.md describes the file."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from wlkit._util.files import replacing

FORMAT_VERSION = 1


def write(path: Path, X: Any, Y: pd.DataFrame) -> None:
    arrays: dict[str, Any] = {"X": X}
    if sparse.issparse(X):
        arrays = {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape}
    arrays |= {"version": FORMAT_VERSION, "Y": Y.to_numpy(), "names": np.array(list(Y.columns))}
    with suppress(OSError), replacing(path) as scratch:  # a cache is never a reason to fail
        np.savez_compressed(scratch, **arrays)


def read(path: Path) -> tuple[Any, pd.DataFrame] | None:
    """What `write` kept, or None if it is missing or damaged."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            if file["version"] != FORMAT_VERSION:
                return None
            Y = pd.DataFrame(file["Y"], columns=file["names"].tolist())
            if "X" in file:
                return file["X"], Y
            parts = (file["data"], file["indices"], file["indptr"])
            return sparse.csr_matrix(parts, shape=tuple(file["shape"])), Y
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        return None
