"""What saved models and checkpoints share: a safetensors file with JSON in its header.

Nothing is pickled. docs/formats.md describes both formats.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from wlkit._files import replacing
from wlkit.training.state import State

Header = dict[str, Any]
Tensors = dict[str, Tensor]

HEADER_KEYS = {"model": "wlkit", "checkpoint": "wlkit-checkpoint"}
OWN_MODULE = "<your own module>"


def write(path: Path, kind: str, header: Header, tensors: Tensors) -> None:
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(copies, {HEADER_KEYS[kind]: json.dumps(header)}))


def read(path: Path, kind: str, newest_version: int) -> tuple[Header, Tensors]:
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            header, names = json.loads(file.metadata()[HEADER_KEYS[kind]]), file.keys()
            too_new = header["format_version"] > newest_version
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is not a wlkit {kind}, or is damaged. Give a whole file that wlkit wrote."
        ) from error
    if too_new:
        raise ValueError(
            f"{path} has format version {header['format_version']}, and this wlkit reads up to "
            f"{newest_version}. Upgrade wlkit."
        )
    return header, tensors


def in_section(section: str, tensors: Tensors) -> Tensors:
    return {f"{section}/{name}": tensor for name, tensor in tensors.items()}


def section_of(section: str, tensors: Tensors) -> Tensors:
    start = f"{section}/"
    return {name.removeprefix(start): t for name, t in tensors.items() if name.startswith(start)}


def pack_others(attributes: dict[str, Any]) -> tuple[Header, Tensors]:
    """Those of a user's own attributes that a file can hold exactly."""
    header: Header = {"values": {}, "arrays": []}
    tensors: Tensors = {}
    for name, value in attributes.items():
        if isinstance(value, nn.Module):
            tensors |= value.state_dict(prefix=f"{name}.")
        elif isinstance(value, Tensor) and value.layout == torch.strided:
            tensors[name] = value
        elif isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            tensors[name] = torch.from_numpy(np.array(value))
            header["arrays"].append(name)
        elif is_json(value):
            header["values"][name] = value
    return header, in_section("other", tensors)


def unpack_others(state: State, header: Header, tensors: Tensors) -> None:
    state.attributes |= header["values"]
    for name, tensor in section_of("other", tensors).items():
        owner, _, key = name.partition(".")
        live = state.attributes.get(owner)
        if name in header["arrays"]:
            state.attributes[name] = tensor.numpy()[()]  # with no dimension, that is a scalar
        elif isinstance(live, nn.Module):
            live.load_state_dict({key: tensor}, strict=False)
        elif isinstance(live, Tensor) and live.requires_grad and live.shape == tensor.shape:
            live.detach().copy_(tensor)  # an optimiser may hold this very tensor
        elif not key:
            state.attributes[name] = tensor.to(getattr(live, "device", "cpu"))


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
