"""LIFT: Zhang and Wu, TPAMI 2015."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances

from wlkit._util.checks import check_number
from wlkit.labels import ABSENT
from wlkit.training import Estimator, Features, decisions
from wlkit.training.loop import choose_seed

# Rows × centres grows with the square of the rows. These bound the time, and a label's memory.
MOST_DISTANCES, MOST_FOR_A_LABEL = 10**9, 2 * 10**8


class LIFT(Estimator):
    """For each label, describe an example by its distances to clusters of rows with and without it.

    Every candidate counts as present. Logistic regression on the distances stands in for the
    paper's SVM with Platt scaling, which is slow on large sets. At the default `ratio` it takes
    at most about 70,000 rows, and fewer if there are few labels.

    Parameters
    ----------
    ratio : each side gets this many centres for each row of the smaller side.
    iterations : the most steps of k-means.
    random_state : a seed.

    Attributes
    ----------
    centres_, owner_, weight_ : every centre, the label that it serves, and its coefficient.
    bias_ : each label's intercept.
    """

    short_name = "lift"

    ratio: float = 0.1
    iterations: int = 10
    random_state: int | None = None

    learns_from = (ABSENT,)

    def learn(self, X: Features, weak: np.ndarray) -> None:
        self.seed_, labelled = choose_seed(self.random_state), weak.any(axis=1)
        rows, candidates = X.as_sparse()[labelled], weak[labelled] != ABSENT
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            parts = [self._fit_label(rows, column) for column in candidates.T]
        centres, weights, biases = zip(*parts, strict=True)
        self.centres_ = torch.tensor(np.vstack(centres), dtype=torch.float32)
        self.owner_ = torch.tensor([j for j, weight in enumerate(weights) for _ in weight]).long()
        self.weight_ = torch.tensor(np.concatenate(weights), dtype=torch.float64)
        self.bias_ = torch.tensor(biases, dtype=torch.float64)

    def check_labels(self, weak: np.ndarray) -> None:
        super().check_labels(weak)
        n, absent = np.sum(weak.any(axis=1)), np.sum(weak == ABSENT, axis=0)
        distances = n * 2 * np.ceil(self.ratio * np.minimum(absent, n - absent))
        excess = max(distances.sum() / MOST_DISTANCES, distances.max() / MOST_FOR_A_LABEL)
        if excess > 1:
            raise ValueError(
                f"LIFT's cost grows with the square of the rows, and {n:,} are past its limit. "
                f"Give at most {n / excess**0.5:,.0f}, or a ratio under {self.ratio / excess:.2g}; "
                "or use GDF or AutoLearner."
            )

    def _fit_label(self, X: Any, positive: np.ndarray) -> tuple[Any, Any, float]:
        count = math.ceil(self.ratio * min(positive.sum(), (~positive).sum()))
        if count == 0:  # one side is empty, so the label gets a constant score
            odds = (positive.sum() + 0.5) / ((~positive).sum() + 0.5)
            return np.empty((0, X.shape[1])), np.empty(0), math.log(odds)
        kmeans = KMeans(
            count, init="random", n_init=1, max_iter=self.iterations, random_state=self.seed_
        )
        centres = np.vstack(
            [kmeans.fit(X[side]).cluster_centers_ for side in (positive, ~positive)]
        )
        distances = euclidean_distances(X.astype(float), centres)
        middle = distances.mean(axis=0)  # centring changes only the intercept, and is much quicker
        fitted = LogisticRegression().fit(distances - middle, positive)
        return centres, fitted.coef_[0], float(fitted.intercept_[0] - middle @ fitted.coef_[0])

    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        centres, scores = self.centres_.double(), []
        for x in X.chunks(rows):
            votes = torch.cdist(x.double(), centres) * self.weight_
            scores.append(self.bias_.repeat(len(x), 1).index_add(1, self.owner_, votes))
        return torch.cat(scores).numpy()

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        return decisions.top_fifth(logits)

    def check_settings(self) -> None:
        check_number("ratio", self.ratio, above=0, at_most=1)
        check_number("iterations", self.iterations, at_least=1, whole=True)
