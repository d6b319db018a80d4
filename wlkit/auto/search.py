"""Cross-validation on weak labels: each view's penalty, and then each model's share."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from wlkit.auto.features import View
from wlkit.auto.linear import AnnotatorLikelihood, fit_linear, logits_of
from wlkit.methods.likelihood import COUNT_WEIGHT

PRIOR_STDS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0)
EVENNESS = 4.0  # the nats of likelihood that the shares give up for a nat of entropy
LEAST_SHARE = 0.03
FEW_TAGS = 20


@dataclass
class Candidate:
    view: View
    annotator: AnnotatorLikelihood
    prior_std: float
    loss: float  # on held-out rows, in all
    logits: Tensor | None  # of each row, when it was held out
    weights: Tensor | None  # of one fold, as a start for the final fit
    share: float = 0.0


class Blend(NamedTuple):
    """The logits are scale × (the shares' average of the models' logits) + shift."""

    shares: np.ndarray
    scale: float
    shift: float
    loss: float


def held_rows(n_rows: int, folds: int) -> list[np.ndarray]:
    """A mask for each fold. The rows have been shuffled already."""
    return [np.arange(n_rows) % folds == fold for fold in range(folds)]


def are_few(weak: np.ndarray, cardinality: float) -> bool:
    """An absent label is counted as cardinality / labels of a present one."""
    return np.sum(weak == 1) + np.sum(weak == -1) * cardinality / weak.shape[1] < FEW_TAGS


def try_prior_stds(
    view: View,
    table: Any,
    weak: np.ndarray,
    annotator: AnnotatorLikelihood,
    annotators: Sequence[AnnotatorLikelihood],
    folds: int,
    deadline: float,
    given: Sequence[Tensor] | None = None,
) -> list[Candidate]:
    """Loosen the penalty until the held-out loss rises. Only the best two keep their logits.

    `given` has, for each fold, logits of every row that were learned without that fold. A few
    weak labels would only add noise to those, so they get the tightest penalty alone.
    """
    held = held_rows(len(weak), folds)
    starts: list[Tensor | None] = [None] * folds
    trials: list[Candidate] = []
    for prior_std in (
        PRIOR_STDS[:1] if given and are_few(weak, annotator.cardinality) else PRIOR_STDS
    ):
        began, logits = time.monotonic(), torch.empty(weak.shape)
        for fold, out in enumerate(held):
            fixed = given[fold][~out] if given else None
            weights = fit_linear(
                table[~out], weak[~out], annotator, prior_std, starts[fold], deadline, fixed
            )
            starts[fold], logits[out] = weights, logits_of(table[out], weights)
            if given:
                logits[out] += given[fold][out]
        loss = blend([logits], weak, annotators).loss
        trials.append(Candidate(view, annotator, prior_std, loss, logits, starts[0]))
        for worse in sorted(trials, key=lambda trial: trial.loss)[2:]:
            worse.logits = worse.weights = None
        next_ends = 2 * time.monotonic() - began
        if next_ends > deadline or loss > min(trial.loss for trial in trials):
            break
    return trials


def share_out(
    trials: Sequence[Candidate], weak: np.ndarray, annotators: Sequence[AnnotatorLikelihood]
) -> Blend:
    """Set each trial's share, leaving out those that would get next to none."""
    rivals = [(trial, trial.logits) for trial in trials if trial.logits is not None]
    shares = blend([logits for _, logits in rivals], weak, annotators).shares
    rivals = [rivals[i] for i in np.flatnonzero(shares >= min(LEAST_SHARE, shares.max()))]
    best = blend([logits for _, logits in rivals], weak, annotators)
    for (trial, _), share in zip(rivals, best.shares, strict=True):
        trial.share = float(share)
    return best


def blended(trials: Sequence[Candidate], best: Blend) -> Tensor:
    """The held-out logits of the blend that `share_out` gave."""
    parts = [trial.share * trial.logits for trial in trials if trial.logits is not None]
    return best.scale * torch.stack(parts).sum(0) + best.shift


def blend(
    models: Sequence[Tensor], weak: np.ndarray, annotators: Sequence[AnnotatorLikelihood]
) -> Blend:
    """The average of held-out logits that makes the weak labels most likely (stacking).

    Weak labels say little, so the shares are pulled towards being equal. The free scale keeps a
    model that ranks well from losing because its logits are too large or too small.
    """
    logits, known, count = (
        torch.stack(list(models)),
        torch.from_numpy(weak),
        annotators[0].cardinality,
    )
    middle, unit = logits.mean(), 10 / math.sqrt(len(weak))
    free = torch.zeros(len(models) + 2, requires_grad=True)

    def parts() -> tuple[Tensor, Tensor, Tensor]:
        scale = (unit * free[-2]).clamp(-3, 3).exp()
        return free[:-2].log_softmax(0), scale, unit * free[-1] + middle * (1 - scale)

    def objective() -> Any:
        log_shares, scale, shift = parts()
        mixed = scale * torch.tensordot(log_shares.exp(), logits, 1) + shift
        losses, slopes = zip(
            *(annotator_model.loss(mixed.detach(), known) for annotator_model in annotators),
            strict=True,
        )
        penalty = (
            len(weak) * COUNT_WEIGHT * (mixed.sigmoid().sum() / len(weak) - count) ** 2
            + EVENNESS * (log_shares.exp() * log_shares).sum()
            + scale.log() ** 2 / 2
        )
        (free.grad,) = torch.autograd.grad(
            penalty + (mixed * sum(slopes)).sum() / len(annotators), free
        )
        return sum(losses) / len(annotators) + penalty.item()

    torch.optim.LBFGS(
        [free], max_iter=40, tolerance_change=0.002, line_search_fn="strong_wolfe"
    ).step(objective)
    log_shares, scale, shift = (part.detach() for part in parts())
    return Blend(log_shares.exp().numpy(), float(scale), float(shift), objective())


# Finding rows that are copies. On both sides of a fold, they would reward learning by heart.

FEWEST_DISTINCT = 100  # a table with fewer different rows is one of categories
AGREEMENT = 0.9  # of the rows that are repeated, the share whose tags must be repeated too


def are_copies(X: Any, weak: np.ndarray) -> np.ndarray:
    """Which rows of a CSR matrix repeat both the features and the tags of an earlier row.

    Different examples can have the same features, and then each is evidence. So no row is a copy if
    the repeats often differ in their tags, or if the features are little more than a category.
    """
    rows = pd.DataFrame({"features": _hashes(X), "tags": _hashes(sparse.csr_matrix(weak))})
    rows = rows[weak.any(axis=1)]
    groups = rows.groupby("features")["tags"].agg(["size", "nunique"])
    agreement = (groups.loc[groups["size"] > 1, "nunique"] == 1).mean()

    is_copy = np.zeros(len(weak), bool)
    if agreement >= AGREEMENT and not _are_categories(X[rows.drop_duplicates("features").index]):
        is_copy[rows.index] = rows.duplicated()
    return is_copy


def _hashes(X: Any) -> np.ndarray:
    """A number for each row, which only equal rows share: a random projection."""
    return X @ np.random.default_rng(0).normal(size=X.shape[1])


def _are_categories(distinct: Any) -> bool:
    """Whether the rows are few, or half of their values are in columns that no other row has."""
    in_one_row = np.sum(distinct.getnnz(axis=0) == 1)
    return distinct.shape[0] < FEWEST_DISTINCT or 2 * in_one_row >= distinct.nnz
