"""Drawing sets of labels in a plane: as points, as regions, and in a legend.

A set is one number, in which label j counts 2**j.
"""

import itertools
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, colors
from matplotlib.axes import Axes

from wlkit.plots import style

MOST_LABELS = 20
NO_LABEL, ANOTHER = 0, -1
SINGLE_COLOURS = [style.ORANGE, style.SKY, style.GREEN, style.RED, style.BLUE, "#7B3294"]
SINGLE_COLOURS += [colors.to_hex(colormaps["tab20"](i)) for i in (10, 16, 18, 13, 5, 9, 3, 4, 6, 1)]
SINGLE_COLOURS += [colors.to_hex(colormaps["tab20b"](i)) for i in (2, 6, 14, 18)]
SHARED_COLOURS = [style.PINK, "#8A7A00", "#1B3F8B", style.INK, "#661100", "#004D40"]
MARKERS = "o^sDv<>"
TINT = 0.45  # the strength of a region's colour, beside that of a point


class Key(NamedTuple):
    """A line of the legend."""

    number: int
    words: str
    colour: str
    marker: str


def set_numbers(answers: Any) -> np.ndarray:
    """One number for each row of yes/no answers."""
    return np.asarray(answers) @ 2 ** np.arange(np.shape(answers)[1])


def keys_for(names: Sequence[str], numbers: np.ndarray) -> list[Key]:
    """A key for each label alone, and for the commonest sets of several among `numbers`."""
    if len(names) > MOST_LABELS:
        raise ValueError(
            f"{len(names)} labels are too many to tell apart by colour. Keep at most "
            f"{MOST_LABELS}, for instance with Dataset.most_frequent({MOST_LABELS})."
        )
    pool = range(2 ** len(names)) if len(names) <= 3 else numbers.tolist()
    shared = Counter(number for number in pool if number.bit_count() > 1)
    sets = [2**j for j in range(len(names))]
    sets += [number for number, _ in shared.most_common(len(SHARED_COLOURS))]
    looks = zip(SINGLE_COLOURS[: len(names)] + SHARED_COLOURS, itertools.cycle(MARKERS))
    keys = [
        Key(number, " + ".join(name for j, name in enumerate(names) if number >> j & 1), *look)
        for number, look in zip(sets, looks, strict=False)
    ]
    return [*keys, Key(NO_LABEL, "no label", "#BBBBBB", "o"), Key(ANOTHER, "other", "#666666", "s")]


def key_positions(keys: list[Key], numbers: np.ndarray) -> np.ndarray:
    """Which of `keys` stands for each of `numbers`."""
    positions = np.full(numbers.shape, len(keys) - 1)
    for position, key in enumerate(keys):
        positions[numbers == key.number] = position
    return positions


def keys_in(keys: list[Key], arrays: Iterable[np.ndarray]) -> list[Key]:
    """Only the keys that a reader of these arrays needs."""
    numbers = np.unique(np.concatenate([np.unique(array) for array in arrays]))
    return [keys[position] for position in np.unique(key_positions(keys, numbers))]


def region_pixels(keys: list[Key], answers: np.ndarray) -> np.ndarray:
    """A map of sets as RGB from 0 to 1, with a dark line wherever the answer changes."""
    tints = 1 - TINT + TINT * colors.to_rgba_array([key.colour for key in keys])[:, :3]
    pixels = tints[key_positions(keys, answers)]
    pixels[1:][answers[1:] != answers[:-1]] = 0.25
    pixels[:, 1:][answers[:, 1:] != answers[:, :-1]] = 0.25
    return pixels


def draw_points(
    ax: Axes, keys: list[Key], X: np.ndarray, numbers: np.ndarray, size: float, filled: bool = True
) -> None:
    positions = key_positions(keys, numbers)
    for position in np.unique(positions):
        key = keys[position]
        face, edge = (key.colour, 0.3) if filled else ("none", 0.8)
        ax.plot(
            *X[positions == position].T, key.marker, ms=size, mec=key.colour, mfc=face, mew=edge
        )


def as_text(name: Any, width: int = 40) -> str:
    """A user's name on one line, to which Matplotlib gives no meaning."""
    line = " ".join(str(name).split())
    return style.literal(line if len(line) <= width else f"{line[: width - 1]}…")


def wrapped(text: str, width: int, most_lines: int) -> str:
    return style.literal(textwrap.fill(text, width, max_lines=most_lines, placeholder="…"))
