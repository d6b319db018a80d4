"""Small hypothesis classes on points in a line, written out in full."""

import numpy as np

from wlkit._util.checks import check_choice, check_number

CLASSES = ("constants", "shared threshold", "thresholds", "intervals", "all functions")
MOST_ENTRIES = 10**7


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
    if hypotheses * int(points) * int(labels) > MOST_ENTRIES:
        raise ValueError(
            f"On {points} points with {labels} labels, this class has more than {MOST_ENTRIES:,} "
            "entries. Use fewer points or labels."
        )
