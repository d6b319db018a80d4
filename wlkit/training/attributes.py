"""The rule for a user's own method: whatever holds numbers to keep has a name that ends in _."""

import inspect
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor, nn
from torch.optim import Optimizer

from wlkit.training.tensor_files import is_json

if TYPE_CHECKING:
    from wlkit.training.estimator import Estimator

REMEDY = (
    "Make it in setup, under a name that ends in _, and put several modules in an nn.ModuleList "
    "or nn.ModuleDict."
)


def check_names(model: "Estimator") -> None:
    """Called after `setup`, and before saving."""
    for name, value in _own_attributes(model).items():
        arrays = _arrays_in(value)
        has_weights = any(isinstance(array, nn.Parameter) for array in arrays)
        if (arrays and not name.endswith("_")) or (has_weights and name not in model._parts()):
            raise TypeError(f"self.{name} would be neither trained nor saved. {REMEDY}")


def clear_given_gradients(model: "Estimator") -> None:
    """Called before training, so that `check_all_are_trained` sees only this fit's gradients."""
    for weight in _arrays_in(getattr(model, "network", None)):
        weight.grad = None


def check_all_are_trained(model: "Estimator", trained: set[Tensor]) -> None:
    """Called after each epoch, for the weights that `setup` did not make."""
    if any(weight.grad is not None for weight in _arrays_in(getattr(model, "network", None))):
        raise TypeError("self.network is only copied. Use self.network_ in the loss.")
    for name, value in _own_attributes(model).items():
        for array in _arrays_in(value):
            if isinstance(array, nn.Parameter) and array.grad is not None and array not in trained:
                raise TypeError(f"self.{name} would never be trained. {REMEDY}")


def plain_values(model: "Estimator") -> dict[str, Any]:
    """The numbers, strings and plain lists that `setup` has kept under other names."""
    extra = {name: getattr(model, name, None) for name in model._state.extra_names}
    return {name: value for name, value in extra.items() if is_json(value)}


def check_can_be_saved(model: "Estimator") -> None:
    """Loading runs `setup` on zeros, so whatever else it made must not depend on the data."""
    check_names(model)
    for name in model._state.extra_names:
        value = getattr(model, name, None)
        is_plain_function = inspect.isroutine(value) and not getattr(value, "__closure__", None)
        if not (is_json(value) or is_plain_function or isinstance(value, nn.Module | Optimizer)):
            raise ValueError(
                f"self.{name} holds a {type(value).__name__}, which would not come back from the "
                "file. Keep it as a tensor, an array or a number, under a name that ends in _. "
                "Nothing was written."
            )


def _own_attributes(model: "Estimator") -> dict[str, Any]:
    settings = model.get_params(deep=False)
    return {name: value for name, value in vars(model).items() if name not in settings}


def _arrays_in(value: Any) -> list[Any]:
    if isinstance(value, nn.Module):
        return [*value.parameters(), *value.buffers()]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [array for item in value for array in _arrays_in(item)]
    return [value] if isinstance(value, Tensor | np.ndarray) else []
