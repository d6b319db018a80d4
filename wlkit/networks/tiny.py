"""A backbone that trains from scratch in seconds on a CPU, for lessons and trials."""

from typing import Any, ClassVar

from torch import Tensor, nn


class TinyCNN(nn.Module):
    """Three convolutions. A place has 48 features, and stands for 8 × 8 pixels.

    It has the two members of a timm model that `Backbone` uses.
    """

    pretrained_cfg: ClassVar[dict[str, Any]] = {
        "architecture": "tiny-cnn",
        "mean": (0.5, 0.5, 0.5),
        "std": (0.25, 0.25, 0.25),
    }

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, stride=4), nn.BatchNorm2d(16), nn.ReLU()),
            *(nn.Conv2d(16, 48, 4, stride=2, padding=1), nn.BatchNorm2d(48), nn.ReLU()),
            *(nn.Conv2d(48, 48, 1), nn.BatchNorm2d(48), nn.ReLU()),
        )

    def forward_features(self, pixels: Tensor) -> Tensor:
        return self.layers(pixels)
