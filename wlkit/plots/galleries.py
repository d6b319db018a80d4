"""Pictures with captions, and where each label looks in an image."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from scipy.special import expit

from wlkit.encoders.images import ImageSet, as_images
from wlkit.plots import style
from wlkit.training.pipelines import method_in

WIDTH = 2.4  # of one image, in inches
MOST_IMAGES, MOST_LINES = 64, 6
GLOW = LinearSegmentedColormap.from_list("glow", ["#D55E0000", "#D55E0080", "#FFE100B3"])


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


def added_labels(
    images: ImageSet, tags: pd.DataFrame, added: Mapping[str, pd.DataFrame], columns: int = 4
) -> style.Figure:
    """A row for each kind of added label, such as "recovered": the first images that have one.

    `tags` are the weak labels, and each table of `added` is a mask of the same shape.
    """
    figure, axes = style.canvas(
        columns, len(added), size=(WIDTH * columns, (_height(images) + 0.6) * len(added))
    )
    for (kind, mask), row in zip(added.items(), axes.reshape(-1, columns), strict=True):
        if np.shape(mask) != tags.shape or len(tags) != len(images):
            raise ValueError(f"images, tags and {kind!r} must have the same rows and labels.")
        first = np.flatnonzero(np.any(mask, axis=1))[:columns]
        for ax, i in zip(row, first, strict=False):
            given, new = (
                ", ".join(map(str, tags.columns[np.asarray(t)[i] == 1])) for t in (tags, mask)
            )
            show(ax, images[i])
            caption = f"tagged: {given}\n{textwrap.fill(f'{kind}: {new}', 30)}"
            ax.set_xlabel(caption, fontsize=10, parse_math=False)
        for ax in row[len(first) :]:
            ax.set_axis_off()
        if not len(first):
            row[0].text(0, 0.5, f"{kind}: none", parse_math=False)
    return figure


def predictions(model: Any, images: Any, columns: int = 4) -> style.Figure:
    """Each image, above its predicted labels and their probabilities.

    `images` is a path, a PIL image, a list of either, or an `ImageSet`. The next best label follows
    in brackets. A method whose scores are no logits, such as ComRank, shows only the names.
    """
    images = _few(images)
    method, scores = method_in(model), model.decision_function(images)
    captions = []
    for row, is_predicted in zip(scores, method.decide(scores) == 1, strict=True):
        texts = [str(name) for name in method.label_names_]
        if hasattr(method, "predict_proba"):
            texts = [f"{text} {p:.2f}" for text, p in zip(texts, expit(row), strict=True)]
        order = np.argsort(-row, kind="stable")
        lines = [texts[j] for j in order if is_predicted[j]] or ["no label"]
        if len(lines) > MOST_LINES:
            lines[MOST_LINES - 1 :] = [f"and {len(lines) - MOST_LINES + 1} more"]
        lines += [f"({texts[j]})" for j in order if not is_predicted[j]][:1]
        captions.append("\n".join(lines))
    return _captioned(images, captions, min(columns, len(images)), _height(images))


def attention(
    images: Any, maps: Any, shown: Any, names: Sequence[Any] | None = None
) -> style.Figure:
    """A row for each image: the image, then where the model looks for each label in `shown`.

    Parameters
    ----------
    maps : from `Learner.attention_maps`. With a dict of them by name, each model gets a column,
        and each image and label a row.
    shown : 1 for each label to show, such as the true labels or the result of `predict`. An image
        shows at most three.
    names : of the labels, if `shown` is an array: `model.label_names_`.
    """
    images, shown = _few(images), pd.DataFrame(shown)
    by_model = maps if isinstance(maps, Mapping) else {"": maps}
    if any(np.shape(each)[:2] != shown.shape for each in by_model.values()) or len(images) != len(
        shown
    ):
        raise ValueError("images, maps and shown must have the same rows and labels.")
    names = list(shown.columns if names is None else names)

    rows: list[tuple[int, list[tuple[str, np.ndarray]]]] = []  # an image, and its titled maps
    for i in range(len(images)):
        labels = np.flatnonzero(shown.iloc[i] == 1)[:3]
        if isinstance(maps, Mapping):
            for j in labels:
                titled = [(f"{style.title_of(k)}: {names[j]}", m[i, j]) for k, m in maps.items()]
                rows.append((i, titled))
        else:
            rows.append((i, [(f"label {names[j]}", maps[i, j]) for j in labels]))
    if not rows:
        raise ValueError("shown marks no label. Give a 1 for each label whose map is wanted.")

    columns = 1 + max(len(titled) for _, titled in rows)
    side = min(WIDTH, 9.5 / columns)
    size = (side * columns + 1, (side / WIDTH * _height(images) + 0.35) * len(rows))
    figure, axes = style.canvas(columns, len(rows), size=size)
    for (i, titled), (first, *others) in zip(rows, axes.reshape(-1, columns), strict=True):
        show(first, images[i])
        for ax, (title, weights) in zip(others, titled, strict=False):
            _overlay(ax, images[i], weights)
            ax.set_title(title, fontsize=10, parse_math=False)
        for ax in others[len(titled) :]:
            ax.set_visible(False)
    colours = GLOW(np.linspace(0, 1, 64))
    on_grey = colours[:, 3:] * colours[:, :3] + (1 - colours[:, 3:]) * 0.7
    scale = ScalarMappable(cmap=ListedColormap(on_grey))
    figure.colorbar(scale, ax=axes, label="weight, as a share of its peak", fraction=0.03)
    return figure


def _overlay(ax: Axes, image: Any, weights: np.ndarray) -> None:
    """A smooth glow on the image in grey. Where the weight is low, the image shows through."""
    show(ax, image.convert("L").convert("RGB"))
    edges = (-0.5, image.width - 0.5, image.height - 0.5, -0.5)
    smooth: dict[str, Any] = {"interpolation": "bilinear", "interpolation_stage": "data"}
    ax.imshow(weights, GLOW, vmin=0, vmax=weights.max(), extent=edges, **smooth)


def _few(images: Any) -> ImageSet:
    images = as_images(images)
    if not 0 < len(images) <= MOST_IMAGES:
        raise ValueError(
            f"A figure shows from 1 to {MOST_IMAGES} images; got {len(images):,}. Give a few, such "
            "as images[:8]."
        )
    return images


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
    first_row = [images[i] for i in range(min(4, len(images)))]
    return WIDTH * min(1.0, max(image.height / image.width for image in first_row))
