"""Reading the user's fully labelled data: a benchmark's file, or a labelling tool's export."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wlkit._util.checks import check_number
from wlkit.datasets import reading
from wlkit.datasets.arff import read_arff
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.image_exports import read_export
from wlkit.datasets.libsvm import FORMATS, read_libsvm
from wlkit.datasets.matlab import read_matlab
from wlkit.datasets.tables.reader import Table
from wlkit.datasets.tables.sources import SUFFIXES


def read(
    path: str | os.PathLike[str],
    labels: str | os.PathLike[str] | int | None = None,
    *,
    variables: Sequence[str] | None = None,
    encoding: str | None = None,
    weak: bool = False,
) -> Any:
    """A `Dataset` from an ARFF, MATLAB or LIBSVM file, or from images with their annotations.

    A file may be compressed. Images come as a COCO JSON file, or as a folder with COCO's, VOC's or
    Roboflow's files in it.

    Parameters
    ----------
    labels : for ARFF, Mulan's XML file, or how many attributes at the start (if negative, at the
        end) are labels. By default an XML file beside it decides, and failing that MEKA's `-C`.
    variables : for MATLAB, the names of the features and of the labels, if they are unusual.
    encoding : such as "cp1251", for text that is neither Unicode nor Western European.
    weak : for ARFF whose labels have a ?, and for LVIS, give a `Table` with weak labels instead.
    """
    path = reading.existing(path)
    plain = path.with_suffix("") if path.suffix.lower() in reading.UNPACK else path
    kind, in_test = plain.suffix.lower(), None
    try:
        is_an_export = path.is_dir() or kind == ".json"
        if kind != ".arff" and labels is not None:
            raise ValueError("Only an ARFF file takes labels=. Leave it out.")
        if kind != ".arff" and weak and not is_an_export:
            raise ValueError("Only an ARFF file or LVIS's JSON takes weak=. Leave it out.")
        if variables is not None and (kind != ".mat" or np.shape(variables) != (2,)):
            raise ValueError("variables is two names in a MATLAB file, such as ('X', 'Y').")
        if is_an_export:
            return read_export(path, encoding, weak)
        if kind in SUFFIXES:
            raise ValueError("Use datasets.read_table for a table with tags in it.")
        if kind == ".xml":
            raise ValueError(f"It is a single XML file. {FORMATS}")
        if kind == ".arff":
            X, Y = read_arff([path], _labels_of(plain, labels), encoding, weak)
        elif kind == ".mat":
            X, Y, in_test = read_matlab(reading.read_bytes(path), variables)
        else:
            X, Y = read_libsvm(reading.decode(reading.read_bytes(path), encoding).text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    with np.errstate(over="ignore"):
        X, Y = X.astype(np.float32), Y.astype(np.int8)
    return Table(X, Y) if weak else Dataset(X, Y, plain.stem, in_test=in_test)


def _labels_of(path: Path, labels: Any) -> Path | int | None:
    if isinstance(labels, str | os.PathLike):
        return reading.existing(labels)
    if labels is not None:
        check_number("labels", labels, whole=True)
        return int(labels)
    # Mulan names it after the data set, so Corel5k-train-sparse.arff has Corel5k.xml.
    stems = [path.stem[: end.start()] for end in re.finditer(r"[-_.]|$", path.stem)]
    return next(filter(Path.is_file, (path.with_name(f"{s}.xml") for s in reversed(stems))), None)
