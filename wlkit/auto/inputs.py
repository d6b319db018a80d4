"""What AutoLearner makes of its input: numbers for the rows, and vectors for the labels' names."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wlkit.auto import embeddings
from wlkit.auto.table_encoder import TableEncoder, encode
from wlkit.encoders import hub, label_names
from wlkit.encoders.images import ImageSet
from wlkit.networks.backbones import is_backbone


class Reading(NamedTuple):
    X: Any
    encoding: list[dict[str, Any]] | None  # of a DataFrame's columns
    images: dict[str, Any] | None  # of an image set, if an encoder from the hub reads it
    name_vectors: dict[int, np.ndarray]  # by the first column of the embedding that they suit
    numbers: list[int]  # the matrix's columns that hold numbers, if others hold words or images


def read(X: Any, labels: list[Any], backbone: Any, descriptions: Any) -> Reading:
    described = {} if descriptions is False else label_names.by_label(descriptions, labels)
    reads_names = (
        descriptions is not False and backbone is not None and "text" in hub.inputs_of(backbone)
    )
    if described and not reads_names:
        raise ValueError(
            f"descriptions need a backbone that reads text, such as {hub.FOR_TEXT!r} for text or "
            f"{hub.FOR_IMAGES!r} for images. Give one, or leave them out."
        )

    encoding, images, kinds, numbers = None, None, {}, []
    if isinstance(X, pd.DataFrame):
        encoding = TableEncoder(standardise=False, backbone=backbone).fit(X).columns_
        X, starts, *_ = encode(encoding, X)
        pairs = list(zip(starts, encoding, strict=True))
        kinds = {start: about["kind"] for start, about in pairs if "probe" in about}
        if any(about["kind"] != "number" for about in encoding):
            numbers = [start for start, about in pairs if about["kind"] == "number"]
            for (start, about), end in zip(pairs, [*starts[1:], X.shape[1]], strict=True):
                numbers += range(start, end) if about["kind"] == "date" else ()
    elif isinstance(X, ImageSet) and hub.is_name_or_folder(backbone):
        images, kinds = {"kind": "photo"} | embeddings.learn(backbone, "photo"), {0: "photo"}
    elif backbone is not None and not (isinstance(X, ImageSet) and is_backbone(backbone)):
        raise ValueError(
            f"backbone={str(backbone)!r} cannot read this X. Give text as a DataFrame, such as "
            "pd.DataFrame({'text': texts}). An image set takes an encoder of images, and "
            "numbers none."
        )

    vectors = {}
    if reads_names:
        for start, kind in kinds.items():
            vectors[start] = label_names.name_vectors(labels, described, backbone, kind)
    vectors = {start: each for start, each in vectors.items() if each.any()}
    return Reading(X, encoding, images, vectors, numbers)
