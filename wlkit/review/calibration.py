"""A model that a few fully labelled rows have corrected."""

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from wlkit._util.checks import (
    check_number,
    check_same_columns,
    check_same_order,
    column_names,
    first_few,
    warn,
)
from wlkit.labels.encoding import as_truth
from wlkit.labels.ranking import as_scores
from wlkit.review.audits import audit
from wlkit.review.correction import Correction, fit_correction
from wlkit.training import Estimator, decisions, saving
from wlkit.training.pipelines import method_in

FOLDS, FEWEST_ROWS = 10, 5
ABOUT_THE_INPUT = (
    "label_names_",
    "classes_",
    "input_",
    "kinds_",
    "feature_names_in_",
    "read_with_",
)


def calibrate(model: Any, X: Any, Y: Any) -> "Calibrated":
    """A new model, whose ranking, probabilities and answers are corrected by an audit.

    Weak labels cannot tell a rare label from one that is rarely mentioned. About a hundred rows
    with all their labels can. The result's `quality_` says how good it is.

    Parameters
    ----------
    model : any fitted method, or a pipeline that ends in one. It is copied, and not changed.
        A model that is calibrated already is calibrated afresh, by these rows alone.
    X, Y : a random sample of rows and their true labels. Leave these rows out of `fit`: a model
        does better on rows that it has seen, and would be trusted too far.

    Examples
    --------
    >>> import wlkit
    >>> train, audit = wlkit.datasets.discs(300).split(random_state=0)
    >>> weak = wlkit.labels.single_positive(train.Y, random_state=0)
    >>> model = wlkit.AN().fit(train.X, weak)
    >>> wlkit.calibrate(model, audit.X, audit.Y).predict(train.X).shape
    (240, 3)
    """
    model = model.model if isinstance(model, Calibrated) else model
    if not isinstance(method_in(model), Estimator):
        raise ValueError(f"model must be a fitted wlkit method; got a {type(model).__name__}.")
    truth = as_truth(Y)
    if np.shape(X)[0] != len(truth):
        raise ValueError(
            f"X has {np.shape(X)[0]:,} rows but Y has {len(truth):,}. Give just the audited rows; "
            "after review.read_audit those are X.iloc[Y.index]."
        )
    check_same_order("X", X, "Y", Y)
    logits = as_scores(model.decision_function(X))
    _check_audit(Y, truth, method_in(model).label_names_)
    return Calibrated(copy.deepcopy(model), fit_correction(logits, truth), _quality(logits, truth))


class Calibrated:
    """What `wlkit.calibrate` returns.

    Attributes
    ----------
    model : the model underneath.
    decision_threshold : `predict` answers yes above this probability. At first it is the one that
        gave the audited rows as many yeses as true labels. Set it to 0.5 for the fewest errors.
    quality_ : the table of `review.audit`. Each audited row was scored by a calibration that had
        not seen it.
    """

    def __init__(self, model: Any, correction: Correction, quality: pd.DataFrame) -> None:
        self.model, self.correction_, self.quality_ = model, correction, quality
        self.decision_threshold = correction.threshold

    def decision_function(self, X: Any) -> np.ndarray:
        """The corrected logit of each row and label."""
        return self.correction_.of(self.model.decision_function(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability that each label is true of each row."""
        return expit(self.decision_function(X))

    def predict(self, X: Any) -> np.ndarray:
        """1 or 0 for each row and label: `decide(decision_function(X))`."""
        return self.decide(self.decision_function(X))

    def decide(self, logits: Any) -> np.ndarray:
        """Answer yes above `decision_threshold`."""
        check_number("decision_threshold", self.decision_threshold, above=0, below=1)
        chosen = decisions.above_probability(as_scores(logits), self.decision_threshold)
        return chosen.astype(np.int8)

    def assumption(self) -> str:
        """What the answers of `predict` rest on."""
        return (
            f"Yes means a probability above {self.decision_threshold:.2g}. The probabilities "
            f"assume that new rows are like the {self._audited_rows()} audited ones."
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its calibration to one file, which `wlkit.load` opens."""
        if not isinstance(self.model, Estimator):
            raise ValueError(
                "A pipeline or a search cannot be saved. Calibrate the method itself, on the "
                "features that reach it; AutoLearner takes a table as it is."
            )
        calibration = self.correction_._asdict() | {
            "decision_threshold": self.decision_threshold,
            "quality": self.quality_.to_dict("index"),
        }
        saving.save(self.model, Path(path).expanduser(), calibration=calibration)

    def _audited_rows(self) -> int:
        return int(self.quality_["rows"].max())

    def __getattr__(self, name: str) -> Any:
        if name not in ABOUT_THE_INPUT:
            raise AttributeError(f"A calibrated model has no {name}. Its `model` may have.")
        return getattr(method_in(self.model), name)

    def __repr__(self) -> str:
        return f"{self.model!r}, calibrated on {self._audited_rows()} rows"


def restored(model: Estimator, saved: dict[str, Any], path: Path) -> Calibrated:
    """`model` with the calibration that `path` holds."""
    try:
        shape = (2, len(model.label_names_))
        slopes, shifts = np.array([saved["slopes"], saved["shifts"]], float).reshape(shape)
        quality = pd.DataFrame.from_dict(saved["quality"], "index")
        calibrated = Calibrated(model, Correction(slopes, shifts, saved["threshold"]), quality)
        calibrated.decision_threshold = saved["decision_threshold"]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"The calibration in {path} is damaged. Use another copy.") from error
    return calibrated


def _check_audit(Y: Any, truth: np.ndarray, names: list[Any]) -> None:
    if column_names(Y) and names != list(range(len(names))):
        check_same_columns("Y", Y.columns, names)
    if truth.shape[1] != len(names):
        raise ValueError(
            f"Y has {truth.shape[1]} columns, but the model has {len(names)} labels. Give a column "
            "for each, with zeros for a label that the audit never shows."
        )
    if len(truth) < FEWEST_ROWS:
        raise ValueError(f"An audit needs at least {FEWEST_ROWS} rows. Label about a hundred.")
    if truth.all() or not truth.any():
        raise ValueError("Every entry of Y is the same. Give the true labels, as 1 and 0.")
    if unseen := [names[j] for j in np.flatnonzero(truth.sum(axis=0) == 0)]:
        warn(
            f"The audit never shows {first_few(unseen)}, so it says only that these are rare. "
            "Audit more rows if they matter."
        )


def _quality(logits: np.ndarray, truth: np.ndarray) -> pd.DataFrame:
    """Cross-validation: each fold is corrected by the others."""
    corrected, answers = np.empty(logits.shape), np.empty(logits.shape, bool)
    for fold in range(min(FOLDS, len(truth))):
        held = np.arange(len(truth)) % FOLDS == fold
        correction = fit_correction(logits[~held], truth[~held])
        corrected[held] = correction.of(logits[held])
        answers[held] = decisions.above_probability(corrected[held], correction.threshold)
    return audit(truth, corrected, answers)
