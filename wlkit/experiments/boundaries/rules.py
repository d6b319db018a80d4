"""The decision rules that the playground offers, and naming the one that a model uses."""

from collections.abc import Callable
from functools import partial

import numpy as np

from wlkit.labels import PRESENT
from wlkit.training import Estimator, decisions

Rule = Callable[[np.ndarray], np.ndarray]

RULES: dict[str, Rule] = {
    "p > 0.5": partial(decisions.above_probability, threshold=0.5),
    "p > 0.75": partial(decisions.above_probability, threshold=0.75),
    "the top label": partial(decisions.top, count=1),
    "the top two labels": partial(decisions.top, count=2),
    "upper half of the range": partial(decisions.high_in_row, level=0.5),
    "top fifth of the range": decisions.top_fifth,
}
DEFAULT = "default"
FOR_PRESENT = "p > 0.5 for present labels"  # GDF and its like give nearly every label more
CHOICES = [DEFAULT, FOR_PRESENT, *RULES]


def rule_for(model: Estimator, choice: str) -> str:
    """A key of `RULES`, or `DEFAULT`."""
    if choice == FOR_PRESENT:
        return "p > 0.5" if tuple(model.learns_from) == (PRESENT,) else DEFAULT
    return choice


def own_answers(model: Estimator, logits: np.ndarray) -> np.ndarray:
    """A threshold for the cardinality suits only its own epoch, so the top labels replace it."""
    has_the_usual_rules = type(model).decide is Estimator.decide
    if has_the_usual_rules and model.cardinality and model.decision_threshold is None:
        return decisions.top(logits, model.cardinality).astype(np.int8)
    return model.decide(logits)


def name_of_own_rule(model: Estimator) -> str:
    """Found by trying it, so that it is right for a user's own method too."""
    if model.decision_threshold is not None:
        return f"p > {model.decision_threshold:g}"
    logits = np.random.default_rng(0).normal(0, 2, (200, len(model.label_names_)))
    answers = own_answers(model, logits)
    alike = (name for name, rule in RULES.items() if np.array_equal(rule(logits), answers))
    return next(alike, "its own rule")
