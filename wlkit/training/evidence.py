"""How well a table's columns explain the weak labels, found without any training."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

PRIOR_VARIANCES = np.logspace(-5, 2, 29)  # of a weight, as a multiple of the noise's variance


def log_evidence(X: Any, weak: np.ndarray) -> float:
    """The log marginal likelihood of ridge regression at its best penalty, minus that of no model.

    Each column t of the standardised weak labels is taken to be normal, with the covariance
    σ²(I + aXXᵀ), where a is the weights' prior variance (Bishop 2006, Section 3.5). With the
    eigenvalues λ and the eigenvectors u of XXᵀ, and the best σ², twice its log-likelihood is

        -n log(1 - Σ (uᵀt)² / n × aλ / (1 + aλ)) - Σ log(1 + aλ).
    """
    n, d = X.shape
    targets = weak[:, weak.std(axis=0) > 0].astype(np.float32)
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)

    if d <= n:  # XᵀX has the same eigenvalues, and is smaller
        X = (X.toarray() if sparse.issparse(X) else X).astype(float)
        X -= X.mean(axis=0)
        eigenvalues, vectors = linalg.eigh(X.T @ X, driver="evd")
        explained = (vectors.T @ (X.T @ targets)) ** 2  # λ(uᵀt)²
    else:
        gram = X @ X.T
        gram = (gram.toarray() if sparse.issparse(gram) else gram).astype(float)
        gram -= gram.mean(axis=0)  # these two lines centre the columns of X
        gram -= gram.mean(axis=1, keepdims=True)
        eigenvalues, vectors = linalg.eigh(gram, driver="evd")
        explained = eigenvalues[:, None] * (vectors.T @ targets) ** 2

    a, eigenvalues = PRIOR_VARIANCES[:, None], eigenvalues.clip(min=0)
    unexplained = 1 - (a / (1 + a * eigenvalues)) @ explained / n  # for each a and each label
    complexity = np.log1p(a * eigenvalues).sum(axis=1, keepdims=True)
    return float((-n * np.log(unexplained.clip(min=1e-12)) - complexity).sum(axis=1).max() / 2)
