"""What saved models and checkpoints share: a safetensors file with JSON in its header.

Nothing is pickled. docs/formats.md describes both formats.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from wlkit._util.files import replacing_from_a_folder

Header = dict[str, Any]
Tensors = dict[str, Tensor]

HEADER_KEYS = {"model": "wlkit", "checkpoint": "wlkit-checkpoint", "best epoch": "wlkit-best"}
OWN_MODULE = "<your own module>"
# Each setting that a saved model, a checkpoint or a stored run may lack, and the value that does
# what was done without it. When you add a setting to a built-in method, add a line here.
ADDED_SETTINGS: dict[str, Any] = {
    "scale": False,
    "usually_present": (),
    "attention_rate": 1.0,
    "attention_init": "random",
}


def write(path: Path, kind: str, header: Header, tensors: Tensors) -> None:
    stored, seen = {}, set()
    for name, tensor in tensors.items():
        on_cpu = tensor.detach().cpu().contiguous()
        memory = on_cpu.untyped_storage().data_ptr()  # safetensors refuses tensors that share it
        stored[name] = on_cpu.clone() if memory in seen else on_cpu
        seen.add(memory)
    with replacing_from_a_folder(path) as scratch:
        try:
            save_file(stored, scratch, {HEADER_KEYS[kind]: json.dumps(header)})
        except safetensors.SafetensorError as error:
            raise OSError(
                f"{path} could not be written ({error}). Make room on its disk, or give another "
                "folder."
            ) from error


def read(path: Path, kind: str, newest_version: int) -> tuple[Header, Tensors]:
    """The tensors are copies, so that the file can be replaced while they are in use."""
    header = read_header(path, kind, newest_version)
    return header, {name: tensor.clone() for name, tensor in load_file(path).items()}


def read_header(path: Path, kind: str, newest_version: int) -> Header:
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            header = json.loads(file.metadata()[HEADER_KEYS[kind]])
            too_new = header["format_version"] > newest_version
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is not a wlkit {kind}, or is damaged. Give a whole file that wlkit wrote."
        ) from error
    if too_new:
        raise ValueError(
            f"{path} has format version {header['format_version']}, and this wlkit reads up to "
            f"{newest_version}. Upgrade wlkit."
        )
    return header


def in_section(section: str, tensors: Tensors) -> Tensors:
    return {f"{section}/{name}": tensor for name, tensor in tensors.items()}


def section_of(section: str, tensors: Tensors) -> Tensors:
    prefix = f"{section}/"
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}


def unpack_others(attributes: dict[str, Any], header: Header, tensors: Tensors) -> set[str]:
    """Set the attributes of a user's method whose names do not end in _. Return those set.

    Files before version 4 hold tensors among them. If the class has since put _ at the end of such
    a name, that attribute gets the tensor.
    """
    attributes |= header["values"]
    owners = set()
    for name, tensor in section_of("other", tensors).items():
        owner, _, key = name.partition(".")
        if owner not in attributes and f"{owner.strip('_')}_" in attributes:
            owner = f"{owner.strip('_')}_"
        owners.add(owner)
        live = attributes.get(owner)
        if name in header["arrays"]:
            attributes[owner] = tensor.numpy()[()]  # with no dimension, that is a scalar
        elif isinstance(live, nn.Module):
            live.load_state_dict({key: tensor}, strict=False)
        elif isinstance(live, Tensor) and live.requires_grad and live.shape == tensor.shape:
            live.detach().copy_(tensor)  # an optimiser may hold this very tensor
        elif not key:
            attributes[owner] = tensor.to(getattr(live, "device", "cpu"))
    return owners


def is_json(value: Any) -> bool:
    """Whether JSON gives `value` back as it is."""
    if type(value) is dict:
        return all(isinstance(key, str) and is_json(item) for key, item in value.items())
    if type(value) is list:
        return all(map(is_json, value))
    return type(value) in (str, int, float, bool, type(None))


def plain_settings(settings: dict[str, Any], seed: int | None) -> dict[str, Any]:
    settings = dict(settings)
    if isinstance(settings.get("network"), nn.Module):
        settings["network"] = OWN_MODULE
    if isinstance(settings.get("random_state"), np.random.Generator | np.random.RandomState):
        settings["random_state"] = seed
    return {name: plain(name, value) for name, value in settings.items()}


def plain(name: str, value: Any) -> Any:
    """`value` in the types that JSON has."""
    if isinstance(value, np.generic | np.ndarray | Tensor):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [plain(name, item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: plain(name, item) for key, item in value.items()}
    if isinstance(value, torch.device | os.PathLike):
        return str(value)
    if isinstance(value, str | int | float | None):
        return value
    raise ValueError(
        f"{name} holds a {type(value).__name__}, which cannot be saved without pickle. "
        "Use a string, a number, a tensor or a module."
    )
