"""Synthetic tables: points in a plane, strips of digits, and web pages.

The best possible classifier of the points is known, so they serve for drawing boundaries.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage, special

from wlkit._util.checks import check_number
from wlkit.datasets.dataset import Dataset
from wlkit.labels.simulation import Seed

RADII = np.array([0.2, 0.65, 1.0])
DISC_RADIUS = 0.8
DISC_CENTRES = 0.45 * np.array([[0, 1], [-(0.75**0.5), -0.5], [0.75**0.5, -0.5]])
DISCS_CARDINALITY = 1.5  # the mean number of labels of a point, to one decimal place
DISC_REACH = 1.3  # no disc extends further than this from the origin


def circles(n: int = 600, noise: float = 0.2, random_state: Seed = 0) -> Dataset:
    """The NMCB paper's concentric circles (Appendix B.2). A point has one label, its circle's.

    `noise` is the standard deviation of the Gaussian noise that is added to each coordinate.
    """
    rng = _checked_rng(n, noise, random_state)
    circle, angle = rng.permutation(np.arange(n) % 3), rng.uniform(0, 2 * np.pi, n)
    points = RADII[circle, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    Y = pd.DataFrame(np.eye(3, dtype=np.int8)[circle], columns=["inner", "middle", "outer"])
    return Dataset(rng.normal(points, noise).astype(np.float32), Y, "circles")


def discs(n: int = 600, noise: float = 0.2, random_state: Seed = 0) -> Dataset:
    """Three overlapping discs. A point has the label of each disc that it lay in before noise."""
    rng = _checked_rng(n, noise, random_state)
    points = np.empty((0, 2))
    while len(points) < n:
        drawn = rng.uniform(-DISC_REACH, DISC_REACH, (2 * n, 2))
        points = np.vstack([points, drawn[_in_discs(drawn).any(axis=1)]])[:n]
    Y = pd.DataFrame(_in_discs(points).astype(np.int8), columns=["top", "left", "right"])
    return Dataset(rng.normal(points, noise).astype(np.float32), Y, "discs")


def circles_bayes(points: np.ndarray, noise: float) -> np.ndarray:
    """The most probable labels of each point, for `circles` with this noise."""
    r, variance = np.hypot(*points.T)[:, None], max(noise, 1e-3) ** 2
    # A blurred ring has density exp(-(r² + R²) / 2σ²) I₀(rR / σ²); i0e(x) is I₀(x) / exp(x).
    log_density = -((r - RADII) ** 2) / (2 * variance) + np.log(special.i0e(r * RADII / variance))
    return np.eye(3, dtype=np.int8)[log_density.argmax(axis=1)]


def discs_bayes(points: np.ndarray, noise: float) -> np.ndarray:
    """The most probable set of labels of each point, for `discs` with this noise."""
    step, reach = 0.02, 1.4
    axis = np.arange(-reach, reach + step / 2, step)
    inside = _in_discs(np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2))
    sets = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)][1:], dtype=np.int8)

    # Blur each set's region with the noise. The Gaussian factorises, so that is two products.
    fine = np.arange(-2.5, 2.5 + step / 2, step)
    blur = np.exp(-((fine[:, None] - axis) ** 2) / (2 * max(noise, 0.04) ** 2))
    where = (points.T - fine[0]) / step
    density = []
    for labels in sets:
        region = (inside == labels).all(axis=1).reshape(len(axis), len(axis))
        log_blurred = np.log(blur @ region @ blur.T + 1e-300)
        density.append(ndimage.map_coordinates(log_blurred, where, order=1, mode="nearest"))
    best = sets[np.argmax(density, axis=0)]
    if noise < 0.04:  # finer than the grid, and the discs themselves are all but exact
        own = _in_discs(points)
        best = np.where(own.any(axis=1, keepdims=True), own, best).astype(np.int8)
    return best


class Shape(NamedTuple):
    make: Callable[[int, float, Seed], Dataset]
    bayes: Callable[[np.ndarray, float], np.ndarray]


SHAPES = {"circles": Shape(circles, circles_bayes), "discs": Shape(discs, discs_bayes)}


def _in_discs(points: np.ndarray) -> np.ndarray:
    x, y = points[:, :1] - DISC_CENTRES[:, 0], points[:, 1:] - DISC_CENTRES[:, 1]
    return x**2 + y**2 < DISC_RADIUS**2


def _checked_rng(n: int, noise: float, random_state: Seed) -> np.random.Generator:
    check_number("n", n, at_least=1, whole=True)
    check_number("noise", noise, at_least=0)
    return np.random.default_rng(random_state)


# Strips of handwritten digits: multi-label data whose labels anyone can check by eye.

SLOTS = 3
SIZE_PROBABILITIES = (0.40, 0.35, 0.25)  # of one, two and three digits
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
    for row, size in enumerate(1 + rng.choice(SLOTS, n, p=SIZE_PROBABILITIES)):
        weight = POPULARITY.copy()
        for slot in rng.permutation(SLOTS)[:size]:
            digit = rng.choice(10, p=weight / weight.sum())
            strips[row, :, slot] = source.images[rng.choice(pools[digit][groups[row]])] / 16
            Y[row, digit], weight[digit] = 1, 0
            weight[digit ^ 1] *= COMPANION_PULL
    return Dataset(
        strips.reshape(n, -1), pd.DataFrame(Y, columns=list("0123456789")), "digits", groups
    )


# Synthetic web pages: text-like data in which one tag hides most of a row's labels.

SUBJECTS = {  # a page has one subject, whose tags are likely; the others are not
    "cooking": ("recipe", "baking", "vegan", "quick", "howto"),
    "travel": ("maps", "hiking", "trains", "photos", "cheap"),
    "computing": ("python", "tools", "free", "reference", "howto"),
}
TAG_PROBABILITIES, ELSEWHERE = (0.9, 0.6, 0.5, 0.5, 0.4), 0.12
WORDS, WORDS_A_TAG = 300, 12
OWN_WORD, ANY_WORD = 0.2, 0.06  # the probability of using a word of a true tag, and any other word


def pages(n: int = 6000) -> Dataset:
    """Pages with about four of 14 tags. A feature is 1 if the page uses a certain word."""
    rng = np.random.default_rng(0)
    tags = list(dict.fromkeys(tag for own in SUBJECTS.values() for tag in own))
    by_subject = [dict(zip(own, TAG_PROBABILITIES, strict=True)) for own in SUBJECTS.values()]
    chances = pd.DataFrame(by_subject, columns=tags).fillna(ELSEWHERE).to_numpy()
    chances = chances[rng.choice(len(SUBJECTS), n, p=(0.5, 0.3, 0.2))]
    Y = rng.random(chances.shape) < chances
    bare = ~Y.any(axis=1)
    Y[bare, chances[bare].argmax(axis=1)] = True

    vocabulary = rng.random((len(tags), WORDS)).argsort(axis=1) < WORDS_A_TAG
    X = rng.random((n, WORDS)) < np.where(Y @ vocabulary, OWN_WORD, ANY_WORD)
    return Dataset(X.astype(np.float32), pd.DataFrame(Y, columns=tags, dtype=np.int8), "pages")
