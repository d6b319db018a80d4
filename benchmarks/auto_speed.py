"""How long does AutoLearner take, and how much memory? Each fit has a fresh process.

The large text is synthetic: 200,000 rows of 40 words from 50,000, with 20 topics as the labels.
Fails outside the limits below. About five minutes on two cores.
"""

import multiprocessing
import sys
import time

import numpy as np
import pandas as pd
from folds import gigabytes
from scipy import sparse

import wlkit
from wlkit.datasets import Dataset
from wlkit.experiments import records
from wlkit.experiments.trial import simulate_quietly

LIMITS = {  # seconds and gigabytes
    ("scene", "present"): (20, np.inf),
    ("scene", "absent"): (20, np.inf),
    ("tmc2007", "absent"): (120, np.inf),
    ("text", "present"): (np.inf, 4),
}


def made_text(rows: int = 200_000, words: int = 50_000, topics: int = 20) -> Dataset:
    rng, length = np.random.default_rng(0), 40
    pair = rng.integers(topics, size=(rows, 2))
    topic = np.take_along_axis(pair, rng.integers(2, size=(rows, length)), 1)
    rank = (words ** rng.random((rows, length))).astype(int)  # Zipf's law
    word = (rank + (rng.random(rank.shape) < 0.2) * (topic + 1) * (words // (topics + 1))) % words
    X = sparse.csr_matrix((np.ones(word.size, "f"), (np.arange(rows).repeat(length), word.ravel())))
    return Dataset(X, pd.DataFrame(np.eye(topics, dtype=np.int8)[pair].max(axis=1)))


def one_fit(name: str, kind: str) -> tuple[float, float, float]:
    data = made_text(202_000) if name == "text" else wlkit.datasets.load(name)
    train, test = data.split(2000 if name == "text" else 0.1, random_state=0)
    model = wlkit.AutoLearner(cardinality=train.cardinality, random_state=0)
    weak, start = simulate_quietly(train.Y, kind, 0), time.perf_counter()
    model.fit(train.X, weak)
    seconds = time.perf_counter() - start
    precision = wlkit.metrics.average_precision(test.Y, model.decision_function(test.X))
    return seconds, gigabytes(), precision


def main() -> int:
    print(records.environment()["hardware"])
    failures = 0
    for case, (most_seconds, most_memory) in LIMITS.items():
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            seconds, memory, precision = fresh.apply(one_fit, case)
        print(f"{case}: {seconds:.0f} s, {memory:.1f} GB, average precision {precision:.3f}")
        failures += seconds > most_seconds or memory > most_memory
    return failures


if __name__ == "__main__":
    sys.exit(main())
