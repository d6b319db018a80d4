"""The points of a run, which are synthetic, the user's own or painted, and their annotator."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from contourpy import contour_generator
from scipy import ndimage

from wlkit import theory
from wlkit._util.checks import check_same_order, column_names, warn
from wlkit.datasets import Dataset
from wlkit.datasets.synthetic import SHAPES
from wlkit.experiments.boundaries import regions
from wlkit.experiments.trial import simulate_quietly
from wlkit.labels.encoding import KIND_NAMES
from wlkit.plots import label_sets
from wlkit.plots.boundaries import points_in_a_plane

FEWEST_POINTS, MOST_POINTS = 8, 20_000
FILLED = 1.35  # a user's points are scaled to reach this far from the middle of the map
BLANK_LABELS = ["A", "B", "C"]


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


PERFECT = Annotator()

Painted = tuple[tuple[float, float, int], ...]  # a place on the map, and a set's number


@dataclass(frozen=True, eq=False)
class OwnPoints:
    """A user's points in their own units, with their true labels."""

    X: pd.DataFrame
    Y: pd.DataFrame

    @classmethod
    def from_data(cls, data: Any) -> Self:
        if isinstance(data, Dataset):
            data = data.X, data.Y
        if not isinstance(data, tuple | list) or len(data) != 2 or data[1] is None:
            raise ValueError("data must be a Dataset, or a pair (X, Y) of points and true labels.")
        X, Y = (pd.DataFrame(part) if isinstance(part, dict) else part for part in data)
        check_same_order("X", X, "Y", Y)
        points, truth = points_in_a_plane(X, Y)
        if not FEWEST_POINTS <= len(points) <= MOST_POINTS:
            raise ValueError(
                f"The playground takes {FEWEST_POINTS} to {MOST_POINTS:,} points; got "
                f"{len(points):,}. Give more, or a random sample."
            )
        truth = cast(pd.DataFrame, truth).rename(columns=str)
        if truth.shape[1] < 2 or truth.columns.has_duplicates:
            raise ValueError("Y needs a column for each of two or more labels, each named once.")
        label_sets.keys_for(list(truth), np.zeros(0, int))  # which refuses too many labels
        names = list(map(str, column_names(X) or ["x₁", "x₂"]))
        for name, values in zip(names, points.T, strict=True):
            if 0 < np.ptp(np.quantile(values, [0.05, 0.95])) < 0.05 * np.ptp(values):
                warn(
                    f"A few extreme values of {name!r} squeeze most points into a thin strip. "
                    "Leave them out, or take a logarithm."
                )
        return cls(pd.DataFrame(points, columns=names), truth)


class Bayes(NamedTuple):
    """The best possible rule."""

    borders: list[np.ndarray]
    accuracy: float
    length: float


@dataclass(frozen=True, eq=False)
class Problem:
    """The points on the map's scale, and what each kind of learner sees of them."""

    train: Dataset
    test: Dataset
    weak: dict[str, pd.DataFrame]
    tau: float | None
    bayes: Bayes | None
    features: list[str]
    middle: np.ndarray  # the user's own units are middle + unit × the map's
    unit: np.ndarray

    @property
    def labels(self) -> list[str]:
        return list(self.train.Y.columns)

    @property
    def true_sets(self) -> np.ndarray:
        return label_sets.set_numbers(self.train.Y)

    @property
    def keys(self) -> list[label_sets.Key]:
        return label_sets.keys_for(self.labels, self.true_sets)

    @property
    def measure(self) -> str:
        return "accuracy on the painted points" if self.test is self.train else "test accuracy"

    def seen_sets(self, kind: str) -> np.ndarray:
        return label_sets.set_numbers(self.weak[kind] != 0)

    def describe_tags(self, kind: str) -> str:
        """The caption of the weak labels' map. `describeTags` in annotator.js is its twin."""
        seen = self.seen_sets(kind)
        wrong = np.count_nonzero(seen & (self.true_sets if kind == "absent" else ~self.true_sets))
        parts = [f"τ = {self.tau:.3f}"] if kind == "present" and self.tau is not None else []
        if wrong:
            parts.append(f"{wrong} wrong")
        if silent := np.sum(seen == 0):
            parts.append(f"{silent} with no tag")
        return ", ".join(parts)


@lru_cache(maxsize=16)
def make_problem(
    source: str | OwnPoints,
    points: int,
    test_points: int,
    noise: float,
    seed: int,
    painted: Painted = (),
    annotator: Annotator = PERFECT,
) -> Problem:
    """`source` is a shape, "blank", or the user's data, of which a quarter is kept for testing."""
    features, middle, unit, bayes = ["x₁", "x₂"], np.zeros(2), np.ones(2), None
    if isinstance(source, OwnPoints):
        X, features = source.X.to_numpy(), list(source.X.columns)
        middle, width = X.min(axis=0) / 2 + X.max(axis=0) / 2, np.ptp(X, axis=0)
        unit = np.where(width > 0, width / (2 * FILLED), 1)
        train, test = Dataset(((X - middle) / unit).astype(np.float32), source.Y).split(0.25, seed)
        train = _with_painted(train, painted)
    elif source == "blank":
        nothing = pd.DataFrame(np.zeros((0, 3), np.int8), columns=BLANK_LABELS)
        train = test = _with_painted(Dataset(np.zeros((0, 2), np.float32), nothing), painted)
    else:
        make, best = SHAPES[source]
        train = _with_painted(make(points, noise, np.random.default_rng([seed, 1])), painted)
        test = make(test_points, noise, np.random.default_rng([seed, 2]))
        if not painted:
            borders, length = _bayes_borders(source, noise)
            bayes = Bayes(borders, accuracy(test, best(test.X, noise)), length)
    weak = {
        kind: annotator.tags(train.Y, kind, seed) if len(train) else train.Y
        for kind in KIND_NAMES.values()
    }
    return Problem(train, test, weak, annotator.tau(train.Y), bayes, features, middle, unit)


def accuracy(test: Dataset, predictions: np.ndarray) -> float:
    """The share of the points that have every answer right."""
    return float((predictions == test.Y.to_numpy()).all(axis=1).mean())


def _with_painted(data: Dataset, painted: Painted) -> Dataset:
    if not painted:
        return data
    x, y, numbers = np.array(painted).T
    if numbers.max() >= 2 ** data.Y.shape[1]:
        raise ValueError("A painted point has a label that these data lack. Leave out painted=.")
    Y = numbers.astype(int)[:, None] >> np.arange(data.Y.shape[1]) & 1
    truth = pd.DataFrame(np.vstack([data.Y, Y]).astype(np.int8), columns=data.Y.columns)
    return Dataset(np.vstack([data.X, np.column_stack([x, y])]).astype(np.float32), truth)


@lru_cache(maxsize=32)
def _bayes_borders(shape: str, noise: float) -> tuple[list[np.ndarray], float]:
    best = regions.as_map(SHAPES[shape].bayes(regions.grid(regions.FINE), noise))
    axis, lines = regions.centres(regions.FINE), []
    # On the circles, the middle label's border is that of the other two.
    for label in (0, 2) if shape == "circles" else (0, 1, 2):
        smooth = ndimage.gaussian_filter((best >> label & 1).astype(float), 1)
        lines += cast(list[np.ndarray], contour_generator(axis, axis, smooth).lines(0.5))
    return lines, regions.length(best)
