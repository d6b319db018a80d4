"""Natarajan dimension and the growth function, by exhaustive search.

A class is an array of 0 and 1, hypotheses × points × labels. Each of the 2^c label vectors counts
as one answer. The class shatters a set of points if two hypotheses differ at every one of them,
and every way of following the first at some points and the second at the rest is in the class.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from wlkit._util.checks import check_choice, check_number

MOST_STEPS = 2 * 10**8  # in the worst case; a search that could take more is refused at once
MOST_ENTRIES = 10**6


class Witness(NamedTuple):
    """Points, and two labellings of them (points × labels) that differ at each."""

    points: tuple[int, ...]
    f: np.ndarray
    g: np.ndarray


@overload
def natarajan_dimension(hypotheses: Any, *, witness: Literal[False] = False) -> int: ...
@overload
def natarajan_dimension(hypotheses: Any, *, witness: Literal[True]) -> tuple[int, Witness]: ...
def natarajan_dimension(hypotheses: Any, *, witness: bool = False) -> Any:
    """The size of the largest set of points that the class shatters; with one label, the VC one.

    With `witness=True` the result is a pair: the dimension, and a `Witness` of that size.
    """
    codes, vectors = _encode(hypotheses)
    useful = [point for point in range(codes.shape[1]) if np.ptp(codes[:, point])]
    # A set of hypotheses is an integer with a bit for each, so `&` intersects two sets.
    giving = {p: {v: _bits(codes[:, p] == v) for v in np.unique(codes[:, p])} for p in useful}
    _check_search(len(codes), [len(answers) for answers in giving.values()])
    best: list[tuple[int, int, int]] = []
    most = min(len(useful), len(codes).bit_length() - 1)

    def extend(chosen: list[tuple[int, int, int]], groups: list[int], rest: list[int]) -> None:
        """`groups` holds the hypotheses that give each mixture on the points chosen so far."""
        nonlocal best
        best = max(best, chosen, key=len)
        for i, point in enumerate(rest):
            if len(chosen) + len(rest) - i <= len(best):
                return  # nothing down here can beat the best
            # To beat the best, every group must keep enough hypotheses to be halved that often.
            least = 2 ** (len(best) - len(chosen))
            open_to_all = [
                v
                for v, has in giving[point].items()
                if all((g & has).bit_count() >= least for g in groups)
            ]
            for a, b in combinations(open_to_all, 2):
                if len(best) == most:
                    return
                split = [group & giving[point][v] for v in (a, b) for group in groups]
                extend([*chosen, (point, a, b)], split, rest[i + 1 :])

    extend([], [2 ** len(codes) - 1], useful)
    points, f, g = np.array(best, dtype=int).reshape(-1, 3).T
    return (
        (len(best), Witness(tuple(points.tolist()), vectors[f], vectors[g]))
        if witness
        else len(best)
    )


def mixtures(hypotheses: Any, points: Sequence[int]) -> tuple[Witness, np.ndarray] | None:
    """The two hypotheses that come nearest to shattering `points`, and which mixtures they achieve.

    Entry i of the boolean array says whether the class has the mixture that follows g at the
    points whose bits are set in i. It is None if no two hypotheses differ at all the points.
    """
    codes, vectors = _encode(hypotheses)
    if np.ndim(points) != 1:
        raise ValueError(f"List the points' positions, such as [0, 2]; got {points!r}.")
    points = tuple(points)
    for point in points:
        check_number("Each point", point, at_least=0, below=codes.shape[1], whole=True)
    if not 0 < len(set(points)) == len(points) <= 16:
        raise ValueError(f"Give from 1 to 16 different points; got {points}.")
    rows = np.unique(codes[:, points], axis=0)
    if len(rows) > 1500:
        raise ValueError("The class has over 1,500 labellings of these points. Use fewer points.")

    everywhere, bit = 2 ** len(points) - 1, 2 ** np.arange(len(points))
    agree = ((rows[:, None] == rows) @ bit).astype(np.uint16)  # as a bit for each point
    found, most = None, 0
    for f in range(len(rows)):
        rivals = np.flatnonzero(agree[f] == 0)
        is_mixture = (agree[f] | agree[rivals]) == everywhere
        if len(rivals) and (counts := is_mixture.sum(axis=1)).max() > most:
            g, most = rivals[counts.argmax()], counts.max()
            realised = np.isin(np.arange(everywhere + 1), agree[g, is_mixture[counts.argmax()]])
            found = Witness(points, vectors[rows[f]], vectors[rows[g]]), realised
            if realised.all():
                break
    return found


def growth_function(hypotheses: Any, points: int) -> int:
    """The most different labellings that the class gives to any set of that many `points`."""
    codes, _ = _encode(hypotheses)
    check_number("points", points, at_least=1, at_most=codes.shape[1], whole=True)
    _check_steps(math.comb(codes.shape[1], points) * (len(codes) * points + 100) * 10)
    subsets = combinations(range(codes.shape[1]), points)
    return max(len(set(map(tuple, codes[:, subset].tolist()))) for subset in subsets)


def natarajan_lemma(*, points: int, dimension: int, labels: int) -> int:
    """Natarajan's bound on the growth function, m^d k^(2d), with k = 2^c possible answers."""
    check_number("points", points, at_least=1, whole=True)
    check_number("dimension", dimension, at_least=0, at_most=1000, whole=True)
    check_number("labels", labels, at_least=1, at_most=1000, whole=True)
    return (int(points) * 4 ** int(labels)) ** int(dimension)


