"""The interface that every method offers, whether or not it learns by gradients."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from wlkit._util.checks import (
    as_matrix,
    check_number,
    check_same_order,
    column_names,
    first_few,
    warn,
)
from wlkit._util.matching import check_same_columns, check_same_units, units_of
from wlkit.labels.encoding import ABSENT, PRESENT, RECODED, as_weak, looks_recoded
from wlkit.labels.ranking import weak_score
from wlkit.training import decisions, parts, saving
from wlkit.training.batches import Features, TableInput
from wlkit.training.scaling import Scaler
from wlkit.training.state import State
from wlkit.training.subclassing import MethodBase
from wlkit.training.tensor_input import TensorInput
from wlkit.training.thresholds import (
    Thresholds,
    fit_thresholds,
    sample_rows,
    shown_cardinality,
    with_mean_count,
)
from wlkit.training.wrong_labels import check_spelling, wrong_kind


class Estimator(MethodBase):
    """What every method is: a scikit-learn estimator. To write one, subclass `Learner`.

    Parameters
    ----------
    decision_threshold : if given, `predict` answers yes above this probability.
    cardinality : the mean number of true labels in a row, which weak labels cannot reveal.
        If given without a threshold, `predict` gives that many labels on average.
    scale : whether to learn the columns' scales in `fit`, so that their units do not matter.
    usually_present : labels that are no misspelling, or True for all. Without it, `fit` stops at a
        label that has few absent tags and nearly the name of a common one.

    Attributes
    ----------
    label_names_ : the columns of the weak labels, or their numbers.
    history_ : a DataFrame with a row for each epoch.
    scaler_ : the columns' scales, or None. Its `transform(X)` gives the rows that the method sees.
    thresholds_ : for each cardinality, the threshold that gives it on the training rows.
    input_ : what it was fitted on: a "table", "tensors", frozen features of "photos", or "pixels".
    """

    decision_threshold: float | None = None
    cardinality: float | None = None
    scale: bool = True
    usually_present: Sequence[Any] | bool = ()

    short_name: ClassVar[str | None] = None  # its key in `METHODS`, which a subclass inherits
    learns_from: ClassVar[tuple[int, ...]] = (PRESENT, ABSENT)
    gives_logits: ClassVar[bool] = True  # False if its scores only rank the labels
    _state = State()  # each fit gives the model one of its own

    def fit(self, X: Any, weak: Any) -> Self:
        """Learn afresh from features and weak labels (1 present, -1 absent, 0 unknown)."""
        with self._starting_afresh(X, weak) as (features, known):
            features = self._learn_scales(features, known)
            self.learn(features, known)
            self._learn_thresholds(features, known)
            self._state.fitted = True
            parts.finish(self)
        return self

    def learn(self, X: Features, weak: np.ndarray) -> None:
        """A method without gradients does its work here, and keeps it in names that end in _."""
        raise NotImplementedError

    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        """The scores of these rows, by default all."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """A logit for each row and label, for ranking. They are not calibrated.

        A model of images also takes a path, a PIL image, or a list of either.
        """
        return self.score_rows(self._read_as_fitted(X))

    @available_if(lambda model: model.gives_logits)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The sigmoid of each logit, which is what `decision_threshold` cuts.

        From weak labels these are not calibrated; see `wlkit.calibrate`.
        """
        return expit(self.decision_function(X).astype(float))

    def predict(self, X: Any) -> np.ndarray:
        """1 or 0 for each row and label: `decide(decision_function(X))`."""
        return self.decide(self.decision_function(X))

    def decide(self, logits: Any) -> np.ndarray:
        """Answer by `decision_threshold`, else by `cardinality`, else by `default_rule`."""
        logits = self._checked_logits(logits)
        if self.decision_threshold is not None:
            chosen = decisions.above_probability(logits, self.decision_threshold)
        elif self.cardinality is not None:
            chosen = self._by_cardinality(logits, self.cardinality)
        else:
            chosen = self.default_rule(logits)
        return chosen.astype(np.int8)

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        """Keep the labels in the upper half of their row's range of probabilities.

        Tags that say yes or no to every label of a row show the cardinality, and then that is used.
        """
        if (shown := self._shown_cardinality()) is not None:
            return self._by_cardinality(logits, shown)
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
        saving.save(self, Path(path).expanduser())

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

    def after_loading(self) -> None:
        """Called by `wlkit.load`, to bring what an older file holds up to date."""

    def check_settings(self) -> None:
        """Refuse settings that make no sense, before anything is changed."""

    def check_labels(self, weak: np.ndarray) -> None:
        """Refuse weak labels that the method cannot use."""
        if not weak.any():
            raise ValueError("weak is all 0 (unknown), so there is nothing to learn from.")
        for kind in (PRESENT, ABSENT):
            if kind not in self.learns_from and (weak == kind).any():
                raise wrong_kind(type(self).__name__, kind, weak)

    @contextmanager
    def _starting_afresh(self, X: Any, weak: Any) -> Iterator[tuple[Features, np.ndarray]]:
        """Check the input and forget the last fit. If the block fails, the last fit comes back."""
        known, kind = as_weak(weak), TableInput()
        if kind.accepts(X):
            if TensorInput.suits(X, getattr(self, "network", None)):
                kind = TensorInput()
            features = kind.read(X, self)
            self._check_input(X, len(features), weak, known)
        else:  # such input says how it is to be read, which is slow, so the checks come first
            self._check_input(X, len(X), weak, known)
            kind = X.input_kind(self)
            features = kind.read(X, self)

        earlier = dict(vars(self))
        for name in parts.learned(self) if "_state" in earlier else ():
            delattr(self, name)
        self._state = State(self.get_params(deep=False), kind, frozenset([*vars(self), "_state"]))
        self.n_rows_, self.n_features_in_ = features.shape
        self.label_names_ = column_names(weak) or list(range(known.shape[1]))
        self.input_ = kind.name
        self.scaler_: Scaler | None = None
        if features.names:
            self.feature_names_in_ = np.fromiter(features.names, dtype=object)
        if units := units_of(X):
            self.units_ = units
        if isinstance(weak, pd.DataFrame):
            self._state.row_names = weak.index
        try:
            yield features, known
        except BaseException:
            self.__dict__ = earlier
            raise

    def _is_scaled(self, X: Features) -> bool:
        return self._state.settings.get("scale") is True and self._state.input.is_scaled(self, X)

    def _learn_scales(self, X: Features, weak: np.ndarray) -> Features:
        if self._is_scaled(X):
            self.scaler_ = Scaler.fit(X.values, weak)
        return self._scaled(X)

    def _learn_thresholds(self, X: Features, weak: np.ndarray) -> None:
        """Images are slow to score, so they get thresholds only if those will be used."""
        is_quick = self._state.input.has_quick_scores
        if is_quick or self.cardinality is not None or shown_cardinality(weak) is not None:
            self.thresholds_ = self._fit_thresholds(X, weak)

    def _fit_thresholds(self, X: Features, weak: np.ndarray) -> Thresholds:
        return fit_thresholds(self.score_rows(X, sample_rows(len(X))), weak)

    def _thresholds(self) -> Thresholds | None:
        """Between epochs they are found afresh. A file before version 4 has none."""
        run = self._state.run
        return self._fit_thresholds(run.X, run.weak) if run else getattr(self, "thresholds_", None)

    def _shown_cardinality(self) -> float | None:
        if run := self._state.run:
            return shown_cardinality(run.weak)
        return self.thresholds_["cardinality"] if hasattr(self, "thresholds_") else None

    def _by_cardinality(self, logits: np.ndarray, cardinality: float) -> np.ndarray:
        if thresholds := self._thresholds():
            return with_mean_count(logits, thresholds, cardinality)
        return decisions.top(logits, cardinality)

    def _scaled(self, X: Features) -> Features:
        return Features(self.scaler_.transform(X.values)) if self.scaler_ else X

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
        if type(self).scale is True and not isinstance(self.scale, bool):
            raise ValueError(f"scale must be True or False; got {self.scale!r}.")
        self.check_settings()
        self.check_labels(known)
        # scikit-learn's recoding gives a bare array, so a DataFrame is as the user made it.
        if ABSENT in self.learns_from and isinstance(weak, np.ndarray) and looks_recoded(known):
            raise ValueError(
                f"Most entries of weak are present (1). {RECODED} If they are right, give them as "
                "pandas.DataFrame(weak)."
            )
        names = column_names(weak) or list(range(known.shape[1]))
        check_spelling(known, names, self.usually_present)
        if unlabelled := np.sum(~known.any(axis=1)):
            warn(f"{unlabelled:,} of {n_rows:,} rows have no weak label, and are not trained on.")

    def _read_as_fitted(self, X: Any) -> Features:
        return self._scaled(self._read_unscaled(X))

    def _read_unscaled(self, X: Any) -> Features:
        self._check_fitted()
        kind, name = self._state.input, type(self).__name__
        if not kind.accepts(X):
            raise ValueError(f"This {name} was fitted on {kind.description}. {kind.remedy}")
        check_same_units(X, getattr(self, "units_", {}))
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

    def __sklearn_is_fitted__(self) -> bool:
        return self._state.fitted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
