"""The columns of a table that a pretrained backbone reads: photos, and text if it is asked to."""

from typing import Any

import numpy as np
import pandas as pd

from wlkit.networks.backbones import is_backbone
from wlkit.pretrained import sentences
from wlkit.pretrained.extraction import extract_features, items_at_once

MOST_CATEGORIES = 100
PROBE_VALUES = 16  # of an encoder's embedding of one sentence, kept in order to know it again


def columns_for(backbone: Any, X: pd.DataFrame, kinds: dict[Any, str]) -> list[Any]:
    """The columns that `backbone` is to read. Categories beside free text are counted instead."""
    if backbone is None:
        return []
    kind = "photo" if is_backbone(backbone) else "text"
    names = [name for name in kinds if kinds[name] == kind]
    if not names:
        raise ValueError(
            f"backbone={str(backbone)!r} would read {'photos' if kind == 'photo' else 'text'}, "
            "but X has no such column. Leave it out, or give a timm model for photos or a "
            "sentence encoder for text."
        )
    if kind == "photo":
        return names
    return [name for name in names if not _holds_categories(X[name])] or names


def learn(backbone: Any, kind: str) -> dict[str, Any]:
    """What a saved model records about a column's backbone."""
    if kind == "photo":
        return {"backbone": backbone}
    return {"backbone": sentences.place_of(backbone), "probe": _probe(backbone).tolist()}


def text_features(about: dict[str, Any], column: pd.Series, moved_to: Any) -> np.ndarray:
    backbone = moved_to or about["backbone"]
    probe = _probe(backbone)
    if len(probe) != len(about["probe"]) or not np.allclose(probe, about["probe"], 0.01, 0.001):
        raise ValueError(
            f"The backbone {str(backbone)!r} is not the one that was fitted with, which was then "
            f"at {about['backbone']!r}. Give a copy of that one as backbone, or fit again."
        )
    return sentences.embed(column, backbone, items_at_once(), "auto", cache=True, progress=True)


def photo_features(about: dict[str, Any], column: pd.Series) -> np.ndarray:
    """A row without a photo gets zeros. If no row has one, a blank photo gives the width."""
    given = column.notna().to_numpy()
    photos = column[given].tolist() or [np.zeros((8, 8), np.uint8)]
    found = extract_features(photos, about.get("backbone", "resnet50"), batch_size=items_at_once())
    features = np.zeros((len(column), found.shape[1]), np.float32)
    features[given] = found[: given.sum()]
    return features


def _probe(backbone: Any) -> np.ndarray:
    return sentences.open_encoder(backbone).probe[:PROBE_VALUES]


def _holds_categories(column: pd.Series) -> bool:
    return column.dropna().astype(str).nunique() <= min(MOST_CATEGORIES, column.count() / 2)
