"""Sightings of trees, each a single positive label, with full surveys to test on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from wlkit.datasets.dataset import Dataset
from wlkit.labels import from_tags

MEASUREMENTS = [
    "bcc", "calc", "ccc", "ddeg", "nutri", "pday", "precyy",
    "sfroyy", "slope", "sradyy", "swb", "tavecc", "topo",
]  # fmt: skip
COLUMNS = [*MEASUREMENTS, "x", "y"]
SPECIES = [f"swi{number:02}" for number in range(1, 31)]


@dataclass(frozen=True, eq=False, repr=False)
class Sightings:
    """Rows with one weak label each. Nobody knows their true labels, so `Y` is None."""

    X: pd.DataFrame
    weak: pd.DataFrame
    Y: None = None

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return f"{len(self):,} sightings, {self.X.shape[1]} features, {self.weak.shape[1]} labels"


@dataclass(frozen=True, eq=False, repr=False)
class Surveys(Dataset):
    """Fully labelled test rows, with the `sightings` to train on."""

    sightings: Sightings = field(kw_only=True)

    def split(
        self, test_size: float | None = None, random_state: Any = None
    ) -> tuple[Any, Dataset]:
        """The sightings and the surveys. The arguments have no effect."""
        return self.sightings, Dataset(self.X, self.Y, self.name)

    def take(self, rows: Any) -> Dataset:
        return self.split()[1].take(rows)


def read_swiss_trees(paths: Sequence[Path]) -> Surveys:
    import rdata  # which takes a second, and only this data set needs it

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of R's text encoding
        sightings, found, sites = map(rdata.read_rds, paths)

    def features(table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(table[COLUMNS].to_numpy(float), columns=COLUMNS)

    seen = Sightings(features(sightings), from_tags(sightings["spid"].tolist(), names=SPECIES))
    Y = pd.DataFrame(found[SPECIES].to_numpy(np.int8), columns=SPECIES)
    return Surveys(features(sites), Y, "swiss_trees", sightings=seen)


def synthetic_trees() -> Surveys:
    """An invented country in the shape of the Swiss data. Its walkers prefer warm places."""
    rng, n_sightings, n_surveys, n_sites = np.random.default_rng(0), 35_105, 10_013, 100_000
    angle, radius = rng.uniform(0, 2 * np.pi, n_sites), np.sqrt(rng.random(n_sites))
    place = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])

    # Each measurement changes smoothly across the country, and also from one site to the next.
    waves = np.sin(place @ rng.normal(0, 2, (2, 40)) + rng.uniform(0, 2 * np.pi, 40))
    measured = waves @ rng.normal(size=(40, len(MEASUREMENTS)))
    measured = (measured - measured.mean(axis=0)) / measured.std(axis=0)
    measured = 0.75 * measured + rng.normal(0, 0.65, measured.shape)
    warmth = measured[:, MEASUREMENTS.index("ddeg")]

    # Each species likes its own warmth, and more or less of the other things.
    niche = -0.8 * (warmth[:, None] - rng.uniform(-1.5, 1.5, len(SPECIES))) ** 2
    liking = measured @ rng.normal(0, 0.35, (len(MEASUREMENTS), len(SPECIES)))
    logits = niche + liking + rng.uniform(-4.5, -1, len(SPECIES))
    Y = rng.random(logits.shape) < expit(logits)

    # A walker goes to a site with trees, and names one species. Some are more often named.
    effort = np.exp(warmth) * Y.any(axis=1) * (np.arange(n_sites) >= n_surveys)
    visited = rng.choice(n_sites, n_sightings, p=effort / effort.sum())
    appeal = rng.normal(0, 0.7, len(SPECIES)) + rng.gumbel(size=(n_sightings, len(SPECIES)))
    named = np.where(Y[visited], appeal, -np.inf).argmax(axis=1)

    X = pd.DataFrame(np.hstack([measured, place * [170_000, 110_000]]), columns=COLUMNS)
    X["ddeg"] = 2400 + 600 * X["ddeg"]
    weak = from_tags([SPECIES[j] for j in named], names=SPECIES)
    seen = Sightings(X.iloc[visited].reset_index(drop=True), weak)
    truth = pd.DataFrame(Y[:n_surveys].astype(np.int8), columns=SPECIES)
    return Surveys(X[:n_surveys], truth, "synthetic_trees", sightings=seen)
