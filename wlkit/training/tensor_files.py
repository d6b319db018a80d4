"""What saved models and checkpoints share: a safetensors file with JSON in its header.

Nothing is pickled. docs/formats.md describes both formats.
"""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import torch
from torch import Tensor, nn

from wlkit._files import replacing

Header = dict[str, Any]
Tensors = dict[str, Tensor]

HEADER_KEYS = {"model": "wlkit", "checkpoint": "wlkit-checkpoint", "best epoch": "wlkit-best"}
OWN_MODULE = "<your own module>"
DTYPES = {
    **{torch.float64: "F64", torch.float32: "F32", torch.float16: "F16", torch.bfloat16: "BF16"},
    **{torch.int64: "I64", torch.int32: "I32", torch.int16: "I16", torch.int8: "I8"},
    **{torch.uint64: "U64", torch.uint32: "U32", torch.uint16: "U16", torch.uint8: "U8"},
    **{torch.float8_e4m3fn: "F8_E4M3", torch.float8_e5m2: "F8_E5M2"},
    **{torch.bool: "BOOL", torch.complex64: "C64"},
}


def write(path: Path, kind: str, header: Header, tensors: Tensors) -> None:
    """Write one tensor at a time. safetensors' own writer first copies them all off the card."""
    tensors = dict(
        sorted(tensors.items(), key=lambda item: -item[1].itemsize)
    )  # keeps each aligned
    index: Header = {"__metadata__": {HEADER_KEYS[kind]: json.dumps(header)}}
    start = 0
    for name, tensor in tensors.items():
        if tensor.dtype not in DTYPES:
            raise ValueError(f"{name} holds {tensor.dtype}, which cannot be saved. Use float32.")
        place = [start, start + tensor.nbytes]
        index[name] = {"dtype": DTYPES[tensor.dtype], "shape": tensor.shape, "data_offsets": place}
        start += tensor.nbytes
    text = json.dumps(index, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for tensor in tensors.values():
            flat = tensor.detach().cpu().contiguous().view(-1)
            if flat.numel():
                file.write(flat.as_strided(flat.shape, (1,)).view(torch.uint8).numpy().data)


class Stored(Mapping[str, Tensor]):
    """A file's tensors whose names have a prefix. Each is read when it is asked for."""

    def __init__(self, path: Path, names: list[str], prefix: str = "") -> None:
        self.path, self.names, self.prefix = path, names, prefix

    def __getitem__(self, name: str) -> Tensor:
        if self.prefix + name not in self.names:
            raise KeyError(name)
        # An open file is mapped into memory, where all that has been read from it would stay.
        with safetensors.safe_open(self.path, framework="pt") as file:
            return file.get_tensor(self.prefix + name).clone()

    def __iter__(self) -> Iterator[str]:
        return (name.removeprefix(self.prefix) for name in self.names)

    def __len__(self) -> int:
        return len(self.names)

    def section(self, section: str) -> "Stored":
        prefix = f"{section}/"
        return Stored(self.path, [name for name in self.names if name.startswith(prefix)], prefix)


def read(path: Path, kind: str, newest_version: int) -> tuple[Header, Stored]:
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            header, names = json.loads(file.metadata()[HEADER_KEYS[kind]]), file.keys()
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
    return header, Stored(path, names)


def in_section(section: str, tensors: Tensors) -> Tensors:
    return {f"{section}/{name}": tensor for name, tensor in tensors.items()}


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


def unpack_others(attributes: dict[str, Any], header: Header, tensors: Stored | Tensors) -> None:
    attributes |= header["values"]
    for stored_name in (name for name in tensors if name.startswith("other/")):
        name, tensor = stored_name.removeprefix("other/"), tensors[stored_name]
        owner, _, key = name.partition(".")
        live = attributes.get(owner)
        if name in header["arrays"]:
            attributes[name] = tensor.numpy()[()]  # with no dimension, that is a scalar
        elif isinstance(live, nn.Module):
            live.load_state_dict({key: tensor}, strict=False)
        elif isinstance(live, Tensor) and live.requires_grad and live.shape == tensor.shape:
            live.detach().copy_(tensor)  # an optimiser may hold this very tensor
        elif not key:
            attributes[name] = tensor.to(getattr(live, "device", "cpu"))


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
