"""The interface that every method offers, whether or not it learns by gradients."""

import dataclasses
import inspect
import os
from abc import ABC
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from torch import Tensor, nn

from wlkit._util.checks import (
    as_matrix,
    check_number,
    check_same_columns,
    check_same_order,
    check_same_units,
    column_names,
    first_few,
    units_of,
    warn,
)
from wlkit.labels.encoding import (
    ABSENT,
    PRESENT,
    RECODED,
    as_weak,
    check_spelling,
    looks_recoded,
    wrong_kind,
)
from wlkit.labels.ranking import weak_score
from wlkit.training import decisions, saving
from wlkit.training.decisions import (
    Thresholds,
    fit_thresholds,
    sample_rows,
    shown_cardinality,
    with_mean_count,
)
from wlkit.training.inputs import Features, TableInput, TensorInput
from wlkit.training.loop import Means
from wlkit.training.scaling import Scaler

if TYPE_CHECKING:
    from wlkit.training.checkpoints import Checkpoint


class Best(NamedTuple):
    epoch: int
    tensors: dict[str, Tensor]


class FitState:
    """All the bookkeeping of one fit. What the fit learns is in the model's names that end in _."""

    # These exist only while it is training.
    X: Features
    weak: np.ndarray
    train_rows: np.ndarray
    held_rows: np.ndarray
    optimizer: torch.optim.Optimizer
    grad_scaler: torch.amp.GradScaler
    checkpoint: "Checkpoint"

    def __init__(self, settings: dict[str, Any], input: TableInput) -> None:
        self.settings = settings  # as they were when the fit began
        self.input = input
        self.row_names: Any = None
        self.device = torch.device("cpu")
        self.history: list[dict[str, Any]] = []
        self.fitted = False  # a gradient method is, from the end of its first epoch
        self.extra_names: list[str] = []  # that a user's `setup` assigned, and do not end in _
        self.steps, self.means = 0, Means()  # of the current epoch
        self.first_loss: float | None = None
        self.best: Best | None = None

    @property
    def is_training(self) -> bool:
        return hasattr(self, "X")

    def count_step(self) -> None:
        self.steps += 1
        if self.first_loss is None and (terms := self.means.result()):
            self.first_loss = sum(map(abs, terms.values()))

    def end_training(self) -> None:
        """Let go of the training rows, and of all else that only training needs."""
        for name in inspect.get_annotations(FitState):
            vars(self).pop(name, None)
        self.steps, self.means, self.best = 0, Means(), None


@dataclass_transform(kw_only_default=True, eq_default=False)
class MethodBase(BaseEstimator, ABC):
    """Make each annotated class attribute a keyword-only argument of the constructor."""

    is_built_in: ClassVar[bool]
    _typed: frozenset[str]  # the settings that were given by name

    def __new__(cls, *_: Any, **settings: Any) -> Self:
        model = super().__new__(cls)
        model._typed = frozenset(settings)
        return model

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        inherited = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        for field in inherited:
            if field.name in vars(cls) and field.name not in inspect.get_annotations(cls):
                value = vars(cls)[field.name]
                raise TypeError(
                    f"{cls.__name__}.{field.name} has no annotation, so it would be ignored. "
                    f"Write `{field.name}: {type(value).__name__} = {value!r}`."
                )
        dataclasses.dataclass(kw_only=True, eq=False, repr=False)(cls)
        cls.is_built_in = cls.__module__.startswith("wlkit.")
        saving.CLASSES[cls.stored_name()] = cls
        cls._put_own_settings_first()

    @classmethod
    def _put_own_settings_first(cls) -> None:
        """In the signature that `help` and editors show, the inherited settings come last."""
        signature = inspect.signature(cls.__init__)
        if list(signature.parameters)[1:] != cls.setting_names():  # it has a constructor of its own
            return
        depth = {
            name: depth  # of the first ancestor that had this setting
            for depth, ancestor in enumerate(cls.__mro__)
            for name in inspect.get_annotations(ancestor)
        }
        self, *settings = signature.parameters.values()
        settings.sort(key=lambda setting: depth[setting.name])
        vars(cls.__init__)["__signature__"] = signature.replace(parameters=[self, *settings])

    def set_params(self, **settings: Any) -> Self:
        super().set_params(**settings)
        self._typed |= settings.keys()
        return self

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()  # which gives the constructor every setting
        twin._typed = self._typed
        return twin

    def chosen_settings(self) -> dict[str, Any]:
        """The settings that the user gave, in a call or in a class of their own.

        The playground and the papers' protocols set only the others.
        """
        classes = [cls for cls in type(self).__mro__ if issubclass(cls, MethodBase)]
        built_in = next(cls for cls in classes if cls.__module__.startswith("wlkit."))
        own = {name for cls in classes[: classes.index(built_in)] for name in vars(cls)}
        return {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name in self._typed | own or repr(value) != repr(getattr(built_in, name, None))
        }

    @classmethod
    def setting_names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]

    @classmethod
    def stored_name(cls) -> str:
        return f"{'wlkit' if cls.is_built_in else 'user'}.{cls.__name__}"


