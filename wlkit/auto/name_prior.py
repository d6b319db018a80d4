"""A prior from the labels' names, and how much weight the weak labels give it.

The names' own model is logit = a_j·z + b_j, where z is a row's standardised cosine to label j's
name. Each slope a_j is drawn towards one that all the labels share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from wlkit.auto.features import CHUNK_ROWS
from wlkit.auto.linear import AnnotatorLikelihood
from wlkit.auto.search import are_few, held_rows
from wlkit.methods.likelihood import COUNT_WEIGHT, prior_logit

# The priors' standard deviations. The shared slope's mean is 1, and the others' is 0.
SHARED_STD, OWN_STD = 1.0, 0.3
LEVEL_STD, BIAS_STD = 3.0, 2.0  # of the bias that the labels share, and of each one's own
LEAST_GAIN = 1.0  # in nats over all the held-out rows, without which the names are not used
LEAST_SLOPE = 0.5  # the same, for the mean slope
SHUFFLES, MOST_BETTER = 2000, 0.05
BENEFIT_OF_DOUBT = 4.0  # nats in the names' favour, when the weak labels are too few to judge them


class NamePrior(NamedTuple):
    slopes: np.ndarray
    biases: np.ndarray  # beyond the one that gives the cardinality

    def offset(self, z: np.ndarray) -> Tensor:
        return torch.from_numpy(z * self.slopes + self.biases)


def name_prior_by_fold(
    z: np.ndarray, weak: np.ndarray, annotators: Sequence[AnnotatorLikelihood], folds: int
) -> list[NamePrior] | None:
    """The trust that is learned with each fold held out, if it is borne out on that fold."""
    cardinality = annotators[0].cardinality
    if not are_few(weak, cardinality) and better_shuffles(z, weak) > MOST_BETTER:
        return None
    priors, loss = _cross_validate(z, weak, annotators, folds)
    _, loss_without = _cross_validate(0 * z, weak, annotators, folds)
    slope = np.mean([prior.slopes[z.any(axis=0)] for prior in priors])
    gain = loss_without - loss + benefit_of_doubt(weak, cardinality)
    return priors if gain >= LEAST_GAIN and slope >= LEAST_SLOPE else None


def better_shuffles(z: np.ndarray, weak: np.ndarray) -> float:
    """The share of shuffles of the names that suit the weak labels better: a permutation test.

    A wrong name can still help a common label, as "robots" does for vision. Absent labels would
    then earn the rare labels' names a trust that nothing has checked.
    """
    named = np.flatnonzero(z.any(axis=0))
    tags = weak[:, named] - weak[:, named].mean(axis=0, dtype=np.float32)
    suits = tags.T @ z[:, named] / (np.linalg.norm(tags, axis=0)[:, None] + 1e-9)  # label by name
    labels = np.arange(len(named))
    shuffles = np.random.default_rng(0).permuted(np.tile(labels, (SHUFFLES, 1)), axis=1)
    return float(np.mean(suits[labels, shuffles].sum(axis=1) > suits.trace() + 1e-4))


def benefit_of_doubt(weak: np.ndarray, cardinality: float) -> float:
    return BENEFIT_OF_DOUBT if are_few(weak, cardinality) else 0.0


def fit_name_prior(
    z: np.ndarray, weak: np.ndarray, annotators: Sequence[AnnotatorLikelihood]
) -> NamePrior:
    """The most probable slopes and biases."""
    (n, n_labels), count = z.shape, annotators[0].cardinality
    scores, known = torch.from_numpy(z), torch.from_numpy(weak)
    unit = min(1, 10 / n**0.5)  # so that L-BFGS's first step is of a sensible size
    shared, own = torch.zeros(2, requires_grad=True), torch.zeros(2, n_labels, requires_grad=True)

    def parts() -> tuple[Tensor, Tensor]:
        return 1 + unit * shared[0] + own[0], unit * shared[1] + own[1]

    def objective() -> Any:
        slopes, biases = parts()
        logits = slopes * scores + biases + prior_logit(n_labels, count)
        losses, gradients = zip(*(j.loss(logits.detach(), known) for j in annotators), strict=True)
        penalty = (
            n * COUNT_WEIGHT * (logits.sigmoid().sum() / n - count) ** 2
            + ((unit * shared / torch.tensor([SHARED_STD, LEVEL_STD])) ** 2).sum() / 2
            + ((own / torch.tensor([[OWN_STD], [BIAS_STD]])) ** 2).sum() / 2
        )
        total = penalty + (logits * sum(gradients)).sum() / len(annotators)
        shared.grad, own.grad = torch.autograd.grad(total, (shared, own))
        return sum(losses) / len(annotators) + penalty.item()

    torch.optim.LBFGS(
        [shared, own], max_iter=60, tolerance_change=0.002, line_search_fn="strong_wolfe"
    ).step(objective)
    slopes, biases = (part.detach().numpy() for part in parts())
    return NamePrior(slopes, biases)


def _cross_validate(
    z: np.ndarray, weak: np.ndarray, annotators: Sequence[AnnotatorLikelihood], folds: int
) -> tuple[list[NamePrior], float]:
    priors, logits = [], torch.empty(weak.shape)
    for out in held_rows(len(weak), folds):
        priors.append(fit_name_prior(z[~out], weak[~out], annotators))
        logits[out] = priors[-1].offset(z[out])
    logits += prior_logit(weak.shape[1], annotators[0].cardinality)
    return priors, float(np.mean([j.loss(logits, torch.from_numpy(weak))[0] for j in annotators]))


# Each row's likeness to each label's name: the z above.


@dataclass(frozen=True)
class Names:
    """The cosine of a row's embedding to each name, standardised for each label.

    A table may hold several embeddings in a row, such as a title's and an image's. Their cosines
    are added up, and an embedding of zeros, which stands for a gap, adds nothing.
    """

    name_starts: np.ndarray  # each embedding's first column
    name_vectors: np.ndarray  # (embeddings, labels, width)
    name_means: np.ndarray  # (embeddings, labels)
    name_deviations: np.ndarray  # of the sum, for each label

    @classmethod
    def fit(cls, X: Any, vectors_by_start: dict[int, np.ndarray]) -> Self:
        """Learn the scales from a CSR matrix. Rows without a weak label serve as well as any."""
        starts = np.array(list(vectors_by_start))
        vectors = np.stack([_contrasted(each) for each in vectors_by_start.values()])
        means = np.zeros(vectors.shape[:2], np.float32)
        for i, start in enumerate(starts):
            rows = X[:, start : start + vectors.shape[2]]
            if filled := np.count_nonzero(rows.getnnz(axis=1)):
                means[i] = vectors[i] @ np.ravel(normalize(rows).sum(axis=0)) / filled
        unscaled = cls(starts, vectors, means, np.ones(vectors.shape[1], np.float32))
        return cls(starts, vectors, means, unscaled.scores(X).std(axis=0).clip(1e-6))

    def scores(self, X: Any) -> np.ndarray:
        z = np.zeros((X.shape[0], len(self.name_deviations)), np.float32)
        for first in range(0, len(z), CHUNK_ROWS):
            rows = slice(first, first + CHUNK_ROWS)
            for i, start in enumerate(self.name_starts):
                vectors = self.name_vectors[i]
                units = normalize(X[rows, start : start + vectors.shape[1]].toarray())
                z[rows] += (units @ vectors.T - self.name_means[i]) * units.any(axis=1)[:, None]
        return z / self.name_deviations


def _contrasted(vectors: np.ndarray) -> np.ndarray:
    """Take away most of what the names share, since some rows are near to every name.

    With two labels nothing is taken, or a row could never be high for both.
    """
    is_named = np.abs(vectors).sum(axis=1) > 0
    share = max(0, 1 - 2 / is_named.sum())
    return ((vectors - share * vectors[is_named].mean(axis=0)) * is_named[:, None]).astype("f4")
