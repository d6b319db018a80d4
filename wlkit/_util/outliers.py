"""A column's wild values, such as 99999 typed for a gap."""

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
