"""A plain scikit-learn classifier, made to learn from weak labels as a newcomer would."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from wlkit.labels.encoding import ABSENT, PRESENT, as_weak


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
