"""Catching the weights of a user's own method that nothing would ever train."""

from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer

from wlkit.training.parts import parts_of

REMEDY = (
    "would never be trained. Make it in setup, under a name that ends in _, and put several "
    "modules in an nn.ModuleList or nn.ModuleDict."
)


class Watch:
    """Made after `setup`. A name such as `head` is refused at once.

    A name such as `_head` may hold a fixed teacher, or have an optimiser of its own. So that is
    refused only when a gradient has reached it and it has not moved.
    """

    def __init__(self, model: Any) -> None:
        self.model, self.first_parts = model, parts_of(model)
        self.first_sums: dict[Tensor, float] = {}
        for name, value in self._others().items():
            for weight in _weights_in(value):
                if isinstance(weight, nn.Parameter) and name[0] != "_" and name != "network":
                    raise TypeError(f"self.{name} {REMEDY}")
                weight.grad = None  # it may have one from before this fit
                self.first_sums[weight] = float(weight.detach().sum())

    def refuse_untrained(self, optimizer: Optimizer) -> None:
        """Called after each epoch."""
        others = self._others()
        trained = set(_weights_in(list(self.first_parts.values())))
        for each in [optimizer, *others.values()]:
            if isinstance(each, Optimizer):
                trained.update(_weights_in([group["params"] for group in each.param_groups]))
        for name, value in others.items():
            for weight in _weights_in(value):
                now = float(weight.detach().sum())
                has_moved = self.first_sums.get(weight, now) != now
                if weight.grad is None or weight in trained or has_moved:
                    continue
                if name == "network":
                    raise TypeError("self.network is only copied. Use self.network_ in the loss.")
                raise TypeError(f"self.{name} {REMEDY} If it is to stay fixed, detach its output.")

    def _others(self) -> dict[str, Any]:
        """The attributes besides the parts that `setup` made, and besides most settings."""
        unwatched = {"_state", *self.model.setting_names()} - {"network"}
        return {
            name: value
            for name, value in vars(self.model).items()
            if name not in unwatched and value is not self.first_parts.get(name)
        }


def _weights_in(value: Any) -> list[Tensor]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, nn.Module):
        value = list(value.parameters())
    if isinstance(value, list | tuple):
        return [weight for item in value for weight in _weights_in(item)]
    return [value] if isinstance(value, Tensor) and value.is_leaf and value.requires_grad else []
