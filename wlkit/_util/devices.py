"""Which device does the work, and in what precision."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from wlkit._util import gpu_check
from wlkit._util.checks import warn


def best_device() -> str:
    if torch.cuda.is_available():
        problem = gpu_check.gpu_problem("cuda")
        if problem is None:
            return "cuda"
        warn(f"Using the CPU, because {problem.cause}. {problem.remedy}")
    return "mps" if torch.backends.mps.is_available() else "cpu"


def check_device(name: Any) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"device={name!r} cannot be used here ({reason}). Use 'auto'.") from None


def choose_device(name: str | torch.device) -> torch.device:
    return check_device(best_device() if name == "auto" else name)


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy to a device. A plain `.to` would wait until a CUDA GPU has finished all its work."""
    if device.type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=device.type != "mps")  # MPS may read it too late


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
    """ "auto" is half precision on a CUDA GPU with tensor cores, and otherwise float32."""
    if name != "auto":
        return getattr(torch, name)
    if device.type != "cuda":
        return torch.float32
    generation, _ = torch.cuda.get_device_capability(device)
    if generation >= 8:
        return torch.bfloat16
    # The GTX 16 series is of the T4's generation, but has no tensor cores.
    if generation == 7 and "GTX 16" not in torch.cuda.get_device_name(device):
        return torch.float16
    return torch.float32


def memory_format(device: torch.device) -> torch.memory_format:
    """Convolutions are faster with the channels last, except on MPS."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last
