"""Training curves that are drawn while a model trains. They are plain outputs, and no widget."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import pandas as pd
from IPython import get_ipython
from IPython.display import display

from wlkit import plots
from wlkit.training import Learner

Model = TypeVar("Model", bound=Learner)

DRAWING_SHARE = 0.02  # of the time, at most. Quick epochs are drawn several at once.
NOTHING = {"text/plain": ""}


def watch(model: Model, X: Any, weak: Any) -> Model:
    """Fit the model while its curves are drawn, and return it. The last figure stays.

    As in `fit`, an interruption leaves the model at its best epoch so far, and a `checkpoint` is
    resumed. Outside a notebook nothing is drawn.
    """
    if not isinstance(model, Learner):
        raise ValueError(
            f"watch takes a method that trains in epochs, such as wlkit.MIME(); got a "
            f"{type(model).__name__}. Use its fit."
        )
    with live_curves(keep=True) as draw, closing(model.fit_epochs(X, weak)) as epochs:
        for _ in epochs:
            draw(type(model).__name__, model)
    return model


@contextmanager
def live_curves(keep: bool = False) -> Iterator[Callable[[str, Learner], None]]:
    """Give `draw(name, model)`, to call after each epoch or to pass as `reproduce`'s `callback`.

    One figure has a line for each name. It is removed at the end, unless `keep` is true.
    """
    if get_ipython() is None:
        yield lambda name, model: None
        return
    curves = _Curves()
    try:
        yield curves.update
    finally:
        if keep and curves.is_behind:
            curves.draw()
        elif not keep:
            curves.output.update(NOTHING, raw=True)


class _Curves:
    def __init__(self) -> None:
        self.output = display(NOTHING, raw=True, display_id=True)
        self.histories: dict[str, pd.DataFrame] = {}  # not the models, which may fill a GPU
        self.epochs = 1
        self.next_drawing = 0.0
        self.is_behind = False

    def update(self, name: str, model: Learner) -> None:
        history = model.history_
        self.histories[name] = history.assign(kept=history.index == model.best_epoch_)
        self.epochs, self.is_behind = max(self.epochs, model.epochs), True
        if time.monotonic() >= self.next_drawing:
            self.draw()

    def draw(self) -> None:
        start = time.monotonic()
        self.output.update(plots.history(self.histories, epochs=self.epochs))
        self.next_drawing = start + (time.monotonic() - start) / DRAWING_SHARE
        self.is_behind = False