class Estimator(MethodBase):
    """What every method is: a scikit-learn estimator. To write one, subclass `Learner`.

    Parameters
    ----------
    decision_threshold : if given, `predict` gives the labels above this probability.
    cardinality : the mean number of true labels in a row, which weak labels cannot reveal.
        If given without a threshold, `predict` gives that many labels on average.
    scale : whether to learn the columns' scales in `fit`, so that their units do not matter.
    usually_present : labels to exempt from the check for misspellings, or True for all. That check
        stops `fit` at a label that is seldom absent and has nearly the name of a common one.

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
    _state = FitState({}, TableInput())  # each fit gives the model one of its own

    def fit(self, X: Any, weak: Any) -> Self:
        """Learn afresh from features and weak labels (1 present, -1 absent, 0 unknown).

        Ctrl-C stops it, and leaves the model at its best epoch so far, or else as it was before.
        Rows with no weak label are not trained on.
        """
        with self._undoing_a_failed_fit():
            features, known = self._start_fit(X, weak)  # check the input, and forget the last fit
            self.learn(self._learn_scales(features, known), known)
            self._state.fitted = True
            self._finish_fit()
        return self

    def learn(self, X: Features, weak: np.ndarray) -> None:
        """The method's work. `Learner` does it by gradient descent."""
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
    def _undoing_a_failed_fit(self) -> Iterator[None]:
        """If the block fails before it has a usable model, the last fit comes back."""
        earlier = dict(vars(self))
        try:
            yield
        except BaseException:
            if not self._state.fitted:
                self.__dict__ = earlier
            raise

    def _start_fit(self, X: Any, weak: Any) -> tuple[Features, np.ndarray]:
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

        self._reset(kind)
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
        return features, known

    def _reset(self, kind: TableInput) -> None:
        for name in [*self._learned(), *self._state.extra_names]:
            self.__dict__.pop(name, None)
        self._state = FitState(self.get_params(deep=False), kind)

    def _is_scaled(self) -> bool:
        return self._state.settings.get("scale") is True and self._state.input.is_scaled

    def _learn_scales(self, X: Features, weak: np.ndarray) -> Features:
        """Give the scaled rows, which are also kept for the rest of the fit."""
        if self._is_scaled() and self.scaler_ is None:  # a checkpoint may have brought one
            self.scaler_ = Scaler.fit(X.values, weak)
        self._state.X, self._state.weak = self._scaled(X), weak
        return self._state.X

    def _finish_fit(self) -> None:
        """Images are slow to score, so they get thresholds only if those will be used."""
        state = self._state
        if not state.is_training:
            return
        X, weak = state.X, state.weak
        state.end_training()
        has_cardinality = self.cardinality is not None or shown_cardinality(weak) is not None
        if state.fitted and (state.input.has_quick_scores or has_cardinality):
            self.thresholds_ = self._fit_thresholds(X, weak)

    def _rebuild(self) -> None:
        """In `wlkit.load`: make the modules into which the file's weights will go."""

    def _learned(self) -> dict[str, Any]:
        """The attributes whose names end in _, apart from any such setting."""
        learned = {name: value for name, value in vars(self).items() if name.endswith("_")}
        for name in self.setting_names():
            learned.pop(name, None)
        return learned

    def _parts(self) -> dict[str, nn.Module | Tensor]:
        """The modules and tensors among those. They are trained, moved to the device and saved."""
        return {k: v for k, v in self._learned().items() if isinstance(v, nn.Module | Tensor)}

    def _tensors(self) -> dict[str, Tensor]:
        """Every tensor in the parts, by name. These are the live tensors, not copies."""
        tensors: dict[str, Tensor] = {}
        for name, part in self._parts().items():
            if isinstance(part, Tensor):
                tensors[name] = part
            else:
                tensors |= part.state_dict(prefix=f"{name}.")
        return tensors

    @torch.no_grad()
    def _restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Go back to a copy of the tensors. One outside a module may have been replaced since."""
        live = self._tensors()
        for name, kept in tensors.items():
            now = live.get(name)
            alike = now is not None and now.shape == kept.shape and now.dtype == kept.dtype
            if alike or "." in name:
                live[name].copy_(kept)
            else:
                setattr(self, name, kept.to(self._state.device, copy=True))

    def _fit_thresholds(self, X: Features, weak: np.ndarray) -> Thresholds:
        return fit_thresholds(self.score_rows(X, sample_rows(len(X))), weak)

    def _thresholds(self) -> Thresholds | None:
        """Between epochs they are found afresh. A file before version 4 has none."""
        if self._state.is_training:
            return self._fit_thresholds(self._state.X, self._state.weak)
        return getattr(self, "thresholds_", None)

    def _shown_cardinality(self) -> float | None:
        if self._state.is_training:
            return shown_cardinality(self._state.weak)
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