def _encode(hypotheses: Any) -> tuple[np.ndarray, np.ndarray]:
    """The distinct hypotheses with a number for each label vector, and those vectors."""
    try:
        table = np.asarray(hypotheses)
    except ValueError:
        raise ValueError("Every hypothesis must have the same points and labels.") from None
    if table.ndim != 3 or table.size == 0:
        raise ValueError(
            f"Give a non-empty array of hypotheses × points × labels; got shape {table.shape}. "
            "For one label, add a last axis with [..., None]."
        )
    if table.size > MOST_ENTRIES:
        raise _too_large(f"it has over {MOST_ENTRIES:,} entries")
    if table.dtype.kind not in "biuf" or not np.isin(table, (0, 1)).all():
        raise ValueError("A hypothesis must give each label 0 or 1.")
    packed = np.ascontiguousarray(np.packbits(table.astype(bool), axis=2))
    as_bytes = packed.view(f"V{packed.shape[2]}").ravel()
    _, first, codes = np.unique(as_bytes, return_index=True, return_inverse=True)
    vectors = table.reshape(-1, table.shape[2])[first].astype(np.int8)
    return np.unique(codes.reshape(table.shape[:2]), axis=0), vectors


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _check_search(hypotheses: int, answers: list[int]) -> None:
    """A set of s points has at most (k(k - 1))^s ordered pairs f, g, and at most |H|² of them."""
    k, largest = max(answers, default=0), hypotheses.bit_length() - 1
    pairs = (min((k * (k - 1)) ** s, hypotheses**2) for s in range(largest + 1))
    _check_steps(sum(math.comb(len(answers), s) * count for s, count in enumerate(pairs)))


def _check_steps(steps: int) -> None:
    if steps > MOST_STEPS:
        raise _too_large(f"that could take over {MOST_STEPS:,} steps")


def _too_large(reason: str) -> ValueError:
    return ValueError(
        f"This class is too large to search: {reason}. Use fewer points, labels or hypotheses."
    )


# Small hypothesis classes on points in a line, written out in full.

CLASSES = ("constants", "shared threshold", "thresholds", "intervals", "all functions")
MOST_TO_WRITE = 10**7


def hypothesis_class(name: str, *, points: int, labels: int) -> np.ndarray:
    """Every hypothesis of a class, as an array of 0 and 1: hypotheses × points × labels.

    - "constants": the same label vector at every point.
    - "shared threshold": all labels are on from some point onwards.
    - "thresholds": each label is on from a point of its own onwards.
    - "intervals": each label is on within an interval of its own, which may be empty.
    - "all functions": any label vector at any point.
    """
    check_choice("name", name, CLASSES)
    check_number("points", points, at_least=1, at_most=100, whole=True)
    check_number("labels", labels, at_least=1, at_most=100, whole=True)
    x, cuts = np.arange(points), range(points + 1)
    if name == "shared threshold":
        return np.array([x >= t for t in cuts], dtype=np.int8)[:, :, None].repeat(labels, axis=2)

    if name == "constants":
        columns = [x < 0, x >= 0]
    elif name == "thresholds":
        columns = [x >= t for t in cuts]
    elif name == "intervals":
        columns = [x < 0] + [(a <= x) & (x < b) for a in cuts for b in cuts if a < b]
    else:
        _check_size(2 ** (int(points) * int(labels)), points, labels)
        columns = [(bits >> x) & 1 == 1 for bits in range(2**points)]
    _check_size(len(columns) ** int(labels), points, labels)
    choices = np.indices([len(columns)] * labels).reshape(labels, -1).T  # a column for each label
    return np.array(columns, dtype=np.int8)[choices].transpose(0, 2, 1)


def _check_size(hypotheses: int, points: int, labels: int) -> None:
    if hypotheses * int(points) * int(labels) > MOST_TO_WRITE:
        raise ValueError(
            f"On {points} points with {labels} labels, this class has over {MOST_TO_WRITE:,} "
            "entries. Use fewer points or labels."
        )
