"""A column's wild values, such as 99999 typed for a gap, and columns in another unit."""

from typing import Any

import numpy as np

REACH = 10  # from the median, in widths of the middle nine tenths
SWAMPING = 3  # they count as wild if they multiply the standard deviation by this much


def are_wild(values: np.ndarray) -> np.ndarray:
    """A mask. A column that is nearly all one value has none, and neither has a gap."""
    seen = values[~np.isnan(values)]
    if len(seen) < 20:
        return np.zeros(len(values), bool)
    low, middle, high = np.quantile(seen, [0.05, 0.5, 0.95], method="nearest")
    far = np.abs(values - middle) > REACH * (high - low)
    tame = values[~far & ~np.isnan(values)]
    return far & (high > low and seen.std() > SWAMPING * tame.std())


def usual_size(values: np.ndarray) -> float:
    """The size of a column's larger values, or 0 if it has too few to say."""
    sizes = np.abs(values[values != 0])
    place = int(0.9 * len(sizes))
    return float(np.partition(sizes, place)[place]) if len(sizes) >= 10 else 0.0


def check_size(name: Any, values: np.ndarray, usual: float) -> None:
    """Refuse a column that is far larger or smaller than its `usual_size` in training.

    Small values are common by chance, so it takes more of them, and a wider gap.
    """
    sizes = np.abs(values[np.abs(values) > 0])  # which leaves out the gaps too
    is_large = len(sizes) >= 3 and np.median(sizes) > 10 * usual
    is_small = len(sizes) >= 10 and sizes.max() < usual / 30
    if usual and (is_large or is_small):
        raise ValueError(
            f"Column {name!r} has values of about {np.median(sizes):.3g}, but in training its "
            f"larger values were about {usual:.3g}. Give it in the same unit as then (10% is "
            "read as 0.1), or fit again on rows like these."
        )
