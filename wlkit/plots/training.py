"""Training curves."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from wlkit.plots import style
from wlkit.training.pipelines import method_in

PANELS = {
    "loss": "training loss",
    "weak_score": "weak score on held-out rows",
    "promoted": "labels promoted so far",
}
MOST_MARKED_EPOCHS = 20


def history(model: Any, epochs: int | None = None) -> style.Figure:
    """The loss, the held-out score and any promotions, by epoch. A ring marks the epoch kept.

    Parameters
    ----------
    model : a fitted gradient method, or a dict of them by name. A table like `history_` may stand
        in for a model. Methods have different losses, so compare their scores and not their losses.
    epochs : where the axis ends; by default at the last epoch.
    """
    named = model if isinstance(model, Mapping) else {type(method_in(model)).__name__: model}
    if not named:
        raise ValueError("Give a fitted model, or a dict that has at least one.")
    tables = {str(name): _history_of(each) for name, each in named.items()}
    columns = [c for c in PANELS if any(c in table for table in tables.values())]
    last = epochs or max(table.index.max() for table in tables.values())

    figure, axes = style.canvas(len(columns), size=(max(6.4, 3.5 * len(columns)), 3.2))
    lines = {}
    for ax, column in zip(axes, columns, strict=True):
        for look, (name, table) in zip(style.looks_of(list(tables)), tables.items(), strict=True):
            if column in table:
                marker = look.marker if last <= MOST_MARKED_EPOCHS or len(table) == 1 else ""
                cues = {"color": look.colour, "ls": look.line, "marker": marker, "ms": 4}
                (lines[style.literal(style.title_of(name))],) = ax.plot(table[column], **cues)
                if column == "weak_score" and "kept" in table:
                    _ring(ax, table.loc[table["kept"], column], look.colour)
        ax.set(xlabel="epoch", ylabel=PANELS[column], xlim=(0.5, last + 0.5))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        if column == "promoted":
            top = max(1, ax.get_ylim()[1])
            ax.set_ylim(-0.04 * top, top)
            ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if "weak_score" in columns and any("kept" in table for table in tables.values()):
        lines["epoch kept"] = _ring(axes[0], pd.Series(dtype=float), style.GREY)
    figure.legend(lines.values(), lines.keys(), **style.ABOVE)
    return figure


def _history_of(model: Any) -> pd.DataFrame:
    if isinstance(model, pd.DataFrame):
        table = model.set_index("epoch") if "epoch" in model else model
        table = table.dropna(axis="columns", how="all")
    else:
        model = method_in(getattr(model, "model", model))  # a calibrated model holds its method
        table = getattr(model, "history_", None) if hasattr(model, "epoch_") else None
        if table is not None:
            table = table.assign(kept=table.index == model.best_epoch_)
    if table is None or "loss" not in table:
        raise ValueError(
            f"This {type(model).__name__} has no loss by epoch. Give a gradient method, such as "
            "wlkit.MIME, after its fit."
        )
    return table


def _ring(ax: Axes, points: pd.Series, colour: str) -> Any:
    (line,) = ax.plot(points, "o", ms=11, mfc="none", mec=colour, mew=1.5)
    return line
