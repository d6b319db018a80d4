"""The playground's annotator, who may neglect the first label and may make mistakes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wlkit import theory
from wlkit.experiments.trial import simulate_quietly


class Annotator(NamedTuple):
    """The first label has the weight 1 - `bias`, and every other has 1. A share `mistakes` of
    the tags is then swapped for wrong ones, as far as the points have a wrong tag to give."""

    bias: float = 0.0
    mistakes: float = 0.0

    def tags(self, Y: pd.DataFrame, kind: str, seed: int) -> pd.DataFrame:
        """One weak label of this kind for each point that has one to give."""
        tags = simulate_quietly(Y, kind, seed, weights=self._weights(Y))
        wrong_tags = simulate_quietly(1 - Y, kind, seed + 1)
        is_tagged = tags.any(axis=1).to_numpy()
        can_be_wrong = is_tagged & wrong_tags.any(axis=1).to_numpy()
        rows = np.random.default_rng([seed, 3]).permutation(np.flatnonzero(can_be_wrong))
        rows = rows[: round(self.mistakes * is_tagged.sum())]
        tags.iloc[rows] = wrong_tags.iloc[rows].to_numpy()
        return tags

    def tau(self, Y: pd.DataFrame) -> float | None:
        """τ: the least probability that a present label of one of these points is its tag."""
        if not Y.to_numpy().any():
            return None
        chosen = theory.choice_chances(Y, self._weights(Y))
        is_tagged = chosen.any(axis=1)
        can_be_wrong = is_tagged & ~Y.all(axis=1).to_numpy()
        swapped = min(1, self.mistakes * is_tagged.sum() / max(1, can_be_wrong.sum()))
        chosen[can_be_wrong] *= 1 - swapped
        return theory.sampling_floor(Y, chosen)

    def _weights(self, Y: pd.DataFrame) -> list[float]:
        return [1 - self.bias] + [1] * (Y.shape[1] - 1)
