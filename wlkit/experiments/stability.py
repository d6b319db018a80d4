"""Measuring stability: replace one training example, train again, and watch the loss."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.special import expit

from wlkit import labels
from wlkit._util.checks import check_number
from wlkit.datasets import Dataset
from wlkit.experiments.methods import seeded
from wlkit.theory.stability import CLIP
from wlkit.training import Learner


def stability_study(
    models: Mapping[str, Learner],
    data: Dataset,
    sizes: Iterable[int],
    seeds: Iterable[int] = range(3),
    replacements: int = 3,
) -> pd.DataFrame:
    """A lower estimate of each model's `stability`, and its `gap`, for each size `n` and seed.

    The models learn from one absent label a row, hold nothing out, and keep their seed when an
    example is replaced. The loss is GDF's, clipped as in the NMCB paper, for every model: NMCB's
    consistency term is no function of one example.

    `stability` is the largest change in that loss over the `replacements` tried, every row of
    `data` and every label that could be named absent. The true ξ is a maximum over all samples,
    so it is at least this. `gap` is the mean loss on unseen rows, minus that on the sample.
    """
    sizes, rows = list(sizes), []
    check_number("replacements", replacements, at_least=1, whole=True)
    for n in sizes:
        check_number(
            "Each size", n, at_least=replacements, below=len(data) - replacements, whole=True
        )
    for seed in seeds:
        weak = labels.complementary(data.Y, random_state=seed).to_numpy()
        order = np.random.default_rng([seed, 1]).permutation(np.flatnonzero(weak.any(axis=1)))
        for n in sizes:
            sample, unseen = order[:n], order[n:]
            for name, model in models.items():
                model = seeded(model, seed).set_params(validation_fraction=0)
                loss, changes = _losses(model, data, weak, sample), []
                for i in range(replacements):
                    neighbour = np.where(np.arange(n) == i, unseen[i], sample)
                    changes.append(np.abs(_losses(model, data, weak, neighbour) - loss).max())
                own = loss[np.arange(len(weak)), weak.argmin(axis=1)]
                rows.append((name, seed, n, max(changes), own[unseen].mean() - own[sample].mean()))
    return pd.DataFrame(rows, columns=["method", "seed", "n", "stability", "gap"])


def _losses(model: Learner, data: Dataset, weak: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Train on `sample`. Entry (i, j) is then the loss of row i, if j were its absent label."""
    logits = model.fit(data.take(sample).X, weak[sample]).decision_function(data.X)
    p = expit(logits.astype(float)).clip(CLIP, 1 - CLIP)
    return -np.log(p).sum(axis=1, keepdims=True) + np.log(p) - np.log1p(-p)
