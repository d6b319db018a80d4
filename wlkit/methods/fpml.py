"""fPML: Yu et al., ICDM 2018."""

import math
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from wlkit._util.checks import check_number
from wlkit.labels import ABSENT
from wlkit.training import Estimator, Features, decisions


class FPML(Estimator):
    """Clean the candidates C by a low-rank factorisation shared with X, and fit a sparse W to that.

    Our reading, with our own solver, of

        min ‖C - G Sᵀ‖² + λ₁ ‖X - G Fᵀ‖² + λ₂ ‖G Sᵀ - X W‖² + λ₃ ‖W‖₁

    The scores are X W, which are not logits. It draws no random numbers of its own.

    Parameters
    ----------
    rank : the number of columns of G; by default half the number of labels.
    feature_weight, fit_weight, sparsity : λ₁, λ₂ and λ₃.
    iterations : rounds of updating S, F, G and W. `history_` has the `objective` after each.
    """

    short_name = "fpml"
    gives_logits = False

    rank: int | None = None
    feature_weight: float = 1.0
    fit_weight: float = 1.0
    sparsity: float = 10.0
    iterations: int = 100

    learns_from = (ABSENT,)

    def learn(self, X: Features, weak: np.ndarray) -> None:
        labelled = weak.any(axis=1)
        candidates = (weak[labelled] != ABSENT).astype(float)
        rows = X.as_sparse()[labelled].astype(float)
        self.weight_ = torch.from_numpy(self._solve(rows, candidates))

    def _solve(self, X: Any, C: np.ndarray) -> np.ndarray:
        """Alternate over the blocks. G describes the rows, S the labels and F the features."""
        l1, l2, l3 = self.feature_weight, self.fit_weight, self.sparsity
        both = sparse.hstack([sparse.csr_matrix(C), math.sqrt(l1) * X], "csr")
        rank = min(self.rank or math.ceil(C.shape[1] / 2), *both.shape)
        G = randomized_svd(both, rank, random_state=0)[0]
        norm = 1.01 * randomized_svd(X, 1, random_state=0)[1][0]  # an estimate, so leave a margin
        step, ridge = 1 / (2 * l2 * max(norm**2, 1e-12)), 1e-8 * np.eye(rank)

        W, scores = np.zeros((X.shape[1], C.shape[1])), np.zeros_like(C)
        for _ in range(self.iterations):
            # S, F and G each solve a least-squares problem.
            target, inverse = C + l2 * scores, np.linalg.inv(G.T @ G + ridge)
            S = target.T @ G @ inverse / (1 + l2)
            F = X.T @ G @ inverse
            projected = X @ F
            gram = (1 + l2) * S.T @ S + l1 * F.T @ F + ridge
            G = (target @ S + l1 * projected) @ np.linalg.inv(gram)
            cleaned = G @ S.T

            # W takes a gradient step, and is then shrunk towards 0 (soft thresholding).
            W = W - 2 * step * l2 * (X.T @ (scores - cleaned))
            W = np.sign(W) * np.maximum(np.abs(W) - step * l3, 0)
            scores = X @ W

            # ‖X - G Fᵀ‖² is expanded, so that nothing of X's size is ever dense.
            x_error = np.sum(X.data**2) - 2 * np.sum(G * projected) + np.sum((G.T @ G) * (F.T @ F))
            label_error, fit_error = np.sum((C - cleaned) ** 2), np.sum((cleaned - scores) ** 2)
            objective = label_error + l1 * x_error + l2 * fit_error + l3 * np.abs(W).sum()
            self._state.history.append({"objective": float(objective)})
        return W

    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        return torch.cat([x.double() @ self.weight_ for x in X.chunks(rows)]).numpy()

    def default_rule(self, logits: np.ndarray) -> np.ndarray:
        return decisions.top_fifth(logits)

    def check_settings(self) -> None:
        if self.rank is not None:
            check_number("rank", self.rank, at_least=1, whole=True)
        check_number("feature_weight", self.feature_weight, at_least=0)
        check_number("fit_weight", self.fit_weight, above=0)
        check_number("sparsity", self.sparsity, at_least=0)
        check_number("iterations", self.iterations, at_least=1, whole=True)
