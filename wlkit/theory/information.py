"""Entropy and mutual information of small tables, in nats, and the gain of MIME's Theorem 5.2."""

from typing import Any

import numpy as np
from scipy import special

from wlkit._util.checks import check_number


def entropy(chances: Any) -> float:
    """The entropy of a distribution, given as an array of any shape that sums to 1."""
    p = np.asarray(chances, dtype=float)
    if not ((p >= 0).all() and np.isclose(p.sum(), 1)):
        raise ValueError(f"Give probabilities, 0 or more, that sum to 1; got {p}.")
    return float(special.entr(p).sum())


def mutual_information(joint: Any) -> float:
    """I(a; b) = H(a) + H(b) - H(a, b), from the table of P(a, b)."""
    p = np.asarray(joint, dtype=float)
    if p.ndim != 2:
        raise ValueError(
            f"Give a table with a row for each a and a column for each b; got {p.shape}."
        )
    return max(0.0, -entropy(p) + entropy(p.sum(axis=0)) + entropy(p.sum(axis=1)))


def score_gain(*, posterior: float, prior: float = 0.5) -> float:
    """The change in the score of Eq. 22 when a label is switched on: the log-odds over the prior's.

    The proof of Theorem 5.2 leaves the prior out, which is the same as a prior of ½.
    """
    check_number("posterior", posterior, above=0, below=1)
    check_number("prior", prior, above=0, below=1)
    return float(special.logit(posterior) - special.logit(prior))
