"""Features and true labels in LIBSVM's format."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util import limits

SIZES = re.compile(r"\s*(\d+)[ \t]+(\d+)[ \t]+(\d+)[ \t]*\n")  # rows, features and labels
FORMATS = (
    "wlkit reads ARFF (.arff), MATLAB (.mat), LIBSVM, COCO's JSON (.json), and a folder of images "
    "with COCO's, VOC's or Roboflow's files. Export the data in one of those."
)


def read_libsvm(text: str) -> tuple[Any, pd.DataFrame]:
    """Without a header, features and labels each count from 1, unless some row has a 0."""
    from sklearn.datasets import load_svmlight_file  # slow to import

    text = re.sub(r"\r\n?", "\n", text)
    if header := SIZES.match(text):
        text = text[header.end() :]
        limits.check_shape(int(header[1]), int(header[3]))
        limits.check_limit(int(header[2]), limits.COLUMNS, "features")
    limits.check_limit(text.count("\n"), limits.ROWS, "rows")
    try:
        stream, from_0 = io.BytesIO(text.encode()), True if header else "auto"
        X, tags = load_svmlight_file(stream, multilabel=True, zero_based=from_0)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"It is not in LIBSVM's format ({error}). A line there reads `0,3 1:0.5 7:1`. {FORMATS}"
        ) from None
    limits.check_limit(X.shape[1], limits.COLUMNS, "features")
    seen = {tag for row in tags for tag in row}
    if not seen or any(tag < 0 or not tag.is_integer() for tag in seen):
        raise ValueError("Its labels must be whole numbers from 0 up, separated by commas.")

    names = range(min(1, int(min(seen))), int(max(seen)) + 1)
    if header:
        rows, width, count = map(int, header.groups())
        if rows not in (len(tags), len(text.splitlines())):  # a row of nothing is a blank line
            raise ValueError(
                f"Its first line gives {rows:,} rows, but it has {len(tags):,}. Get the whole "
                "file, or correct that line."
            )
        names = _numbers("labels", count, int(min(seen)), int(max(seen)))
        features = _numbers("features", width, X.indices.min(initial=1), X.indices.max(initial=0))
        X.resize(len(tags), features.stop)
        X = X[:, features.start :]
    limits.check_shape(len(tags), names.stop - names.start)
    Y = np.zeros((len(tags), len(names)), np.int8)
    for row, present in zip(Y, tags, strict=True):
        row[np.array(present, int) - names.start] = 1
    return X, pd.DataFrame(Y, columns=[f"label{name}" for name in names])


def _numbers(what: str, count: int, least: int, most: int) -> range:
    """Under a header they count from 0, unless only counting from 1 fits."""
    if most < count:
        return range(count)
    if most == count and least > 0:
        return range(1, count + 1)
    raise ValueError(
        f"Its first line gives {count:,} {what}, but they run from {least:,} to {most:,}. "
        "Correct that line."
    )
