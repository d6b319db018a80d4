"""Whether a GPU can really be used, and if not, why and what to do."""

import platform
import re
import shutil
import warnings
from typing import NamedTuple

import torch

REINSTALL = (
    "Choose your system at https://pytorch.org/get-started/locally/ with {which}, and run the "
    "command that it gives after `python -m pip uninstall torch torchvision`."
)
IN_USE = ("out of memory", "busy or unavailable")

_working: set[str] = set()  # only a success is remembered, since a busy GPU may become free


class GPUProblem(NamedTuple):
    cause: str
    remedy: str
    has_gpu: bool = True  # whether there is one, which the remedy would put to use


def why_no_gpu() -> GPUProblem | None:
    """None if images can be trained on a GPU here."""
    with warnings.catch_warnings(record=True) as said:  # PyTorch reports an old driver this way
        warnings.simplefilter("always")
        has_cuda = torch.cuda.is_available()
    if has_cuda:
        return gpu_problem("cuda")
    if torch.backends.mps.is_available():
        return None
    if shutil.which("nvidia-smi") is None:  # it comes with the driver
        return GPUProblem(
            "this computer has no NVIDIA driver, and no Apple GPU",
            "On Colab choose Runtime > Change runtime type > T4 GPU. With a GPU of your own, "
            "install its driver and run `wlkit doctor`.",
            has_gpu=False,
        )
    if torch.version.cuda is None:
        usual = ", as is usual on Windows" if platform.system() == "Windows" else ""
        return GPUProblem(
            f"PyTorch {torch.__version__} was built without CUDA{usual}",
            REINSTALL.format(which="a CUDA version"),
        )
    detail = f" ({str(said[0].message).splitlines()[0][:200]})" if said else ""
    return GPUProblem(
        f"PyTorch's CUDA {torch.version.cuda} finds no GPU{detail}",
        "If CUDA_VISIBLE_DEVICES is set, check it. Otherwise the driver is probably too old. "
        + REINSTALL.format(which="a CUDA version no newer than `nvidia-smi` shows"),
    )


def gpu_problem(device: str) -> GPUProblem | None:
    """Run real kernels. A GPU that does not suit this PyTorch passes every lesser test."""
    if device in _working:
        return None
    try:
        with torch.inference_mode(False), torch.enable_grad():
            pixels = torch.ones(2, 3, 8, 8, device=device, requires_grad=True)
            maps = torch.conv2d(pixels, torch.ones(4, 3, 3, 3, device=device)).flatten(1)
            total = (maps @ maps.T).sum()
            total.backward()
            total.item()  # a kernel's failure may show only when we wait for its result
    except (RuntimeError, AssertionError) as error:
        reason = str(error).splitlines()[0]
        cause = f"PyTorch {torch.__version__} cannot compute on {device} ({reason})"
        return GPUProblem(cause, _remedy(device, reason))
    _working.add(device)
    return None


def _remedy(device: str, reason: str) -> str:
    if any(words in reason for words in IN_USE):
        return "Stop the programs that `nvidia-smi` lists, or choose another GPU."
    if "no kernel image" not in reason:
        return "Check its name and its driver with `nvidia-smi`, or choose another GPU."
    major, minor = torch.cuda.get_device_capability(device)
    built_for = [int(number) for number in re.findall(r"\d+", " ".join(torch.cuda.get_arch_list()))]
    if 10 * major + minor > max(built_for, default=0):
        return REINSTALL.format(which="the newest CUDA version, which supports newer GPUs")
    return REINSTALL.format(which="the oldest CUDA version, which supports older GPUs")


def findings() -> list[tuple[str, str, str]]:
    """For `wlkit doctor`: each GPU, what happened on it, and a remedy if that is a problem."""
    problem = why_no_gpu()
    if problem and not problem.has_gpu:
        return [("GPU", "none, which only the full runs on images need", "")]
    if torch.cuda.is_available():
        names = {f"cuda:{n}": _description(n) for n in range(torch.cuda.device_count())}
    elif problem:
        return [("GPU", problem.cause, problem.remedy)]
    else:
        names = {"mps": "Apple's"}
    found = []
    for device, name in names.items():
        if problem := gpu_problem(device):
            found.append((f"GPU {device}", f"{name}; {problem.cause}", problem.remedy))
        else:
            found.append((f"GPU {device}", f"{name}; a convolution and its gradient ran on it", ""))
    return found


def _description(number: int) -> str:
    gpu = torch.cuda.get_device_properties(number)
    return f"{gpu.name}, {gpu.total_memory / 1e9:.0f} GB, capability {gpu.major}.{gpu.minor}"
