"""Taking in methods: ours by key, and the user's in any form. Every experiment uses this."""

import os
import pkgutil
import runpy
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

import wlkit
from wlkit import labels
from wlkit._util.checks import check_choice
from wlkit.experiments.baseline import Baseline
from wlkit.training import Estimator
from wlkit.training.pipelines import method_in


def _public_methods() -> dict[str, type[Estimator]]:
    classes = [
        getattr(wlkit, name) for name in wlkit.__all__ if name[0].isupper() and name != "METHODS"
    ]
    with_a_key = [cls for cls in classes if vars(cls).get("short_name")]
    in_order = sorted(with_a_key, key=lambda cls: (len(cls.learns_from), cls.learns_from))
    return {cls.short_name: cls for cls in in_order}


METHODS = _public_methods()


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
