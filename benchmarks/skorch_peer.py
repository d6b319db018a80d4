"""How fast is `AN().fit`, beside skorch with the same network, optimiser and batches?

Both train on scene and yeast for ten epochs, hold out a tenth of the rows, and use one thread.
They take turns, and the figures are medians. It needs `pip install skorch`. Fails outside the
limit below.
"""

import statistics
import sys
import time
from typing import Any

import numpy as np
import skorch
import torch

import wlkit
from wlkit.experiments import records

# Three quarters of our time is PyTorch's own forward pass, backward pass and optimiser, which
# skorch has too. That leaves too little for twice its speed on rows as narrow as yeast's.
ROUNDS, LEAST_SPEED_UP = 5, 1.6


def with_skorch(n_features: int, n_labels: int) -> Any:
    return skorch.NeuralNet(
        wlkit.networks.mlp(n_features, [256], n_labels),
        criterion=torch.nn.BCEWithLogitsLoss,
        optimizer=torch.optim.Adam,
        lr=0.001,
        batch_size=16,
        max_epochs=10,
        train_split=skorch.dataset.ValidSplit(10),
        iterator_train__shuffle=True,
        verbose=0,
    )


def speed_up(name: str) -> float:
    data = wlkit.datasets.load(name)
    X = np.asarray(data.X, np.float32)
    tags = wlkit.labels.single_positive(data.Y, random_state=0).to_numpy(np.float32, copy=True)
    seconds: dict[str, list[float]] = {"wlkit": [], "skorch": []}
    for _ in range(ROUNDS):
        models = wlkit.AN(progress=False), with_skorch(X.shape[1], tags.shape[1])
        for times, model in zip(seconds.values(), models, strict=True):
            start = time.perf_counter()
            model.fit(X, tags)
            times.append(time.perf_counter() - start)
    ours, theirs = map(statistics.median, seconds.values())
    print(f"{name}: wlkit {ours:.2f} s, skorch {theirs:.2f} s: {theirs / ours:.2f} times as fast")
    return theirs / ours


def main() -> int:
    torch.set_num_threads(1)
    print(records.environment()["hardware"])
    return int(min(map(speed_up, ("scene", "yeast"))) < LEAST_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
