"""The one check that every loss makes of its labels."""

import torch
from torch import Tensor


def as_mask(name: str, mask: Tensor, logits: Tensor) -> Tensor:
    """`mask` in the logits' number type. Weak labels in place of a mask would train silently."""
    if not isinstance(logits, Tensor) or not isinstance(mask, Tensor):
        raise TypeError(
            f"logits and {name} must be tensors; got {type(logits).__name__} and "
            f"{type(mask).__name__}. Convert with torch.tensor(np.asarray(...))."
        )
    if mask.shape != logits.shape or mask.ndim != 2:
        raise ValueError(
            f"logits and {name} must both have shape (batch, labels); "
            f"got {tuple(logits.shape)} and {tuple(mask.shape)}."
        )
    # On an accelerator, looking at the values would stall every step.
    if mask.is_cpu and mask.numel() and mask.dtype != torch.bool and mask.min().item() < 0:
        raise ValueError(
            f"{name} must be a mask of 0 and 1, but it has negative values. "
            "Make masks from weak labels with `weak == 1` (present) or `weak == -1` (absent)."
        )
    return mask.to(logits.dtype)
