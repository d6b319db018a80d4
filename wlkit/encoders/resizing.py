"""The resizing of `Pixels` as a module, so that an exported model has it inside."""

import torch.nn.functional as F
from torch import Tensor, nn


class Resize(nn.Module):
    """Stretch pixels from 0 to 1, of shape (batch, 3, H, W), as Pillow's bilinear filter does.

    Pillow resizes the width and then the height, and rounds to 256 levels after each. Leaving the
    rounding out would move a network's logits by about 0.01.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.height, self.width = size

    def forward(self, pixels: Tensor) -> Tensor:
        levels = _rounded(255 * pixels)
        for size in ((pixels.shape[2], self.width), (self.height, self.width)):
            levels = _rounded(F.interpolate(levels, size, mode="bilinear", antialias=True))
        return levels / 255


def _rounded(levels: Tensor) -> Tensor:
    """To the nearest whole number, halves upwards. Gradients pass as if nothing were rounded."""
    return (levels.detach() + 0.5).floor() + (levels - levels.detach())
