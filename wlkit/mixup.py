"""NMCB's mixup, and the ramp that phases it in (Gao et al. 2025, Eqs. 3 and 8).

    x_mixed, candidates_mixed = mixup.mix(x, 1 - absent, mixup.draw_weight(alpha=0.9))

Random draws come from PyTorch's generator on the CPU, so `torch.manual_seed` repeats them.
"""

from functools import lru_cache

import torch
from torch import Tensor, nn

from wlkit._util.checks import check_number
from wlkit._util.devices import send
from wlkit.networks.dense import is_linear

__all__ = ["draw_weight", "mix", "ramp"]

TINY_ALPHA = 0.05  # below this, PyTorch's Beta may underflow, and then gives ½


def draw_weight(alpha: float) -> float:
    """Draw λ from Beta(alpha, alpha). A small alpha puts it near 0 or 1, a large one near ½."""
    check_number("alpha", alpha, above=0)
    if alpha >= TINY_ALPHA:
        return float(_beta(alpha).sample())
    # λ = G₁ / (G₁ + G₂) for two Gamma(α) draws, which would underflow to 0. So take their
    # logarithms, from Gamma(α) = Gamma(α + 1) × U^(1/α).
    gammas = torch.distributions.Gamma(torch.full((2,), alpha + 1.0, device="cpu"), 1.0).sample()
    logs = gammas.log() + (1 - torch.rand(2, dtype=torch.float64, device="cpu")).log() / alpha
    return float((logs[0] - logs[1]).sigmoid())


@lru_cache(maxsize=8)  # making the distribution takes longer than drawing from it
def _beta(alpha: float) -> torch.distributions.Beta:
    concentration = torch.tensor(alpha, dtype=torch.float64, device="cpu")
    return torch.distributions.Beta(concentration, concentration)


def mix(
    x: Tensor, candidates: Tensor, weight: float, partner: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Blend each example and its candidate labels with a partner's (Eq. 3).

    `candidates` is 1 wherever a label is not known to be absent, and `weight` is λ.
    `partner[i]` is the row that row i is mixed with; by default a random permutation.
    """
    check_number("weight", weight, at_least=0, at_most=1)
    if len(x) != len(candidates):
        raise ValueError(f"x has {len(x)} rows but candidates has {len(candidates)}.")
    if partner is None:
        partner = draw_partners(x)
    return (
        weight * x + (1 - weight) * x[partner],
        weight * candidates + (1 - weight) * candidates[partner],
    )


def draw_partners(x: Tensor) -> Tensor:
    """For each row of the batch, the row that it is mixed with: a random permutation."""
    return send(torch.randperm(len(x), device="cpu"), x.device)  # so that a GPU need not wait


def logits_of_mix(
    network: nn.Module, x: Tensor, logits: Tensor, weight: float, partner: Tensor
) -> Tensor:
    """The network's logits for the mixed examples. `logits` are its logits for `x`."""
    if is_linear(network):  # the logits of a mix are then the mix of the logits, which saves a pass
        return weight * logits + (1 - weight) * logits[partner]
    return network(weight * x + (1 - weight) * x[partner])


def ramp(epoch: float, length: float, beta: float = 1.0) -> float:
    """ψ(t): rise in a line from 0 to `beta` over `length` epochs, then stay there (Eq. 8).

    Epochs count from 1. A length of 0 gives `beta` from the start.
    """
    return beta if epoch >= length else beta * epoch / length
