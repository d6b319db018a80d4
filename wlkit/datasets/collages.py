"""Strips of handwritten digits: multi-label data whose labels anyone can check by eye."""

import numpy as np
import pandas as pd

from wlkit._util.checks import check_number
from wlkit.datasets.dataset import Dataset
from wlkit.labels.simulation import Seed

SLOTS = 3
SIZE_CHANCES = (0.40, 0.35, 0.25)  # of one, two and three digits
POPULARITY = 0.84 ** np.arange(10)  # 0 is the commonest digit and 9 the rarest
COMPANION_PULL = (
    6.0  # once a digit is in a strip, its companion (0 and 1, 2 and 3, ...) is likelier
)
POOLS = 20


def digits(n: int = 5000, random_state: Seed = 0) -> Dataset:
    """Strips of three slots that hold one to three different digits; the labels are the digits.

    `X[i].reshape(8, 24)` is a picture, with pixels from 0 to 1. The labels are imbalanced and
    correlated. The source images are divided into 20 pools and each strip uses one, so that
    `split` by a multiple of 5% tests on images that training has not seen.

    The images are scikit-learn's bundled digits (E. Alpaydin and C. Kaynak, UCI repository).
    """
    from sklearn.datasets import load_digits  # slow to import

    check_number("n", n, at_least=1, whole=True)
    rng, source = np.random.default_rng(random_state), load_digits()
    pools = [
        np.array_split(rng.permutation(np.flatnonzero(source.target == digit)), POOLS)
        for digit in range(10)
    ]
    strips = np.zeros((n, 8, SLOTS, 8), dtype=np.float32)
    Y, groups = np.zeros((n, 10), dtype=np.int8), np.arange(n) % POOLS
    for row, size in enumerate(1 + rng.choice(SLOTS, n, p=SIZE_CHANCES)):
        weight = POPULARITY.copy()
        for slot in rng.permutation(SLOTS)[:size]:
            digit = rng.choice(10, p=weight / weight.sum())
            strips[row, :, slot] = source.images[rng.choice(pools[digit][groups[row]])] / 16
            Y[row, digit], weight[digit] = 1, 0
            weight[digit ^ 1] *= COMPANION_PULL
    return Dataset(
        strips.reshape(n, -1), pd.DataFrame(Y, columns=list("0123456789")), "digits", groups
    )
