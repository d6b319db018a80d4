"""Where a model without attention looks: Grad-CAM (Selvaraju et al. 2017)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


@torch.enable_grad()
def class_activation_maps(
    logits_of: Callable[[Tensor], Tensor], backbone: nn.Module, pixels: Tensor
) -> Tensor:
    """Each place's share of the evidence for each label: (batch, labels, h, w), summing to 1.

    `logits_of(pixels)` must call `backbone`. A place's evidence is its features, each weighted by
    how much it raises the label's logit. If no place speaks for a label, the map is flat.
    """
    found: list[Tensor] = []

    def note_features(_: nn.Module, __: tuple, features: Tensor) -> Tensor:
        found.append(features.detach().float().requires_grad_())
        return found[-1]

    with backbone.register_forward_hook(note_features):
        logits = logits_of(pixels)
    features = found[0]
    if features.ndim != 4:
        raise ValueError(
            "To show where it looks, the network must return a map of shape (batch, channels, h, "
            f"w), but it returns {tuple(features.shape)}. Remove its pooling and its last layer."
        )
    maps = []
    for logit in logits.T:
        (gradient,) = torch.autograd.grad(logit.sum(), features, retain_graph=True)
        weights = gradient.mean((2, 3), keepdim=True)
        maps.append((weights * features.detach()).sum(1).relu())
    evidence = torch.stack(maps, dim=1) + 1e-12
    return evidence / evidence.sum((2, 3), keepdim=True)
