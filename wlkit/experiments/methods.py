"""Taking in methods: ours by key, and the user's in any form. Every experiment uses this."""

import os
import pkgutil
import runpy
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from wlkit import labels
from wlkit._util.checks import check_choice
from wlkit.labels.encoding import ABSENT, PRESENT, as_weak
from wlkit.registry import METHODS
from wlkit.training.pipelines import method_in


def key_of(model: Any) -> str | None:
    """The key of the built-in method that a model is, holds, or descends from."""
    classes = (cls for cls in type(method_in(model)).__mro__ if cls in METHODS.values())
    return next((vars(cls)["short_name"] for cls in classes), None)


def by_name(given: Any) -> dict[str, Any]:
    """One method, a list or a dict, as a dict. Keys stay keys, and the rest go through `as_method`.

    A method in a list is named for its class, with a number if an earlier one has that name.
    """
    methods: dict[str, Any] = {}
    count: Counter[str] = Counter()
    for name, source in named_pairs(given):
        if isinstance(source, str) and not _is_an_import_path(source):
            methods[source if name is None else str(name)] = source
            continue
        model = as_method(source)
        if name is None:
            name = type(method_in(getattr(model, "classifier", model))).__name__
            count[name] += 1
            name = name if count[name] == 1 else f"{name} {count[name]}"
        methods[str(name)] = model
    return methods


def as_method(source: Any) -> Any:
    """An unfitted model that learns from weak labels.

    `source` is a key, an import path, a class, an estimator, a pipeline or search around one, or a
    plain scikit-learn classifier.
    """
    if isinstance(source, str) and _is_an_import_path(source):
        source = _imported(source)
    elif isinstance(source, str):
        check_choice("Each method", source, METHODS)
        source = METHODS[source]
    model = source() if isinstance(source, type) else source
    if hasattr(method_in(model), "decide"):
        return clone(model)
    if not (hasattr(model, "__sklearn_tags__") and is_classifier(model)):
        raise ValueError(
            "Each method must be a key of wlkit.METHODS, a wlkit estimator such as wlkit.AN(), or "
            f"a scikit-learn classifier; got {model!r}."
        )
    return Baseline(model)


def named_pairs(given: Any) -> list[tuple[Any, Any]]:
    """One thing, a list or a dict, as pairs of a name (or None) and a thing."""
    if isinstance(given, Mapping):
        return list(given.items())
    is_one = isinstance(given, str | pd.DataFrame | Pipeline) or hasattr(given, "get_params")
    if is_one or not isinstance(given, Iterable):
        return [] if given is None else [(None, given)]
    return [(None, each) for each in given]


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


def _is_an_import_path(text: str) -> bool:
    return ":" in text or ("." in text and all(word.isidentifier() for word in text.split(".")))


def _imported(path: str) -> Any:
    """`module:Name`, `module.Name` or `file.py:Name`."""
    file, _, name = os.path.expanduser(path).rpartition(":")
    folder = str(Path(file).resolve().parent if file.endswith(".py") else Path.cwd())
    sys.path.insert(0, folder)
    try:
        return runpy.run_path(file)[name] if file.endswith(".py") else pkgutil.resolve_name(path)
    except Exception as error:  # the user's file may raise anything
        raise ValueError(
            f"Could not import the method {path!r} ({type(error).__name__}: {error}). Write it as "
            "module:Class or file.py:Class."
        ) from error
    finally:
        sys.path.remove(folder)


# A plain scikit-learn classifier, made to learn from weak labels as a newcomer would.


class Baseline(BaseEstimator):
    """With present labels, the others count as absent. With absent ones alone, as present.

    A classifier for one label is fitted once for each.
    """

    learns_from = (PRESENT, ABSENT)

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Any, weak: Any) -> Self:
        known = as_weak(weak)
        target = known == PRESENT if (known == PRESENT).any() else known != ABSENT
        rows = np.flatnonzero(known.any(axis=1))
        self.fitted_ = _for_several_labels(clone(self.classifier))
        self.fitted_.fit(X.iloc[rows] if hasattr(X, "iloc") else X[rows], target[rows].astype(int))
        self.history_ = pd.DataFrame()  # it has no epochs
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The logit of its probability, or else its own score."""
        if not hasattr(self.fitted_, "predict_proba"):
            return np.asarray(self.fitted_.decision_function(X))
        p = self.fitted_.predict_proba(X)
        if isinstance(p, list):  # a table for each label, with a column for each class that it had
            pairs = zip(p, self.fitted_.classes_, strict=True)
            p = np.column_stack([table @ classes for table, classes in pairs])
        return logit(np.clip(np.asarray(p, float), 1e-300, 1 - 1e-16))

    def decide(self, logits: np.ndarray) -> np.ndarray:
        return (logits > 0).astype(np.int8)


def _for_several_labels(classifier: Any) -> Any:
    if isinstance(classifier, Pipeline):
        *before, (name, last) = classifier.steps
        return Pipeline([*before, (name, _for_several_labels(last))])
    tags = get_tags(classifier)
    is_able = tags.classifier_tags and tags.classifier_tags.multi_label
    if isinstance(classifier, OneVsRestClassifier) or is_able or tags.target_tags.multi_output:
        return classifier
    return OneVsRestClassifier(classifier)
