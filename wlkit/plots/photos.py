"""Figures of photos: a gallery with captions, and where each label looks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from wlkit.datasets import ImageSet
from wlkit.plots import style

WIDTH = 2.4  # of one photo, in inches


def gallery(images: ImageSet, captions: Sequence[str], columns: int = 4) -> style.Figure:
    """Each photo above its caption."""
    if not len(images) or len(images) != len(captions):
        raise ValueError(
            f"Give at least one photo, and a caption for each; got {len(images)} and "
            f"{len(captions)}."
        )
    lines = max(caption.count("\n") for caption in captions) + 1
    rows, height = -(-len(images) // columns), _height(images) + 0.2 + 0.19 * lines
    figure, axes = style.canvas(columns, rows, size=(WIDTH * columns, height * rows))
    for row, caption in enumerate(captions):
        _show(axes[row], np.asarray(images[row]))
        axes[row].set_xlabel(caption, fontsize=10, parse_math=False)
    for ax in axes[len(images) :]:
        ax.set_visible(False)
    return figure


def attention(images: ImageSet, maps: np.ndarray, shown: pd.DataFrame) -> style.Figure:
    """A row for each photo: the photo, then the map of each label that `shown` marks with a 1.

    `maps` comes from `Learner.attention_maps`. A photo shows at most three labels.
    """
    if not len(images) == len(maps) == len(shown) > 0:
        raise ValueError("images, maps and shown must have the same rows, and at least one.")
    size = (4.3 * WIDTH, (_height(images) + 0.35) * len(images))
    figure, axes = style.canvas(4, len(images), size=size)
    for row, (first, *others) in enumerate(axes.reshape(-1, 4)):
        photo, labels = images[row], np.flatnonzero(shown.iloc[row] == 1)
        _show(first, np.asarray(photo))
        edges = (-0.5, photo.width - 0.5, photo.height - 0.5, -0.5)
        for ax, label in zip(others, labels, strict=False):
            _show(ax, np.asarray(photo.convert("L").convert("RGB")))
            ax.imshow(maps[row, label], "viridis", vmin=0, alpha=0.6, extent=edges)
            ax.set_title(f"label {shown.columns[label]}", fontsize=10, parse_math=False)
        for ax in others[len(labels) :]:
            ax.set_visible(False)
    scale = ScalarMappable(cmap="viridis")
    figure.colorbar(scale, ax=axes, label="attention, as a share of its peak", shrink=0.8)
    return figure


def _height(images: ImageSet) -> float:
    first = images[0]
    return WIDTH * min(1.0, first.height / first.width)


def _show(ax: Axes, pixels: np.ndarray) -> None:
    ax.imshow(pixels)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=style.GREY)
