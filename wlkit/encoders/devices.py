"""Where images are worked on, and in what precision."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from wlkit._util.checks import warn
from wlkit.encoders import gpu_check
from wlkit.training.state import check_device


def best_device() -> str:
    if torch.cuda.is_available():
        problem = gpu_check.card_problem("cuda")
        if problem is None:
            return "cuda"
        warn(f"Using the CPU, because {problem.cause}. {problem.remedy}")
    return "mps" if torch.backends.mps.is_available() else "cpu"


def choose_device(name: str | torch.device) -> torch.device:
    return check_device(best_device() if name == "auto" else name)


@contextmanager
def working_on(device: torch.device) -> Iterator[None]:
    """Make a CUDA GPU the current one, so that no other is touched, and free it afterwards."""
    if device.type != "cuda":
        yield
        return
    # Every batch has one shape, so it pays to let cuDNN time its algorithms.
    cudnn, was_timing = torch.backends.cudnn, torch.backends.cudnn.benchmark
    with torch.cuda.device(device):
        try:
            cudnn.benchmark = was_timing or not cudnn.deterministic
            yield
        finally:
            cudnn.benchmark = was_timing
            gc.collect()
            torch.cuda.empty_cache()


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """On CUDA "auto" is bfloat16, or float16 on GPUs as old as Colab's T4. Elsewhere float32."""
    if name == "auto" and device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
    return torch.float32 if name == "auto" else getattr(torch, name)


def memory_format(device: torch.device) -> torch.memory_format:
    """Convolutions are faster with the channels last, except on MPS."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last
