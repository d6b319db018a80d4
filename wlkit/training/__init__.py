"""What every method shares: the estimator's interface and the one training loop."""

from wlkit.training.estimator import Estimator
from wlkit.training.inputs import Batch, Features, Terms
from wlkit.training.learner import Learner
from wlkit.training.loop import DivergenceError

__all__ = [
    "Batch",
    "DivergenceError",
    "Estimator",
    "Features",
    "Learner",
    "Terms",
]
