"""A still figure of any fitted model's answers over a plane."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from wlkit._util.checks import as_matrix, check_same_columns, column_names, place
from wlkit.labels.encoding import as_truth
from wlkit.plots import label_sets, style
from wlkit.training.pipelines import method_in

CELLS = 240  # along a side


def decision_boundary(model: Any, X: Any, Y: Any = None) -> style.Figure:
    """What a fitted model answers all round the points `X`, which have two features.

    `Y` colours the points by their true labels. The model may be a pipeline, or any other
    classifier that has `predict`.
    """
    points, truth = points_in_a_plane(X, Y)
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high > low, 0.08 * (high - low), 1)
    across, up = np.linspace(low - margin, high + margin, CELLS).T
    grid: Any = np.column_stack([axis.ravel() for axis in np.meshgrid(across, up)])
    answers = model.predict(
        pd.DataFrame(grid, columns=column_names(X)) if column_names(X) else grid
    )
    if np.ndim(answers) == 1:  # one class for each row
        names, answers = list(model.classes_), np.asarray(answers)[:, None] == model.classes_
    else:
        names = getattr(method_in(model), "label_names_", list(range(answers.shape[1])))
    if truth is not None and names == list(range(truth.shape[1])):
        names = list(truth.columns)
    elif truth is not None and _is_classes(Y):
        truth = truth.reindex(columns=names, fill_value=0)
    elif truth is not None and (column_names(Y) or truth.shape[1] != len(names)):
        check_same_columns("Y", list(truth.columns), names)

    regions = label_sets.set_numbers(as_truth(answers, "The answers")).reshape(CELLS, CELLS)
    true_sets = regions[:0, 0] if truth is None else label_sets.set_numbers(truth)
    keys = label_sets.keys_for(list(map(str, names)), np.append(regions, true_sets))
    figure, (ax,) = style.canvas(size=(6.6, 4.4))
    extent = (across[0], across[-1], up[0], up[-1])
    ax.imshow(label_sets.region_pixels(keys, regions), origin="lower", extent=extent, aspect="auto")
    shown = label_sets.keys_in(keys, [regions, true_sets])
    if truth is None:
        ax.plot(*points.T, ".", color=style.INK, ms=2)
        shown.append(label_sets.Key(0, "a row of X", style.INK, "."))
    else:
        label_sets.draw_points(ax, keys, points, true_sets, size=4)
    x_name, y_name = map(label_sets.as_text, column_names(X) or ["x₁", "x₂"])
    ax.set(xlabel=x_name, ylabel=y_name)
    title = "regions: the answers" if truth is None else "regions: the answers\npoints: the truth"
    handles = [Line2D([], [], ls="", marker=key.marker, color=key.colour) for key in shown]
    words = [f" {label_sets.as_text(key.words)}" for key in shown]  # a first _ would hide it
    columns = 1 + len(shown) // 18
    figure.legend(handles, words, loc="outside right upper", title=title, ncols=columns)
    return figure


def points_in_a_plane(X: Any, Y: Any) -> tuple[np.ndarray, pd.DataFrame | None]:
    """A user's two features as an array, and true labels as a table of 0 and 1."""
    shape = X.shape if hasattr(X, "shape") else np.shape(X)
    if len(shape) != 2 or shape[1] != 2:
        raise ValueError(
            f"A plane needs exactly two features, but X has shape {tuple(shape)}. Choose two "
            "columns, or make a projection: sklearn.decomposition.PCA(2).fit_transform(X)."
        )
    points = as_matrix("X", X, "Give two numbers for each point.").astype(float)
    if not np.isfinite(points).all():
        where = place(X, *np.argwhere(~np.isfinite(points))[0])
        raise ValueError(f"X has a gap or an infinite value at {where}. Leave that row out.")
    if Y is None:
        return points, None
    if _is_classes(Y):
        classes = pd.Series(np.ravel(np.asarray(Y, dtype=object))).infer_objects()
        if classes.isna().any():
            raise ValueError(
                f"Y has no class in row {classes.isna().argmax()}. Leave that row out."
            )
        Y = pd.get_dummies(classes, dtype=np.int8)
    truth = pd.DataFrame(as_truth(Y).astype(np.int8), columns=column_names(Y))
    if len(truth) != len(points):
        raise ValueError(f"X has {len(points):,} rows but Y has {len(truth):,}. Give both whole.")
    return points, truth


def _is_classes(Y: Any) -> bool:
    """Whether `Y` has one class for each row, and not a column for each label."""
    cells = Y if hasattr(Y, "shape") else np.asarray(Y, dtype=object)
    if len(cells.shape) == 1 and any(map(pd.api.types.is_list_like, np.asarray(cells)[:1000])):
        raise ValueError("Y has a list in each row. labels.from_tags(present=Y) makes its columns.")
    return cells.shape[1:] in ((), (1,))
