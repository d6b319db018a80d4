"""A model that a few fully labelled rows have corrected."""

import copy
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy.special import expit, logit
from scipy.stats import bootstrap
from torch import Tensor

from wlkit import metrics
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
from wlkit.labels.simulation import Seed
from wlkit.metrics.ranking import by_row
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


class Correction(NamedTuple):
    slopes: np.ndarray
    shifts: np.ndarray
    threshold: float  # the probability above which the answer is yes

    def apply(self, logits: np.ndarray) -> np.ndarray:
        corrected = self.slopes * logits
        corrected += self.shifts  # in place, since the table may be large
        return corrected


class Calibrated:
    """What `wlkit.calibrate` returns.

    Attributes
    ----------
    model : the model underneath.
    decision_threshold : `predict` gives the labels above this probability. At first it is the one
        that predicts as many labels as the audited rows have. Set it to 0.5 for the fewest errors.
    quality_ : the table of `review.audit`. Each audited row was scored by a calibration that had
        not seen it.
    """

    def __init__(self, model: Any, correction: Correction, quality: pd.DataFrame) -> None:
        self.model, self.correction_, self.quality_ = model, correction, quality
        self.decision_threshold = correction.threshold

    def decision_function(self, X: Any) -> np.ndarray:
        """The corrected logit of each row and label."""
        return self.correction_.apply(self.model.decision_function(X))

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
        corrected[held] = correction.apply(logits[held])
        answers[held] = decisions.above_probability(corrected[held], correction.threshold)
    return audit(truth, corrected, answers)


# The mathematics of calibration: a slope and a shift for each label's logit.

# The priors' standard deviations. A label's own terms stay near 0 unless the audit insists.
SHARED_SPREAD, OWN_SLOPE_SPREAD, OWN_SHIFT_SPREAD = 2.0, 0.25, 1.0


def fit_correction(logits: np.ndarray, truth: np.ndarray) -> Correction:
    """Logistic regression from a model's logits to the truth (Platt scaling), with priors.

    A logit is its label's mean, plus the row's difference from that mean. Both are standardised,
    since some models' logits are far larger than others'. Then for label j

        corrected = exp(a + aⱼ) × difference + c × meanⱼ + b + bⱼ

    where a, b and c are shared. The slope is positive, so a label's rows keep their order.
    """
    means = logits.mean(axis=0)
    unit = float((logits - means).std())
    unit = unit if unit > 1e-6 else 1.0  # the model may ignore the features
    difference = torch.tensor((logits - means) / unit)
    mean = torch.tensor((means - means.mean()) / max(float(means.std()), unit))
    base_rate = float(logit((truth.sum() + 1) / (truth.size + 2)))
    target = torch.tensor(truth, dtype=torch.float64)

    shared = torch.zeros(3, dtype=torch.float64, requires_grad=True)
    own = torch.zeros(2, len(means), dtype=torch.float64, requires_grad=True)

    def line() -> tuple[Tensor, Tensor]:
        a, b, c = SHARED_SPREAD * shared
        a_own, b_own = OWN_SLOPE_SPREAD * own[0], OWN_SHIFT_SPREAD * own[1]
        return (a + a_own).clamp(max=10).exp(), c * mean + base_rate + b + b_own

    def objective() -> Any:
        slopes, shifts = line()
        corrected = slopes * difference + shifts
        loss = F.binary_cross_entropy_with_logits(corrected, target, reduction="sum")
        loss = loss + (shared.square().sum() + own.square().sum()) / 2
        shared.grad, own.grad = torch.autograd.grad(loss, [shared, own])
        return loss.item()

    torch.optim.LBFGS(
        [shared, own], max_iter=200, tolerance_change=1e-6, line_search_fn="strong_wolfe"
    ).step(objective)
    slopes, shifts = (part.detach().numpy() for part in line())
    slopes, shifts = slopes / unit, shifts - slopes / unit * means  # for the logits as they come
    return Correction(slopes, shifts, _matching_count(expit(slopes * logits + shifts), truth))


def _matching_count(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The threshold that gives these rows as many yeses as they have true labels, or nearest so."""
    values, counts = np.unique(probabilities, return_counts=True)
    edges = np.concatenate([[0], values, [1]])
    thresholds = (edges[:-1] + edges[1:]) / 2
    yeses = truth.size - np.concatenate([[0], counts.cumsum()])
    return float(thresholds[np.abs(yeses - truth.sum()).argmin()].clip(1e-9, 1 - 1e-9))


# An audit: a small random sample, labelled in full, says how good a model is.

RESAMPLES = 2000


def audit(
    Y: Any,
    scores: Any = None,
    predictions: Any = None,
    level: float = 0.95,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """The cardinality and, given `scores`, the metrics, each with a bootstrap interval.

    `Y` holds the true labels of a random sample of rows. mAP is left out, because a small sample
    overstates it. `predictions` add the Hamming loss, and the precision and recall over all the
    labels together. Below about 30 rows the intervals are too narrow.
    """
    check_number("level", level, above=0, below=1)
    truth = as_truth(Y)
    if len(truth) < 2:
        raise ValueError("An audit needs at least two rows. Label about a hundred.")
    each = {"cardinality": truth.sum(axis=1).astype(float)}
    if scores is not None:
        each |= by_row(Y, scores)
    shares = {}
    if predictions is not None:
        metrics.hamming_loss(Y, predictions)  # checks that they match
        yes = as_truth(predictions)
        each["hamming_loss"] = np.mean(truth != yes, axis=1)
        right = np.sum((truth == 1) & (yes == 1), axis=1)
        shares = {"precision": (right, yes.sum(axis=1)), "recall": (right, truth.sum(axis=1))}
    options: dict[str, Any] = {"n_resamples": RESAMPLES, "confidence_level": level, "batch": 100}
    options |= {"method": "percentile", "random_state": np.random.default_rng(random_state)}
    table: dict[str, tuple] = {}
    for name, values in each.items():
        if len(values := values[~np.isnan(values)]) > 1:
            low, high = bootstrap([values], np.mean, **options).confidence_interval
            table[name] = (values.mean(), low, high, len(values))
    for name, (right, total) in shares.items():
        if total.any():
            resampled = bootstrap([right, total], _share, paired=True, **options)
            table[name] = (_share(right, total), *resampled.confidence_interval, len(truth))
    return pd.DataFrame.from_dict(table, "index", columns=["estimate", "low", "high", "rows"])


def _share(right: np.ndarray, total: np.ndarray, axis: int = -1) -> np.ndarray:
    return right.sum(axis) / np.maximum(total.sum(axis), 1)
