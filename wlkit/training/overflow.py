"""Making an overflow in float16 cost one step, and nothing more.

PyTorch's `GradScaler` skips the optimiser's step. But the forward pass has by then written
infinities into whatever it updates itself, such as batch normalisation's running statistics.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    from wlkit.training.learner import Learner


@contextmanager
def undoing_an_overflow(model: "Learner") -> Iterator[None]:
    """Put the model's buffers back if the step's loss was not finite. The GPU need not wait."""
    means = model._state.means
    overflowed_before = means.overflowed
    saved = {kind: _joined(tensors) for kind, tensors in _buffers(model).items()}
    yield
    is_sound = means.overflowed == overflowed_before
    for kind, tensors in _buffers(model).items():
        now = _joined(tensors)
        if kind in saved and saved[kind].shape == now.shape:
            kept = now.where(is_sound, saved[kind]).split([tensor.numel() for tensor in tensors])
            for tensor, values in zip(tensors, kept, strict=True):
                tensor.copy_(values.view_as(tensor))


def _buffers(model: "Learner") -> dict[tuple[torch.dtype, torch.device], list[Tensor]]:
    """What a step may change without the optimiser, in groups that can be joined."""
    found: list[Tensor] = []
    for part in model._parts().values():
        if isinstance(part, nn.Module):
            for module in part.modules():
                found += module.buffers(recurse=False) if module.training else []
        elif not part.requires_grad:
            found.append(part)
    groups = defaultdict(list)
    for tensor in found:
        groups[tensor.dtype, tensor.device].append(tensor)
    return groups


def _joined(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors])
