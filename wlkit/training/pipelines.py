"""A method inside a scikit-learn pipeline or search."""

from typing import Any

from sklearn.base import BaseEstimator


def method_in(model: BaseEstimator) -> Any:
    """The method itself, if `model` is a scikit-learn pipeline or search around one."""
    if hasattr(model, "steps"):
        return method_in(model.steps[-1][1])
    inner = getattr(model, "best_estimator_", getattr(model, "estimator", None))
    return model if inner is None else method_in(inner)


def chosen_by_search(model: BaseEstimator) -> dict[str, Any]:
    """The settings that a fitted search chose, if `model` is one or ends in one."""
    if hasattr(model, "steps"):
        return chosen_by_search(model.steps[-1][1])
    return dict(getattr(model, "best_params_", {}))
