"""A whole network for images: a body that reads pixels, and a head that reads the body."""

import torch
from torch import Tensor, nn

from wlkit.networks.attention import LabelAttention, LabelwiseLinear


class PhotoNetwork(nn.Module):
    """Pixels to logits, or with `logits=False` to features.

    A `body` that gives a map of features is averaged over the image, or with `attention` read by a
    `LabelAttention`. One that gives a row for each image is used as it is. `example` is a batch of
    pixels, from which the shapes are found.

    Attributes
    ----------
    precision : what it computes in. Its output is float32, so no loss ever sees a narrower type.
    """

    def __init__(
        self, body: nn.Module, example: Tensor, n_labels: int, attention: bool, logits: bool
    ) -> None:
        super().__init__()
        self.body, self.precision = body, torch.float32
        self.gather: nn.Module = nn.Identity()
        self.head: nn.Module = nn.Identity()
        with torch.no_grad():
            shape = body.eval()(example).shape
        if len(shape) == 4 and attention:
            self.gather = LabelAttention(shape[1], n_labels)
            self.head = LabelwiseLinear(shape[1], n_labels) if logits else self.head
        elif len(shape) == 4:
            self.gather = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
            self.head = nn.Linear(shape[1], n_labels) if logits else self.head
        elif attention:
            raise ValueError(
                f"Attention needs a map of shape (batch, channels, h, w), but the network returns "
                f"{tuple(shape)}. Remove its pooling and its last layer."
            )

    def forward(self, pixels: Tensor) -> Tensor:
        if self.precision == torch.float32:
            return self.head(self.gather(self.body(pixels)))
        with torch.autocast(pixels.device.type, self.precision):
            features = self.gather(self.body(pixels))
        features = features.float()  # narrow logits would tie
        if self.precision == torch.float16 and not self.training:
            features = self._without_overflows(features, pixels)
        return self.head(features)

    def _without_overflows(self, features: Tensor, pixels: Tensor) -> Tensor:
        """Training skips a step that overflows, but every image must get its scores."""
        overflowed = ~features.isfinite().flatten(1).all(1)
        if overflowed.any():
            features[overflowed] = self.gather(self.body(pixels[overflowed]))
        return features

    @torch.no_grad()
    def attention_maps(self, pixels: Tensor) -> Tensor:
        assert isinstance(self.gather, LabelAttention)
        return self.gather.maps(self.body(pixels))
