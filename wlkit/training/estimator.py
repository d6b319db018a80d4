"""The interface that every method offers, whether or not it learns by gradients."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from wlkit._checks import as_matrix, check_number, check_same_order, column_names, first_few, warn
from wlkit._encoding import ABSENT, PRESENT, RECODED, as_weak, looks_recoded
from wlkit._matching import check_same_columns
from wlkit._ranking import weak_score
from wlkit.training import decisions, saving
from wlkit.training.batches import Features, TableInput
from wlkit.training.state import State
from wlkit.training.subclassing import MethodBase
from wlkit.training.wrong_labels import wrong_kind


class Estimator(MethodBase):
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
    minds_the_scale: ClassVar[bool] = True  # of a table's columns
    input_ = "table"

    def fit(self, X: Any, weak: Any) -> Self:
        """Learn afresh from features and weak labels (1 present, -1 absent, 0 unknown)."""
        with self._starting_afresh(X, weak) as (features, known):
            self.learn(features, known)
            self._state.fitted = True
        return self

    def learn(self, X: Features, weak: np.ndarray) -> None:
        """A method without gradients does its work here, and keeps it in names that end in _."""
        raise NotImplementedError

    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        """The scores of these rows, by default all."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """A logit for each row and label, for ranking. They are not calibrated."""
        return self.score_rows(self._read_as_fitted(X))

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
        return weak_score(weak, scores)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `wlkit.load` opens."""
        self._check_fitted()
        saving.save(self, self._state, Path(path).expanduser())

    def adopt_state(self, state: State) -> None:
        """For `wlkit.load`, which fills a state from a file."""
        self._state = state

    @property
    def history_(self) -> pd.DataFrame:
        self._check_fitted()
        history = self._state.history
        return pd.DataFrame(history, pd.RangeIndex(1, len(history) + 1, name="epoch"))

    @property
    def classes_(self) -> np.ndarray:
        """The labels' positions, which scikit-learn asks of a multi-label classifier."""
        return np.arange(len(self.label_names_))

    def setup(self, X: Features, weak: np.ndarray) -> None:
        """A gradient method makes what it will learn here; see `Learner.setup`."""

    def check_settings(self) -> None:
        """Refuse settings that make no sense, before anything is changed."""

    def check_labels(self, weak: np.ndarray) -> None:
        """Refuse weak labels that the method cannot use."""
        if not weak.any():
            raise ValueError("weak is all 0 (unknown), so there is nothing to learn from.")
        for kind in (PRESENT, ABSENT):
            if kind not in self.learns_from and (weak == kind).any():
                raise wrong_kind(type(self).__name__, kind, weak)
        if ABSENT in self.learns_from and looks_recoded(weak):
            warn(f"Most entries of weak are present (1). {RECODED}")

    @contextmanager
    def _starting_afresh(self, X: Any, weak: Any) -> Iterator[tuple[Features, np.ndarray]]:
        """Check the input and begin a new state. If the block fails, the old state comes back."""
        known, kind = as_weak(weak), TableInput()
        if kind.accepts(X):
            features = kind.read(X, self)
            self._check_input(X, len(features), weak, known)
            if self.minds_the_scale:
                features.doubt()
        else:  # such input says how it is to be read, which is slow, so the checks come first
            self._check_input(X, len(X), weak, known)
            kind = X.input_kind(self)
            features = kind.read(X, self)

        earlier, self._state = self._state, State(self.get_params(deep=False), kind)
        self.n_rows_, self.n_features_in_ = features.shape
        self.label_names_ = column_names(weak) or list(range(known.shape[1]))
        self.input_ = kind.name
        if features.names:
            self.feature_names_in_ = np.fromiter(features.names, dtype=object)
        if isinstance(weak, pd.DataFrame):
            self._state.row_names = weak.index
        try:
            yield features, known
        except BaseException:
            self._state = earlier
            raise
        earlier.fitting = False

    def _check_input(self, X: Any, n_rows: int, weak: Any, known: np.ndarray) -> None:
        if n_rows != len(known):
            raise ValueError(
                f"X has {n_rows:,} rows but weak has {len(known):,}. "
                "Give a row of weak labels for each row of X, with 0 where nothing is known."
            )
        check_same_order("X", X, "weak", weak)
        if known.shape[1] < 2:
            raise ValueError("weak has only one column. Give a column for each possible label.")
        if isinstance(weak, pd.DataFrame) and weak.columns.has_duplicates:
            twice = first_few(weak.columns[weak.columns.duplicated()].tolist())
            raise ValueError(f"weak has more than one column named {twice}. Merge or rename them.")
        self._check_decision_settings(known.shape[1])
        self.check_settings()
        self.check_labels(known)
        if unlabelled := np.sum(~known.any(axis=1)):
            warn(f"{unlabelled:,} of {n_rows:,} rows have no weak label, and are not trained on.")

    def _read_as_fitted(self, X: Any) -> Features:
        self._check_fitted()
        kind, name = self._state.input, type(self).__name__
        if not kind.accepts(X):
            raise ValueError(f"This {name} was fitted on {kind.description}. Give it one.")
        features = kind.read(X, self)
        if features.names and hasattr(self, "feature_names_in_"):
            check_same_columns("X", features.names, self.feature_names_in_.tolist())
        if kind.has_fixed_width and features.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {features.shape[1]} columns, but {name} was fitted on "
                f"{self.n_features_in_}. Give the same features as to fit."
            )
        return features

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
        if not self._state.fitted:
            raise NotFittedError(f"This {type(self).__name__} is not fitted. Call fit first.")

    @cached_property
    def _state(self) -> State:
        return State()

    def __setattr__(self, name: str, value: Any) -> None:
        """As nn.Module collects its parameters, the state collects all that a fit assigns."""
        if name == "_state" or name in self.__dataclass_fields__:  # the fields are the settings
            super().__setattr__(name, value)
        elif name.endswith("_") or self._state.fitting or name in self._state.attributes:
            self._state.attributes[name] = value
        else:
            super().__setattr__(name, value)

    def __getattribute__(self, name: str) -> Any:
        state = super().__getattribute__("__dict__").get("_state")
        if state and name in state.attributes:
            return state.attributes[name]
        return super().__getattribute__(name)

    def __delattr__(self, name: str) -> None:
        if name in self._state.attributes:
            del self._state.attributes[name]
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._state.attributes]

    def __sklearn_is_fitted__(self) -> bool:
        return self._state.fitted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
