"""Saving a model's state to one file, and loading it. docs/formats.md describes the format."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wlkit import __version__
from wlkit._util.checks import first_few, warn
from wlkit.training import migrations, parts, tensor_files
from wlkit.training.batches import TableInput
from wlkit.training.randomness import seeded_torch
from wlkit.training.scaling import Scaler
from wlkit.training.state import State
from wlkit.training.subclassing import CLASSES
from wlkit.training.tensor_files import OWN_MODULE, Header, Tensors, plain, plain_settings

FORMAT_VERSION = 4
CPU = torch.device("cpu")


def save(model: Any, path: Path, **additions: Any) -> None:
    """`additions` join the header."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give a file name, such as model.safetensors.")
    state, seed = model._state, getattr(model, "seed_", None)
    then, now = plain_settings(state.settings, seed), plain_settings(model.get_params(False), seed)
    loose = _loose(model)
    learned = {name: value for name, value in loose.items() if name.endswith("_")}
    others, other_tensors = tensor_files.pack_others(
        {name: value for name, value in loose.items() if name not in learned}
    )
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
        "others": others,
        "history": plain("history_", state.history),
        **{name: plain(name, value) for name, value in additions.items()},
    }
    tensors = parts.tensors_of(model) | other_tensors
    if model.scaler_:
        tensors |= tensor_files.in_section("scaler", model.scaler_.as_tensors())
    if not model.is_built_in:
        _refuse_what_would_load_wrongly(model, header, tensors)
    tensor_files.write(path, "model", header, tensors)


def restored(header: Header, tensors: Tensors, kind: TableInput, network: nn.Module | None) -> Any:
    """The model that a file holds. `kind` is the kind of input that it was fitted on."""
    model = _construct(header, network)
    _fill(model, kind, header, tensors)
    model.after_loading()
    changed = migrations.renamed(header["changed_since_fit"], model.setting_names())
    return model.set_params(**{name: _tuples(value) for name, value in changed.items()})


def _loose(model: Any) -> dict[str, Any]:
    """What the fit has assigned, besides the parts and the scaler."""
    apart = {*parts.parts_of(model), "scaler_"}
    return {name: value for name, value in parts.learned(model).items() if name not in apart}


def _construct(header: Header, network: nn.Module | None) -> Any:
    name = header["method"].partition(".")[2]
    if header["method"] not in CLASSES:
        raise ValueError(
            f"The file holds a {name}, which is not defined here. If it is your own method, run "
            "its class definition first; otherwise upgrade wlkit."
        )
    cls = CLASSES[header["method"]]
    stored = migrations.migrated(header["settings"], cls.setting_names())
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


def _fill(model: Any, kind: TableInput, header: Header, tensors: Tensors) -> None:
    """Give a new model what a file says that it has learned."""
    learned = {"input_": kind.name, "scaler_": None, **header["learned"]}
    learned["label_names_"] = [_tuples(name) for name in learned["label_names_"]]
    if "feature_names_in_" in learned:
        learned["feature_names_in_"] = np.fromiter(_tuples(learned["feature_names_in_"]), object)
    for name, dtype in header.get("arrays", {}).items():
        learned[name] = np.array(learned[name], dtype)
    if scales := tensor_files.of_section("scaler", tensors):
        learned["scaler_"] = Scaler.from_tensors(scales)

    model._state = State(model.get_params(deep=False), kind, frozenset([*vars(model), "_state"]))
    model._state.history, model._state.fitted = header["history"], True
    vars(model).update(learned)
    if hasattr(model, "make_parts"):
        _make_modules(model)

    of_parts = {name: tensor for name, tensor in tensors.items() if "/" not in name}
    vars(model).update(learned | {name: t for name, t in of_parts.items() if "." not in name})
    _check_shapes(parts.tensors_of(model), of_parts)
    parts.restore(model, of_parts)
    if "others" in header:
        tensor_files.unpack_others(vars(model), header["others"], tensors)
    elif remade := [
        name
        for name, value in _loose(model).items()
        if isinstance(value, Tensor | np.ndarray | np.generic) and not name.endswith("_")
    ]:
        warn(
            f"This file does not hold {first_few(remade)}, so setup has made that from zeros. If "
            "that depends on the data, the scores may be wrong: set it, or fit and save again."
        )
    parts.finish(model)


def _make_modules(model: Any) -> None:
    """A built-in method needs only shapes. A user's `setup` may want data, and is given zeros."""
    kind = model._state.input
    blank, n_labels = kind.blank(model), len(model.label_names_)
    with seeded_torch(model.seed_, 0, CPU):
        model.network_ = kind.make_network(model, blank, loading=True)
        if model.setup.__module__.startswith("wlkit."):
            model.make_parts(blank[np.arange(1)], n_labels)
        else:
            model.setup(blank, np.zeros((len(blank), n_labels), np.int8))
    model.to(CPU)


def _check_shapes(built: Tensors, saved: Tensors) -> None:
    for name in sorted(built | saved):
        here, there = (tuple(side[name].shape) if name in side else None for side in (built, saved))
        if here != there:
            raise ValueError(
                f"The file does not fit this network: {name} is {there or 'missing'} in the file "
                f"and {here or 'missing'} here. Give a module of the original shape."
            )


def _refuse_what_would_load_wrongly(model: Any, header: Header, tensors: Tensors) -> None:
    """Load a twin, and find any attribute that both comes back changed and affects its answers."""
    doubtful = {name: v for name, v in _loose(model).items() if not tensor_files.is_json(v)}
    if not doubtful or not hasattr(model, "logits"):
        return
    twin, kind = type(model)(**model._state.settings), model._state.input
    copies = {name: tensor.detach().to(CPU, copy=True) for name, tensor in tensors.items()}
    _fill(twin, kind, json.loads(json.dumps(header)), copies)
    loaded, row = dict(vars(twin)), kind.blank(twin)[np.arange(1)]

    def answers(attributes: dict[str, Any]) -> Any:
        vars(twin).clear()
        vars(twin).update(attributes)
        with seeded_torch(0, 0, CPU), torch.no_grad():
            try:
                logits = twin.logits(torch.rand(8, *row.shape[1:]))
                return logits.nan_to_num().tolist(), twin.default_rule(logits.numpy()).tolist()
            except Exception:
                return None

    right = answers(loaded | doubtful)
    for name, value in doubtful.items():
        rest = {other: kept for other, kept in doubtful.items() if other != name}
        if right is not None and answers(loaded | rest) != right:
            raise ValueError(
                f"self.{name} holds a {type(value).__name__}, which the answers depend on, and "
                "which would not come back from the file. Keep it as a tensor, an array or a "
                "number. Nothing was written."
            )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
