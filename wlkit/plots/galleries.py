"""Pictures with captions, and where each label looks in an image."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from wlkit.datasets import ImageSet
from wlkit.plots import style

WIDTH = 2.4  # of one image, in inches


def strips(X: np.ndarray, captions: Sequence[str], columns: int = 4) -> style.Figure:
    """Rows of `datasets.digits` as pictures, each with its caption."""
    return _captioned([as_strip(row) for row in np.asarray(X)], captions, columns, WIDTH / 3)


def gallery(images: ImageSet, captions: Sequence[str], columns: int = 4) -> style.Figure:
    """Each image above its caption."""
    if not len(images) or len(images) != len(captions):
        raise ValueError(
            f"Give at least one image, and a caption for each; got {len(images)} and "
            f"{len(captions)}."
        )
    return _captioned(images, captions, columns, _height(images))


def attention(images: ImageSet, maps: np.ndarray, shown: pd.DataFrame) -> style.Figure:
    """A row for each image: the image, then the map of each label that `shown` marks with a 1.

    `maps` comes from `Learner.attention_maps`. An image shows at most three labels.
    """
    if not len(images) == len(maps) == len(shown) > 0:
        raise ValueError("images, maps and shown must have the same rows, and at least one.")
    size = (4.3 * WIDTH, (_height(images) + 0.35) * len(images))
    figure, axes = style.canvas(4, len(images), size=size)
    for row, (first, *others) in enumerate(axes.reshape(-1, 4)):
        photo, labels = images[row], np.flatnonzero(shown.iloc[row] == 1)
        show(first, photo)
        edges = (-0.5, photo.width - 0.5, photo.height - 0.5, -0.5)
        for ax, label in zip(others, labels, strict=False):
            show(ax, photo.convert("L").convert("RGB"))
            ax.imshow(maps[row, label], "viridis", vmin=0, alpha=0.6, extent=edges)
            ax.set_title(f"label {shown.columns[label]}", fontsize=10, parse_math=False)
        for ax in others[len(labels) :]:
            ax.set_visible(False)
    scale = ScalarMappable(cmap="viridis")
    figure.colorbar(scale, ax=axes, label="attention, as a share of its peak", shrink=0.8)
    return figure


def as_strip(pixels: Any) -> np.ndarray:
    return np.reshape(np.asarray(pixels), (8, 24))


def show(ax: Axes, picture: Any) -> None:
    """An image in its own colours, or values from 0 to 1 as ink."""
    ax.imshow(np.asarray(picture), cmap="gray_r", vmin=0, vmax=1)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=style.GREY)


def _captioned(pictures: Any, captions: Sequence[str], columns: int, height: float) -> style.Figure:
    rows = math.ceil(len(pictures) / columns)
    height += 0.2 + 0.19 * max(caption.count("\n") + 1 for caption in captions)
    figure, axes = style.canvas(columns, rows, size=(WIDTH * columns, height * rows))
    for ax, picture, caption in zip(axes, pictures, captions, strict=False):
        show(ax, picture)
        ax.set_xlabel(caption, fontsize=10, parse_math=False)
    for ax in axes[len(pictures) :]:
        ax.set_visible(False)
    return figure


def _height(images: ImageSet) -> float:
    first = images[0]
    return WIDTH * min(1.0, first.height / first.width)
