"""Made photos and a tiny network, for tests that need no pretrained weights."""

import numpy as np
import pandas as pd
from helpers import small
from torch import nn

from wlkit.datasets import Dataset, ImageSet


def coloured(n=48, seed=0):
    """Noise with one or two squares. The labels, which are imbalanced, are their colours."""
    rng = np.random.default_rng(seed)
    pixels, Y = rng.integers(0, 60, (n, 16, 16, 3), np.uint8), np.zeros((n, 3), np.int8)
    for row in range(n):
        for half in (0, 8):
            colour, left = rng.choice(3, p=[0.5, 0.3, 0.2]), rng.integers(9)
            pixels[row, half : half + 8, left : left + 8, colour] = 255
            Y[row, colour] = 1
    return Dataset(ImageSet(pixels), pd.DataFrame(Y, columns=["red", "green", "blue"]))


def body():
    import torch

    with torch.random.fork_rng():
        torch.manual_seed(0)
        return nn.Sequential(nn.Conv2d(3, 8, 4, 4), nn.BatchNorm2d(8), nn.ReLU(), nn.Dropout(0.1))


def tiny(key, **changes):
    return small(key, **{"network": body(), "image_size": 16, "batch_size": 8} | changes)
