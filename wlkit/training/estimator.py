"""The interface that every method offers, whether or not it learns by gradients."""

import dataclasses
import inspect
import os
import warnings
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from torch import Tensor, nn

from wlkit import metrics
from wlkit._checks import (
    as_matrix,
    check_number,
    check_same_columns,
    check_same_order,
    column_names,
    some,
)
from wlkit.images import ImageSet
from wlkit.labels import ABSENT, KIND_NAMES, PRESENT, as_weak
from wlkit.training import decisions
from wlkit.training.extraction import extract_features
from wlkit.training.features import Features

CLASSES: dict[str, type["Estimator"]] = {}
"""Every subclass defined so far, by `stored_name`. Loading a file imports nothing else."""

RECODED = (
    "If this is cross_val_predict(method='decision_function'), it has recoded the labels: "
    "use cross_validate(return_estimator=True, return_indices=True) instead."
)


def _looks_recoded(weak: np.ndarray) -> bool:
    """scikit-learn renumbers each column from 0, which turns -1 into 0 and 0 into 1."""
    return bool(weak.min() >= 0 and np.count_nonzero(weak) > weak.size / 2)


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Settings(BaseEstimator, ABC):
    """Make each annotated class attribute a keyword-only argument of the constructor."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        annotated = inspect.get_annotations(cls)
        for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
            if field.name in vars(cls) and field.name not in annotated:
                value = vars(cls)[field.name]
                raise TypeError(
                    f"{cls.__name__}.{field.name} has no annotation, so it would be ignored. "
                    f"Write `{field.name}: {type(value).__name__} = {value!r}`."
                )
        dataclasses.dataclass(kw_only=True, eq=False, repr=False)(cls)


class Estimator(_Settings):
    """What every method is: a scikit-learn estimator. To write one, subclass `Learner`.

    Parameters
    ----------
    decision_threshold : if given, `predict` answers yes above this probability.
    cardinality : the mean number of true labels in a row, which weak labels cannot reveal.
        If given without a threshold, `predict` answers yes for that many top labels (rounded).

    Attributes
    ----------
    label_names_ : the columns of the weak labels, or their numbers.
    history_ : a DataFrame with a row for each epoch.
    input_ : what it was fitted on: a "table", the frozen features of "photos", or "pixels".
    """

    decision_threshold: float | None = None
    cardinality: float | None = None

    learns_from: ClassVar[tuple[int, ...]] = (PRESENT, ABSENT)
    input_ = "table"
    _row_names = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        CLASSES[cls.stored_name()] = cls

    @abstractmethod
    def fit(self, X: Any, weak: Any) -> Self:
        """Learn afresh from features and weak labels (1 present, -1 absent, 0 unknown)."""

    def decision_function(self, X: Any) -> np.ndarray:
        """A logit for each row and label, for ranking. They are not calibrated."""
        self._check_fitted()
        if isinstance(X, ImageSet) == (self.input_ == "table") and self.input_ != "photos":
            wanted = "a table of features" if self.input_ == "table" else "an image set"
            raise ValueError(f"This {type(self).__name__} was fitted on {wanted}. Give it one.")
        features = self._features(X)
        if features.names and hasattr(self, "feature_names_in_"):
            check_same_columns("X", features.names, self.feature_names_in_.tolist())
        if features.shape[1] != self.n_features_in_ and self.input_ != "pixels":
            raise ValueError(
                f"X has {features.shape[1]} columns, but {type(self).__name__} was fitted on "
                f"{self.n_features_in_}. Give the same features as to fit."
            )
        return self._scores(features)

    def predict(self, X: Any) -> np.ndarray:
        """1 or 0 for each row and label: `decide(decision_function(X))`."""
        return self.decide(self.decision_function(X))

    def decide(self, logits: Any) -> np.ndarray:
        """Answer by `decision_threshold`, else by `cardinality`, else by `default_rule`."""
        logits = self._checked_logits(logits)
        if self.decision_threshold is not None:
            chosen = decisions.above_probability(logits, self.decision_threshold)
        elif self.cardinality is not None:
            chosen = decisions.top(logits, self.cardinality)
        else:
            chosen = self.default_rule(logits)
        return chosen.astype(np.int8)

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the labels in the upper half of their row's range of probabilities."""
        return decisions.high_in_row(logits, 0.5)

    def score(self, X: Any, weak: Any) -> float:
        """Agreement with weak labels, from 0 to 1; see `metrics.weak_score`."""
        scores = self.decision_function(X)
        check_same_order("X", X, "weak", weak)
        names = column_names(weak)
        if names and self.label_names_ != list(range(len(names))):
            check_same_columns("weak", names, self.label_names_)
        return metrics.weak_score(weak, scores)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `wlkit.load` opens."""
        from wlkit.training.storage import save  # that module needs this one

        self._check_fitted()
        save(self, path)

    @property
    def history_(self) -> pd.DataFrame:
        self._check_fitted()
        return pd.DataFrame(self._history, pd.RangeIndex(1, len(self._history) + 1, name="epoch"))

    @property
    def classes_(self) -> np.ndarray:
        """The labels' positions, which scikit-learn asks of a multi-label classifier."""
        return np.arange(len(self.label_names_))

    def setup(self, X: Features, weak: np.ndarray) -> None:
        """Create what the method will learn, as modules or tensors whose names end in `_`.

        `X.shape` is (rows, features), and `X[positions]` gives those rows as a tensor.
        Attributes named so are trained, kept with the best epoch, and saved. `wlkit.load` calls
        this with zeros of the original shapes, and then fills in the saved values.
        """

    def check_settings(self) -> None:
        """Refuse settings that make no sense, before anything is changed."""

    def check_labels(self, weak: np.ndarray) -> None:
        """Refuse weak labels that the method cannot use."""
        if not weak.any():
            raise ValueError("weak is all 0 (unknown), so there is nothing to learn from.")
        for kind in (PRESENT, ABSENT):
            if kind not in self.learns_from and (weak == kind).any():
                raise ValueError(self._wrong_kind(kind, weak))
        if ABSENT in self.learns_from and _looks_recoded(weak):
            warnings.warn(f"Most entries of weak are present (1). {RECODED}", stacklevel=4)

    @classmethod
    def stored_name(cls) -> str:
        ours = cls.__module__.startswith("wlkit.")
        return f"{'wlkit' if ours else 'user'}.{cls.__name__}"

    @abstractmethod
    def _scores(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray: ...

    def _wrong_kind(self, kind: int, weak: np.ndarray) -> str:
        wanted, given = KIND_NAMES[-kind], KIND_NAMES[kind]
        able = ", ".join(
            sorted(
                cls.__name__
                for name, cls in CLASSES.items()
                if name.startswith("wlkit.") and cls.learns_from == (kind,)
                if not inspect.isabstract(cls)
            )
        )
        opening = f"{type(self).__name__} learns from {wanted} labels ({-kind}), but "
        if (weak == -kind).any():
            return (
                f"{opening}{np.sum(weak == kind):,} of these are {given} ({kind}). Hide those "
                f"with weak * (weak == {-kind}), or hide the others and use one of {able}."
            )
        message = (
            f"{opening}these are all {given} ({kind}). "
            f"Use labels.from_tags({wanted}=...), or one of the methods {able}."
        )
        return f"{message} {RECODED}" if _looks_recoded(weak) else message

    def _check_input(self, X: Any, weak: Any) -> tuple[Features, np.ndarray]:
        known = as_weak(weak)
        examples = X if isinstance(X, ImageSet) else self._features(X)  # photos are slow, so last
        if len(examples) != len(known):
            raise ValueError(
                f"X has {len(examples):,} rows but weak has {len(known):,}. "
                "Give a row of weak labels for each row of X, with 0 where nothing is known."
            )
        check_same_order("X", X, "weak", weak)
        if known.shape[1] < 2:
            raise ValueError("weak has only one column. Give a column for each possible label.")
        if isinstance(weak, pd.DataFrame) and weak.columns.has_duplicates:
            twice = some(weak.columns[weak.columns.duplicated()].tolist())
            raise ValueError(f"weak has more than one column named {twice}. Merge or rename them.")
        self._check_decision_settings(known.shape[1])
        self.check_settings()
        self.check_labels(known)
        if unlabelled := np.sum(~known.any(axis=1)):
            warnings.warn(
                f"{unlabelled:,} of {len(known):,} rows have no weak label, "
                "and are not trained on.",
                stacklevel=3,
            )
        return (examples if isinstance(examples, Features) else self._features(X)), known

    def _features(self, X: Any) -> Features:
        return Features(extract_features(X), "photos") if isinstance(X, ImageSet) else Features(X)

    def _checked_logits(self, logits: Any) -> np.ndarray:
        values = as_matrix("logits", logits, "Give what decision_function returns.")
        self._check_decision_settings(values.shape[1])
        return values

    def _check_decision_settings(self, n_labels: int) -> None:
        if self.decision_threshold is not None:
            check_number("decision_threshold", self.decision_threshold, above=0, below=1)
        if self.cardinality is not None:
            check_number("cardinality", self.cardinality, above=0, at_most=n_labels)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted. Call fit first.")

    def _begin(self, X: Features, weak: Any) -> None:
        """Forget any earlier fit, and note what the data looks like."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._history: list[dict[str, float]] = []
        self._fitted = False
        self._fitted_with = self.get_params(deep=False)
        self.n_rows_, self.n_features_in_ = X.shape
        self.label_names_ = column_names(weak) or list(range(np.shape(weak)[1]))
        self._row_names = weak.index if isinstance(weak, pd.DataFrame) else None
        self.input_ = X.kind
        if X.names:
            self.feature_names_in_ = np.fromiter(X.names, dtype=object)

    def _build(self, X: Features, weak: np.ndarray) -> None:
        self.setup(X, weak)

    def _parts(self) -> dict[str, nn.Module | Tensor]:
        """The modules and tensors that the method has learned or remembers."""
        return {
            name: part
            for name, part in vars(self).items()
            if name.endswith("_") and isinstance(part, nn.Module | Tensor)
        }

    def _state(self) -> dict[str, Tensor]:
        """Every tensor in those parts, by name. These are the live tensors, not copies."""
        state: dict[str, Tensor] = {}
        for name, part in self._parts().items():
            state |= (
                {name: part} if isinstance(part, Tensor) else part.state_dict(prefix=f"{name}.")
            )
        return state

    @torch.no_grad()
    def _restore(self, state: dict[str, Tensor]) -> None:
        """Go back to a copy of `_state`. A bare tensor may have changed shape since."""
        live = self._state()
        for name, tensor in state.items():
            if "." in name or (name in live and live[name].shape == tensor.shape):
                live[name].copy_(tensor)
            else:
                setattr(self, name, tensor.to(getattr(self, "_device", "cpu")))

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_fitted", False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
