"""What every experiment shares: preparing one trial of a method, and summing trials up."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from wlkit import labels
from wlkit._baseline import Baseline
from wlkit._checks import check_choice

SIMULATORS = {"present": labels.single_positive, "absent": labels.complementary}


def method_in(model: Any) -> Any:
    """The method itself, if `model` is a scikit-learn pipeline or search around one."""
    if hasattr(model, "steps"):
        return method_in(model.steps[-1][1])
    inner = getattr(model, "best_estimator_", getattr(model, "estimator", None))
    return model if inner is None else method_in(inner)


def as_method(model: Any) -> Any:
    """Something that learns from weak labels: a plain classifier is wrapped, and a class made."""
    model = model() if isinstance(model, type) else model
    if hasattr(method_in(model), "decide"):
        return model
    if not (hasattr(model, "__sklearn_tags__") and is_classifier(model)):
        raise ValueError(
            "Each method must be a wlkit estimator, such as wlkit.AN(), or a scikit-learn "
            f"classifier; got {model!r}."
        )
    return Baseline(model)


def labels_for(model: Any, Y: pd.DataFrame, weak: pd.DataFrame) -> pd.DataFrame:
    """The weak labels, unless `model` is the ceiling."""
    return labels.full(Y) if getattr(method_in(model), "is_the_ceiling", False) else weak


def seeded(model: Any, seed: int, is_simulated: bool = True) -> Any:
    """An unfitted copy that uses `seed`, and shows no progress bar of its own.

    Simulated tags have no misspellings, so a label that is seldom absent is taken as it is.
    """
    copy = clone(model)
    wanted = {"random_state": seed, "progress": False}
    wanted |= {"usually_present": True} if is_simulated else {}
    own_names = {name: name.rpartition("__")[2] for name in copy.get_params()}  # in a pipeline too
    return copy.set_params(**{k: wanted[own] for k, own in own_names.items() if own in wanted})


def simulate_quietly(Y: pd.DataFrame, kind: str, seed: int, **simulator: Any) -> pd.DataFrame:
    """Weak labels, for a caller that reports the rows without any in its own way."""
    check_choice("kind", kind, SIMULATORS)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return SIMULATORS[kind](Y, random_state=seed, **simulator)


def plus_minus(mean: float, deviation: float, places: int = 3) -> str:
    if np.isnan(deviation):
        return f"{mean:.{places}f}"
    return f"{mean:.{places}f} ± {deviation:.{places}f}"


def summary(results: pd.DataFrame, *columns: str, by: str | list[str] = "method") -> pd.DataFrame:
    """Each of `columns` as "mean ± standard deviation" over the seeds, for reading."""

    def in_words(values: pd.Series) -> str:
        if values.isna().all():
            return "-"
        size = results[values.name].abs().max()  # one precision for the whole column
        if size >= 100 or values.dtype.kind == "i":
            return plus_minus(values.mean(), values.std(), 0)
        return plus_minus(values.mean(), values.std(), 3 if size < 5 else 1)

    return results.groupby(by, sort=False)[list(columns or ["average_precision"])].agg(in_words)
