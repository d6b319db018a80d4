"""Choosing where to train, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

PRECISIONS = ("auto", "float32", "bfloat16", "float16")


def choose_device(name: str | torch.device, photos: bool = False) -> torch.device:
    """The device that `name` stands for.

    For photos "auto" is CUDA, else Apple's MPS, else the CPU. For tables of features it is the
    CPU: their steps are too small to repay the transfers.
    """
    if name == "auto":
        name = "cpu"
        if photos and torch.cuda.is_available():
            name = "cuda"
        elif photos and torch.backends.mps.is_available():
            name = "mps"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(
            f"device={name!r} cannot be used here ({reason}). Use 'auto' or 'cpu'."
        ) from None


def is_available(name: str | torch.device) -> bool:
    try:
        choose_device(name)
    except ValueError:
        return False
    return True


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """On CUDA "auto" is bfloat16, or float16 on cards as old as Colab's T4. Elsewhere float32."""
    if name == "auto" and device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
    return torch.float32 if name == "auto" else getattr(torch, name)


def memory_format(device: torch.device) -> torch.memory_format:
    """Convolutions are faster with the channels last, except on MPS."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


@contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Turn each device's way of running out of memory into one error that says what to do."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in ("out of memory", "can't allocate memory")):
            raise
        raise MemoryError(f"The device ran out of memory. {advice}") from error
