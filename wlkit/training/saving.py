"""Saving a model's state to one file, and loading it. docs/formats.md describes the format."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor, nn

from wlkit import __version__
from wlkit._util.checks import first_few, warn
from wlkit.training import attributes, tensor_files
from wlkit.training.inputs import TableInput
from wlkit.training.scaling import Scaler
from wlkit.training.tensor_files import OWN_MODULE, Header, Tensors, plain, plain_settings

if TYPE_CHECKING:
    from wlkit.training.estimator import Estimator

FORMAT_VERSION = 4
CLASSES: dict[str, Any] = {}
"""Every method defined so far, by `stored_name`. Loading a file imports nothing else."""


def save(model: "Estimator", path: Path, **additions: Any) -> None:
    """`additions` join the header."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give a file name, such as model.safetensors.")
    state, seed = model._state, getattr(model, "seed_", None)
    then, now = plain_settings(state.settings, seed), plain_settings(model.get_params(False), seed)
    if not model.is_built_in:
        attributes.check_can_be_saved(model)
    apart = {*model._parts(), "scaler_"}
    learned = {name: value for name, value in model._learned().items() if name not in apart}
    header = {
        "format_version": FORMAT_VERSION,
        "wlkit_version": __version__,
        "method": model.stored_name(),
        "settings": then,
        "changed_since_fit": {name: value for name, value in now.items() if value != then[name]},
        "learned": {name: plain(name, value) for name, value in learned.items()},
        "arrays": {
            name: value.dtype.name
            for name, value in learned.items()
            if isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
        },
        "others": {"values": attributes.plain_values(model), "arrays": []},
        "history": plain("history_", state.history),
        **{name: plain(name, value) for name, value in additions.items()},
    }
    tensors = model._tensors()
    if model.scaler_:
        tensors |= tensor_files.in_section("scaler", model.scaler_.as_tensors())
    tensor_files.write(path, "model", header, tensors)


def restored(
    header: Header, tensors: Tensors, kind: TableInput, network: nn.Module | None
) -> "Estimator":
    """The model that a file holds. `kind` is the kind of input that it was fitted on."""
    model = _construct(header, network)
    _fill(model, kind, header, tensors)
    model.after_loading()
    changed = header["changed_since_fit"]
    return model.set_params(**{name: _tuples(value) for name, value in changed.items()})


def _construct(header: Header, network: nn.Module | None) -> "Estimator":
    name = header["method"].partition(".")[2]
    if header["method"] not in CLASSES:
        raise ValueError(
            f"The file holds a {name}, which is not defined here. If it is your own method, run "
            "its class definition first; otherwise upgrade wlkit."
        )
    cls = CLASSES[header["method"]]
    added = tensor_files.ADDED_SETTINGS
    stored = {k: added[k] for k in cls.setting_names() if k in added} | header["settings"]
    settings = {key: _tuples(value) for key, value in stored.items()}
    if settings.get("network") == OWN_MODULE:
        if network is None:
            raise ValueError(
                f"This {name} was trained with your own module. Build one of the same shape, "
                "and call wlkit.load(path, network=module)."
            )
        settings["network"] = network
    elif network is not None:
        raise ValueError(f"This {name} was not trained with your own module. Leave out network=.")
    model = cls(**settings)
    model._typed = frozenset()  # a file lists every setting, chosen or not
    return model


def _fill(model: "Estimator", kind: TableInput, header: Header, tensors: Tensors) -> None:
    """Give a new model what a file says that it has learned."""
    learned = {"input_": kind.name, "scaler_": None, **header["learned"]}
    learned["label_names_"] = [_tuples(name) for name in learned["label_names_"]]
    if "feature_names_in_" in learned:
        learned["feature_names_in_"] = np.fromiter(_tuples(learned["feature_names_in_"]), object)
    for name, dtype in header.get("arrays", {}).items():
        learned[name] = np.array(learned[name], dtype)
    if scales := tensor_files.section_of("scaler", tensors):
        learned["scaler_"] = Scaler.from_tensors(scales)

    model._reset(kind)
    model._state.history, model._state.fitted = header["history"], True
    model.__dict__.update(learned)
    model._rebuild()

    of_parts = {name: tensor for name, tensor in tensors.items() if "/" not in name}
    model.__dict__.update(learned | {name: t for name, t in of_parts.items() if "." not in name})
    others = set()
    if "others" in header:
        others = tensor_files.unpack_others(model.__dict__, header["others"], tensors)
    else:
        _warn_of_what_is_missing(model)
    built = {k: t for k, t in model._tensors().items() if k.partition(".")[0] not in others}
    _check_shapes(built, of_parts)
    model._restore(of_parts)


def _warn_of_what_is_missing(model: "Estimator") -> None:
    """Files of version 1 and 2 hold only the attributes whose names end in _."""
    numbers = Tensor | np.ndarray | np.generic
    if remade := [n for n in model._state.extra_names if isinstance(getattr(model, n), numbers)]:
        warn(
            f"This file does not hold {first_few(remade)}, so setup has made that from zeros. If "
            "that depends on the data, the scores may be wrong: set it, or fit and save again."
        )


def _check_shapes(built: Tensors, saved: Tensors) -> None:
    for name in sorted(built | saved):
        here, there = (tuple(side[name].shape) if name in side else None for side in (built, saved))
        if here != there:
            raise ValueError(
                f"The file does not fit this network: {name} is {there or 'missing'} in the file "
                f"and {here or 'missing'} here. Give a module of the original shape."
            )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
