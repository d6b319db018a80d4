"""The columns of a table that a pretrained backbone reads: images, and text if it is asked to."""

from typing import Any

import numpy as np
import pandas as pd

from wlkit.encoders import dual, hub, sentences
from wlkit.encoders.extraction import embed_texts, extract_features, items_at_once
from wlkit.encoders.images import ImageSet
from wlkit.networks.backbones import is_backbone

MOST_CATEGORIES = 100
PROBE_VALUES = 16  # of an encoder's embedding of a fixed input, kept in order to know it again


def columns_for(backbone: Any, X: pd.DataFrame, kinds: dict[Any, str]) -> list[Any]:
    """The columns that `backbone` is to read. Categories beside those are counted instead."""
    if backbone is None:
        return []
    images, texts = ([n for n in kinds if kinds[n] == kind] for kind in ("photo", "text"))
    free_texts = [name for name in texts if not _holds_categories(X[name])]
    inputs = hub.inputs_of(backbone)
    if inputs == {"photo"}:
        reads, names = "images", images
    elif "photo" in inputs:
        reads, names = "images or text", images + free_texts or texts
    else:
        if images and not texts:
            dual.open_encoder(backbone)  # which says why this one cannot read them
        reads, names = "text", free_texts or texts
    if not names:
        raise ValueError(
            f"backbone={str(backbone)!r} would read {reads}, but X has no such column. Leave it "
            "out, or give a timm model for images or a sentence encoder for text."
        )
    return names


def learn(backbone: Any, kind: str) -> dict[str, Any]:
    """What a saved model records about a column's backbone. Any but timm's has a probe."""
    if is_backbone(backbone):
        return {"backbone": backbone}
    probe = _probe(backbone, kind).tolist()
    return {"backbone": hub.place_of(backbone), "probe": probe, "whole": True}


def text_features(about: dict[str, Any], column: pd.Series, moved_to: Any) -> np.ndarray:
    """A saved model of format 1 or 2 learned from the start of each text, so it reads that."""
    backbone = _same_backbone(about, moved_to)
    return embed_texts(column, backbone, items_at_once(), whole=about.get("whole", False))


def image_features(about: dict[str, Any], column: pd.Series, moved_to: Any) -> np.ndarray:
    """A row without an image gets zeros. If no row has one, a blank image gives the width."""
    given = column.notna().to_numpy()
    found = embed_images(
        about, ImageSet(column[given].tolist() or [np.zeros((8, 8), "u1")]), moved_to
    )
    features = np.zeros((len(column), found.shape[1]), np.float32)
    features[given] = found[: given.sum()]
    return features


def embed_images(about: dict[str, Any], images: ImageSet, moved_to: Any) -> np.ndarray:
    return extract_features(images, _same_backbone(about, moved_to), batch_size=items_at_once())


def _same_backbone(about: dict[str, Any], moved_to: Any) -> Any:
    """Where the backbone of the fit is now."""
    if "probe" not in about:
        return about.get("backbone", "resnet50")
    backbone = moved_to or about["backbone"]
    probe = _probe(backbone, about["kind"])
    if len(probe) != len(about["probe"]) or not np.allclose(probe, about["probe"], 0.01, 0.001):
        raise ValueError(
            f"The backbone {str(backbone)!r} is not the one that was fitted with, which was then "
            f"at {about['backbone']!r}. Give a copy of that one as backbone, or fit again."
        )
    return backbone


def _probe(backbone: Any, kind: str) -> np.ndarray:
    reader = dual if kind == "photo" or "photo" in hub.inputs_of(backbone) else sentences
    return reader.open_encoder(backbone).probe[:PROBE_VALUES]


def _holds_categories(column: pd.Series) -> bool:
    return column.dropna().astype(str).nunique() <= min(MOST_CATEGORIES, column.count() / 2)
