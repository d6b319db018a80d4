"""Where photos are worked on, and in what precision."""

import torch

from wlkit._checks import warn
from wlkit.training.state import check_device
from wlkit.vision import gpu_check

PRECISIONS = ("auto", "float32", "bfloat16", "float16")


def best_device() -> str:
    if torch.cuda.is_available():
        problem = gpu_check.card_problem("cuda")
        if problem is None:
            return "cuda"
        warn(f"Using the CPU, because {problem.cause}. {problem.remedy}")
    return "mps" if torch.backends.mps.is_available() else "cpu"


def choose_device(name: str | torch.device) -> torch.device:
    return check_device(best_device() if name == "auto" else name)


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """On CUDA "auto" is bfloat16, or float16 on cards as old as Colab's T4. Elsewhere float32."""
    if name == "auto" and device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
    return torch.float32 if name == "auto" else getattr(torch, name)


def memory_format(device: torch.device) -> torch.memory_format:
    """Convolutions are faster with the channels last, except on MPS."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last
