"""How fast are the columns' scales learned and applied, beside scikit-learn's `StandardScaler`?

Ours also finds quantiles, and lets the weak labels choose between two kinds of unit. Times are the
least of three rounds, on one thread. Fails outside the limit below.
"""

import sys
import timeit
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from wlkit.experiments import records
from wlkit.training.scaling import Scaler

MOST_SLOWER = 15  # on the wide table, two thirds of our time go to that choice


def times_slower(X: Any, weak: np.ndarray) -> float:
    peer = StandardScaler(with_mean=not sparse.issparse(X))
    ours = min(timeit.repeat(lambda: Scaler.fit(X, weak).transform(X), number=1, repeat=3))
    theirs = min(timeit.repeat(lambda: peer.fit_transform(X), number=1, repeat=3))
    print(f"{X.shape[0]:,} × {X.shape[1]:,}: {ours:.2f} s, {ours / theirs:.1f} times the peer's")
    return ours / theirs


def main() -> int:
    rng = np.random.default_rng(0)
    wide = sparse.random(20_000, 100_000, 0.001, "csr", random_state=rng)
    tall = rng.normal(size=(100_000, 100))
    print(records.environment()["hardware"])
    weak = np.eye(10, dtype=np.int8)[rng.integers(10, size=100_000)]
    return int(max(times_slower(X, weak[: X.shape[0]]) for X in (wide, tall)) > MOST_SLOWER)


if __name__ == "__main__":
    sys.exit(main())
