"""What does the library's loop cost, beside a bare program that takes the same steps?

One epoch of NMCB on a fold of tmc2007, on one thread. The bare program holds the rows dense, checks
nothing and records nothing. The two take turns, and the figures are medians. Fails outside the
limit below.
"""

import statistics
import sys
import time
from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F

import wlkit
from wlkit.experiments import records
from wlkit.experiments.papers import protocols

# The rest is the cost of keeping the rows sparse, checking each mask and recording each term.
EPOCHS, MOST_RATIO = 30, 1.3


def bare(X: torch.Tensor, candidates: torch.Tensor) -> Iterator[None]:
    f, c, rng = torch.nn.Linear(981, 22), torch.nn.Linear(22, 22), np.random.default_rng(0)
    weights = [*f.parameters(), *c.parameters()]
    optimizer = torch.optim.SGD(weights, 0.01, 0.9, weight_decay=0.001, fused=True)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(X)).split(256):
            z, y = f(X[rows]), candidates[rows]
            lam, partner = rng.beta(0.9, 0.9), torch.randperm(len(rows))
            mixed_z, mixed_y = lam * z + (1 - lam) * z[partner], lam * y + (1 - lam) * y[partner]
            gdf = F.binary_cross_entropy_with_logits(z, y, reduction="sum")
            gap = ((mixed_z.sigmoid() - c(mixed_y).sigmoid()) ** 2).sum()
            optimizer.zero_grad()
            ((gdf + gap) / len(rows)).backward()
            optimizer.step()
        yield


def main() -> int:
    torch.set_num_threads(1)
    train, _, _ = protocols.split("nmcb", protocols.prepared("nmcb", "tmc2007", False), 0)
    weak = wlkit.labels.complementary(train.Y, random_state=0).to_numpy()
    model = wlkit.NMCB(epochs=EPOCHS, validation_fraction=0, random_state=0)
    loops: dict[str, Iterator] = {
        "wlkit": model.fit_epochs(train.X, weak),
        "bare": bare(torch.tensor(train.X.toarray()), torch.tensor(weak == 0).float()),
    }
    seconds: dict[str, list[float]] = {name: [] for name in loops}
    for _ in range(EPOCHS):
        for name, loop in loops.items():
            start = time.perf_counter()
            next(loop)
            seconds[name].append(time.perf_counter() - start)
    ours, theirs = map(statistics.median, seconds.values())
    print(records.environment()["hardware"])
    print(f"wlkit {ours:.3f} s, bare {theirs:.3f} s: {ours / theirs:.2f} times as long")
    return int(ours / theirs > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
