"""NMCB's generalisation bound (Gao et al. 2025, Appendix A, Theorem 1)."""

import math

from wlkit._util.checks import check_number
from wlkit.theory._arguments import check

CLIP = 1e-6  # the paper keeps probabilities this far from 0 and 1


def stability_bound(*, n: float, stability: float, loss_bound: float, delta: float) -> float:
    """ξ + (2nξ + M) √(ln(1/δ) / 2n): but for a chance δ, expected minus training loss is no more.

    `stability` is this paper's ξ, the most that replacing one training example can change the loss
    anywhere. It is not MIME's ξ, and can exceed 1. `loss_bound` is M, the largest possible loss.
    The loss is that on complementary labels, so this bounds no error on the true ones.
    """
    check(n=n, stability=stability, loss_bound=loss_bound, delta=delta)
    return stability + (2 * n * stability + loss_bound) * math.sqrt(-math.log(delta) / (2 * n))


def loss_bound(*, labels: int, beta: float = 1.0) -> float:
    """M = K ln 10⁶ + βK. The paper has β = 1; β = 0 gives the bound for the GDF loss alone."""
    check(labels=labels)
    check_number("beta", beta, at_least=0)
    return labels * (beta - math.log(CLIP))
