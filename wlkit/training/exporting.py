"""A fitted method as one `nn.Module`, for `Learner.to_torch`."""

import copy
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from wlkit.training.estimator import FitState

if TYPE_CHECKING:
    from wlkit.training.learner import Learner


class Exported(nn.Module):
    """From raw input to logits, in float32 on the CPU. It shares no weights with the method.

    `before` prepares the input. The method's parts keep their names, such as `network_`.
    """

    def __init__(self, model: "Learner", before: nn.Module) -> None:
        super().__init__()
        self.before = before
        self.method = copy.copy(model)
        self.method._state = FitState(model._state.settings, model._state.input)
        self.method._state.fitted = True
        every_part = model._parts()
        for name in every_part:
            delattr(self.method, name)
        self.part_names = _parts_for_logits(model)
        for name in self.part_names:
            part = every_part[name]
            if isinstance(part, nn.Module):
                self.add_module(name, copy.deepcopy(part))
            else:
                self.register_buffer(name, part.detach().clone())
        if hasattr(self.network_, "precision") and model.input_ == "pixels":
            self.network_.precision = torch.float32  # type: ignore[union-attr,assignment]
        self.cpu().eval().zero_grad()
        for weight in self.parameters():  # torch.export.save warns of any other layout
            weight.data = weight.data.contiguous()

    def forward(self, x: Tensor) -> Tensor:
        method = copy.copy(self.method)
        for name in self.part_names:
            setattr(method, name, getattr(self, name))
        return method.logits(self.before(x))


@torch.no_grad()
def _parts_for_logits(model: "Learner") -> list[str]:
    """The others serve only training, and some of them hold the training rows' labels."""
    row = model._state.input.blank(model).first_row.to(model._state.device)
    needed = ["network_"]
    for name in model._parts().keys() - {"network_"}:
        without = copy.copy(model)
        delattr(without, name)
        try:
            is_needed = not torch.equal(without.logits(row), model.logits(row))
        except AttributeError:
            is_needed = True
        if is_needed:
            needed.append(name)
    return sorted(needed)
