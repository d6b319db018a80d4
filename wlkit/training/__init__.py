"""What every method shares: the estimator's interface and the one training loop."""

from wlkit.training.batches import Batch
from wlkit.training.estimator import Estimator
from wlkit.training.extraction import extract_features
from wlkit.training.learner import Learner
from wlkit.training.loop import DivergenceError, Terms, train_epoch

__all__ = [
    "Batch",
    "DivergenceError",
    "Estimator",
    "Learner",
    "Terms",
    "extract_features",
    "train_epoch",
]
