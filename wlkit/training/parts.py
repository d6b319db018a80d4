"""What a fit has put on a model. Its parts are the modules and tensors whose names end in _.

Parts are trained, moved to the device, kept with the best epoch, and saved.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn


def learned(model: Any) -> dict[str, Any]:
    """Every attribute that ends in _ and is no setting, and any other that the fit assigned."""
    state = model._state
    made = vars(model).keys() - state.before if state.made is None else state.made
    return {
        name: value
        for name, value in vars(model).items()
        if name not in model.setting_names() and (name.endswith("_") or name in made)
    }


def parts_of(model: Any) -> dict[str, nn.Module | Tensor]:
    return {
        name: value
        for name, value in learned(model).items()
        if name.endswith("_") and isinstance(value, nn.Module | Tensor)
    }


def tensors_of(model: Any) -> dict[str, Tensor]:
    """Every tensor in the parts, by name. These are the live tensors, not copies."""
    tensors: dict[str, Tensor] = {}
    for name, part in parts_of(model).items():
        if isinstance(part, Tensor):
            tensors[name] = part
        else:
            tensors |= part.state_dict(prefix=f"{name}.")
    return tensors


def parameters_of(model: Any) -> Iterator[Tensor]:
    found: list[Tensor] = []
    for part in parts_of(model).values():
        found += part.parameters() if isinstance(part, nn.Module) else [part]
    return (tensor for tensor in dict.fromkeys(found) if tensor.requires_grad)  # each once


def copy_tensors(model: Any) -> dict[str, Tensor]:
    return {name: t.detach().to("cpu", copy=True) for name, t in tensors_of(model).items()}


@torch.no_grad()
def restore(model: Any, tensors: Mapping[str, Tensor]) -> None:
    """Go back to a copy of the tensors. One outside a module may have been replaced since."""
    live = tensors_of(model)
    for name, kept in tensors.items():
        now = live.get(name)
        alike = now is not None and now.shape == kept.shape and now.dtype == kept.dtype
        if alike or "." in name:
            live[name].copy_(kept)
        else:
            setattr(model, name, kept.to(model._state.device, copy=True))


def set_training(model: Any, mode: bool) -> None:
    for part in parts_of(model).values():
        if isinstance(part, nn.Module):
            part.train(mode)


def move(model: Any, device: torch.device) -> None:
    model._state.device = device
    for name, part in parts_of(model).items():
        if isinstance(part, nn.Module):
            part.to(device)
        elif part.device != device:
            setattr(model, name, part.detach().to(device).requires_grad_(part.requires_grad))


def finish(model: Any) -> None:
    """Go back to the best epoch, and let go of what only training needs."""
    state = model._state
    set_training(model, False)
    if state.run and state.run.best:
        restore(model, state.run.best.tensors)
        model.epoch_ = state.run.best.epoch
    state.made, state.run = frozenset(learned(model)), None
