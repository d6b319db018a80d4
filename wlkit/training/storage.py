"""Saving and loading a model: one safetensors file, with JSON in its header and no pickle.

docs/formats.md describes the format.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from scipy import sparse
from torch import Tensor, nn

from wlkit import __version__
from wlkit._files import replacing
from wlkit.images import ImageSet
from wlkit.training.estimator import CLASSES, Estimator
from wlkit.training.features import Features

FORMAT_VERSION = 1
OWN_MODULE = "<your own module>"


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give a file name, such as model.safetensors.")
    settings, now = (
        plain_settings(model, model._fitted_with),
        plain_settings(model, model.get_params(False)),
    )
    parts = model._parts()
    learned = {k: v for k, v in vars(model).items() if k.endswith("_") and k not in parts}
    header = {
        "format_version": FORMAT_VERSION,
        "wlkit_version": __version__,
        "method": model.stored_name(),
        "settings": settings,
        "changed_since_fit": {k: v for k, v in now.items() if v != settings[k]},
        "learned": {name: plain(name, value) for name, value in learned.items()},
        "arrays": {
            name: value.dtype.name
            for name, value in learned.items()
            if isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
        },
        "history": plain("history_", model._history),
    }
    tensors = {name: portable(tensor) for name, tensor in model._state().items()}
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {"wlkit": json.dumps(header)}))


def load(path: str | os.PathLike[str], network: nn.Module | None = None) -> Any:
    """Open a model written by `save`, on the CPU.

    A model that was trained with your own module needs one of the same shape as `network`;
    its weights come from the file. A method of your own must be defined before loading.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Give the path that was given to save.")
    header, tensors = read(path, "model", FORMAT_VERSION)
    try:
        model = _construct(header, network, path)
        _fill(model, header, tensors, path)
        model.set_params(**{k: _tuples(v) for k, v in header["changed_since_fit"].items()})
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"{path} is damaged, or its method's class has changed since it was saved "
            f"({error!r}). Use another copy, or the class as it was."
        ) from error
    return model


def plain_settings(model: Estimator, settings: dict[str, Any]) -> dict[str, Any]:
    settings = dict(settings)
    if isinstance(settings.get("network"), nn.Module):
        settings["network"] = OWN_MODULE
    if isinstance(settings.get("random_state"), np.random.Generator | np.random.RandomState):
        settings["random_state"] = vars(model).get("seed_")
    return {name: plain(name, value) for name, value in settings.items()}


def portable(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", copy=True).contiguous()


def read(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The header and the tensors of a "model" or a "checkpoint"."""
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            header = json.loads(file.metadata()["wlkit" if kind == "model" else f"wlkit-{kind}"])
            newer = header["format_version"] > version
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is not a wlkit {kind}, or is damaged. Give a whole file that wlkit wrote."
        ) from error
    if newer:
        raise ValueError(
            f"{path} has format version {header['format_version']}, and this wlkit reads up to "
            f"{version}. Upgrade wlkit."
        )
    return header, tensors


def _construct(header: dict[str, Any], network: nn.Module | None, path: Path) -> Estimator:
    name = header["method"].partition(".")[2]
    if header["method"] not in CLASSES:
        raise ValueError(
            f"{path} holds a {name}, which is not defined here. If it is your own method, run "
            "its class definition first; otherwise upgrade wlkit."
        )
    settings = {key: _tuples(value) for key, value in header["settings"].items()}
    if settings.get("network") == OWN_MODULE:
        if network is None:
            raise ValueError(
                f"This {name} was trained with your own module. Build one of the same shape, "
                "and call wlkit.load(path, network=module)."
            )
        settings["network"] = network
    elif network is not None:
        raise ValueError(f"This {name} was not trained with your own module. Leave out network=.")
    return CLASSES[header["method"]](**settings)


def _fill(model: Estimator, header: dict[str, Any], tensors: dict[str, Tensor], path: Path) -> None:
    learned = header["learned"]
    for name in ("label_names_", "feature_names_in_"):
        if name in learned:
            learned[name] = [_tuples(column) for column in learned[name]]
    for name, dtype in header.get("arrays", {}).items():
        learned[name] = np.array(learned[name], dtype)
    if "feature_names_in_" in learned:
        learned["feature_names_in_"] = np.fromiter(learned["feature_names_in_"], dtype=object)
    model.__dict__.update(learned)

    rows, labels = model.n_rows_, len(model.label_names_)
    blank = Features(sparse.csr_matrix((rows, model.n_features_in_)))
    if model.input_ == "pixels":
        blank = model._features(ImageSet([np.zeros((1, 1), np.uint8)] * rows))
    model._history, model._fitted = header["history"], True  # so no weights are downloaded
    model._build(blank, np.zeros((rows, labels), dtype=np.int8))
    model.__dict__.update(learned)  # setup may have set some of them from the blank data
    model.__dict__.update({name: tensor for name, tensor in tensors.items() if "." not in name})

    built = {name: tuple(tensor.shape) for name, tensor in model._state().items()}
    saved = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    for name in sorted(built | saved):
        if built.get(name) != saved.get(name):
            raise ValueError(
                f"{path} does not fit this network: {name} is {saved.get(name, 'missing')} in the "
                f"file and {built.get(name, 'missing')} here. Give a module of the original shape."
            )
    model._restore(tensors)
    model._fitted_with = model.get_params(deep=False)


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


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
