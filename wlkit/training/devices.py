"""Choosing where to train."""

import torch


def choose_device(name: str | torch.device) -> torch.device:
    """The device that `name` stands for.

    "auto" trains tables of features on the CPU: their steps are too small to repay the transfers.
    """
    if name == "auto":
        return torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(
            f"device={name!r} cannot be used here ({reason}). Use 'auto' or 'cpu'."
        ) from None
