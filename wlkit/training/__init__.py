"""What every method shares: the estimator's interface and the one training loop."""

from typing import Any

import wlkit
from wlkit.training.batches import Batch, Features, Terms
from wlkit.training.estimator import Estimator
from wlkit.training.learner import Learner
from wlkit.training.loop import DivergenceError, train_epoch

__all__ = [
    "Batch",
    "DivergenceError",
    "Estimator",
    "Features",
    "Learner",
    "Terms",
    "extract_features",
    "train_epoch",
]


def __getattr__(name: str) -> Any:
    if name == "extract_features":  # a released name for it; nothing in this package uses it
        return wlkit.extract_features
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
