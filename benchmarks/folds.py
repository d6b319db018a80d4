"""How fast are NMCB's ten folds on tmc2007, beside a plain DataLoader loop of the same mathematics?

The plain loop runs one fold after another with every core; wlkit runs a fold on each core, and its
time includes starting the workers. Both train for 40 of the paper's 200 epochs, since every epoch
costs the same. Then one fold is repeated ten times over, to see how time and memory grow.
Only wlkit scales the columns, so the two average precisions differ.
Fails outside the limits below. About four minutes on two cores.
"""

import multiprocessing
import sys
import time

import numpy as np
import torch
import torch.nn.functional as F
from joblib import Parallel, delayed
from scipy import sparse
from torch.utils.data import DataLoader, TensorDataset

import wlkit
from wlkit._util.memory import peak_bytes
from wlkit.experiments import records
from wlkit.experiments.papers import protocols

EPOCHS = 40
SPEED_UP, MOST_GIGABYTES = 3, 2
MOST_GROWTH = 12  # for ten times the rows: linear growth, with room for the clock's noise


def fold(number: int) -> tuple[wlkit.datasets.Dataset, np.ndarray, wlkit.datasets.Dataset]:
    train, _, test = protocols.split("nmcb", protocols.prepared("nmcb", "tmc2007", False), number)
    return train, wlkit.labels.complementary(train.Y, random_state=number).to_numpy(), test


def plain(number: int) -> float:
    train, weak, test = fold(number)
    torch.manual_seed(number)
    rows = TensorDataset(torch.tensor(train.X.toarray()), torch.tensor(weak == 0).float())
    f, c = torch.nn.Linear(981, 22), torch.nn.Linear(22, 22)
    optimizer = torch.optim.SGD([*f.parameters(), *c.parameters()], 0.01, 0.9, weight_decay=0.001)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [EPOCHS // 2, EPOCHS * 3 // 4])
    for epoch in range(1, EPOCHS + 1):
        for x, y in DataLoader(rows, batch_size=256, shuffle=True):
            lam, partner = wlkit.mixup.draw_weight(0.9), torch.randperm(len(x))
            mixed_x, mixed_y = lam * x + (1 - lam) * x[partner], lam * y + (1 - lam) * y[partner]
            gdf = F.binary_cross_entropy_with_logits(f(x), y, reduction="sum")
            gap = ((f(mixed_x).sigmoid() - c(mixed_y).sigmoid()) ** 2).sum()
            optimizer.zero_grad()
            ((gdf + min(2 * epoch / EPOCHS, 1) * gap) / len(x)).backward()
            optimizer.step()
        schedule.step()
    return wlkit.metrics.average_precision(test.Y, f(torch.tensor(test.X.toarray())))


def ours(number: int) -> tuple[float, float]:
    train, weak, test = fold(number)
    model = wlkit.NMCB(epochs=EPOCHS, validation_fraction=0, progress=False, random_state=number)
    scores = model.fit(train.X, weak).decision_function(test.X)
    return wlkit.metrics.average_precision(test.Y, scores), gigabytes()


def grown(times: int) -> tuple[float, float]:
    train, weak, _ = fold(0)
    model = wlkit.NMCB(epochs=5, progress=False, random_state=0).fit(train.X[:99], weak[:99])
    X, start = sparse.vstack([train.X] * times), time.perf_counter()
    model.fit(X, np.tile(weak, (times, 1)))
    return time.perf_counter() - start, gigabytes()


def gigabytes() -> float:
    """The most memory that this process has held."""
    return peak_bytes() / 1e9


def main() -> int:
    print(records.environment()["hardware"])
    fold(0)
    start = time.perf_counter()
    precision, memory = np.array(Parallel(n_jobs=-1)(map(delayed(ours), range(10)))).T
    fast = time.perf_counter() - start
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        large, small = fresh.map(grown, (10, 1), chunksize=1)
    more_time, more_memory = np.divide(large, small)
    start = time.perf_counter()
    plain_precision = np.mean([plain(number) for number in range(10)])
    slow = time.perf_counter() - start

    print(f"plain loop {slow:.0f} s, average precision {plain_precision:.3f}")
    print(f"wlkit      {fast:.0f} s, average precision {precision.mean():.3f}")
    print(f"{slow / fast:.1f} times as fast (limit {SPEED_UP}), in {memory.max():.2f} GB a worker")
    print(f"ten times the rows: {more_time:.1f} times the time, {more_memory:.1f} times the memory")
    met = slow / fast >= SPEED_UP and memory.max() < MOST_GIGABYTES
    return int(not (met and max(more_time, more_memory) <= MOST_GROWTH))


if __name__ == "__main__":
    sys.exit(main())
