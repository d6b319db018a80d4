"""Copies of an audit's images, under names that say nothing. A path often shows the tag."""

import os
from pathlib import Path

import pandas as pd

from wlkit._util.files import replacing
from wlkit.datasets.tables.folders import AUDIT_IMAGES
from wlkit.datasets.tables.headers import as_string
from wlkit.encoders.image_set import ImageSet
from wlkit.encoders.photos import SUFFIXES

SIZE = 1024  # pixels on the longer side, at most


def renamed(X: pd.DataFrame | ImageSet) -> pd.DataFrame:
    """The table with each image as the path of its copy, and without ids that name images."""
    if isinstance(X, ImageSet):
        return pd.DataFrame({"photo": _names(X)})
    table, columns = X.copy(), _image_columns(X)
    for column in columns:
        paths = X[column].dropna().unique()
        table[column] = X[column].map(dict(zip(paths, _names(ImageSet(paths)), strict=True)))
    ids_are_images = columns and as_string(X.index[0]).lower().endswith(SUFFIXES)
    return table.reset_index(drop=True) if ids_are_images else table


def write(X: pd.DataFrame | ImageSet, folder: Path) -> None:
    """Make the copies that `renamed` names. They have none of the originals' metadata."""
    if isinstance(X, pd.DataFrame):
        X = ImageSet(path for column in _image_columns(X) for path in X[column].dropna())
    for row, name in enumerate(_names(X)):
        image = X.open(row, at_least=SIZE)
        image.thumbnail((SIZE, SIZE))
        image.info.clear()
        with replacing(folder / name) as scratch:
            image.save(scratch, "JPEG", quality=90)


def are_named_in(sheet: pd.DataFrame) -> bool:
    return any(as_string(cell).startswith(f"{AUDIT_IMAGES}/") for cell in sheet.to_numpy().flat)


def _names(images: ImageSet) -> list[str]:
    """A name comes from the image's content, so it is found again wherever the image has moved."""
    return [f"{AUDIT_IMAGES}/{digest[:16]}.jpg" for digest in images.digests()]


def _image_columns(X: pd.DataFrame) -> list[str]:
    firsts = {name: next(iter(column.dropna()), None) for name, column in X.items()}
    return [
        name
        for name, cell in firsts.items()
        if isinstance(cell, os.PathLike) and Path(cell).suffix.lower() in SUFFIXES
    ]
