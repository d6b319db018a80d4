"""The resizing of `Pixels` as a module, so that an exported model has it inside."""

import PIL
import torch
from packaging.version import Version
from torch import Tensor, nn

WEIGHT_STEPS = 2**22  # Pillow computes in whole numbers, with weights that have 22 binary places
MAY_START_WITH_THE_HEIGHT = Version(PIL.__version__) >= Version("13")


class Resize(nn.Module):
    """Stretch pixels from 0 to 1, of shape (batch, 3, H, W), exactly as Pillow's bilinear filter.

    Pillow resizes one side and then the other, and rounds to 256 levels after each.
    `F.interpolate` does neither, and gives slightly different logits.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.height, self.width = size

    def forward(self, pixels: Tensor) -> Tensor:
        _, _, height, width = pixels.shape
        down = _weights(height, self.height, pixels.device)
        across = _weights(width, self.width, pixels.device).T
        levels = _rounded(255 * pixels.double())
        resized = _rounded(down @ _rounded(levels @ across))
        if MAY_START_WITH_THE_HEIGHT:  # when that shrinks more than twice as much as the width
            rows_lost = levels.new_ones(()) * (height - self.height)
            height_is_first = (rows_lost > 0) & (rows_lost > 2 * (width - self.width))
            resized = _rounded(_rounded(down @ levels) @ across).where(height_is_first, resized)
        return resized.float() / 255


def _weights(old: int, new: int, device: torch.device) -> Tensor:
    """How much each new pixel takes from each old one, along one side: shape (new, old)."""
    old_centres, new_centres = (
        torch.arange(count, dtype=torch.float64, device=device) + 0.5 for count in (old, new)
    )
    step = old_centres.new_ones(()) * old / new
    distances = (old_centres - step * new_centres[:, None]).abs()
    triangle = (1 - distances / step.clamp(min=1)).relu()  # shrinking widens it
    return _rounded(WEIGHT_STEPS * triangle / triangle.sum(1, keepdim=True)) / WEIGHT_STEPS


def _rounded(values: Tensor) -> Tensor:
    """To the nearest whole number, halves upwards. Gradients pass as if nothing were rounded."""
    return (values.detach() + 0.5).floor() + (values - values.detach())
