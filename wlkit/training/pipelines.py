"""A method inside a scikit-learn pipeline or search."""

from typing import Any


def method_in(model: Any) -> Any:
    """The method itself, if `model` is a scikit-learn pipeline or search around one."""
    if hasattr(model, "steps"):
        return method_in(model.steps[-1][1])
    inner = getattr(model, "best_estimator_", getattr(model, "estimator", None))
    return model if inner is None else method_in(inner)


def chosen_by_search(model: Any) -> dict[str, Any]:
    """The settings that a fitted search chose, if `model` is one or ends in one."""
    if hasattr(model, "steps"):
        return chosen_by_search(model.steps[-1][1])
    return dict(getattr(model, "best_params_", {}))
