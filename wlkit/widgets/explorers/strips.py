"""A strip of digits, as an explorer's mark."""

from typing import Any

import numpy as np

from wlkit.plots.style import GREY, INK
from wlkit.widgets.explorers.base import Pixels

SHADES = [(GREY, 0.1)] + [(INK, level / 9) for level in range(1, 10)]


def ink(pixels: Any) -> str:
    """Values from 0 to 1, as digits from 0 to 9."""
    return "".join(map(str, (9 * np.asarray(pixels)).round().clip(0, 9).astype(int)))


def strip(cells: Any, box: Any) -> Pixels:
    return Pixels(cells, 24, box, SHADES)
