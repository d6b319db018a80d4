"""What Ctrl-C does to a fit."""

import inspect
import traceback
from typing import Any

from wlkit._checks import warn

# These compare one fit with others, and would take a part-trained model for a finished one.
SEARCHES = (
    *("sklearn.model_selection", "sklearn.feature_selection", "joblib", "optuna", "skopt"),
    *("wlkit.experiments", "wlkit.reproduction"),
)


def keep_or_raise(model: Any, epochs_done: int) -> None:
    """A fit of the user's own ends with its best model so far. One inside a search stops it."""
    frames = traceback.walk_stack(inspect.currentframe())
    callers = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    if not epochs_done or any(name.startswith(SEARCHES) for name in callers):
        raise KeyboardInterrupt
    done = f"{epochs_done} of {model.epochs} epochs"
    warn(f"Interrupted after {done}. The model is that of epoch {model.epoch_}.")
