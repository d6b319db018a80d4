"""How a `Learner` takes pixels: its network, its device and its learning rates."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wlkit._util import devices
from wlkit._util.checks import height_and_width
from wlkit.encoders.activation_maps import class_activation_maps
from wlkit.encoders.images import ImageSet, are_images, as_images
from wlkit.encoders.pixels import Pixels, Resize
from wlkit.networks.attention import LabelAttention, LabelwiseLinear
from wlkit.networks.backbones import Backbone, check_backbone
from wlkit.networks.dense import check_own_network
from wlkit.training.inputs import Features, TableInput

SETTINGS = ("image_size", "attention", "pretrained", "freeze", "backbone_rate", "flip", "precision")


class ImageNetwork(nn.Module):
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


def check_settings(model: Any) -> None:
    if model.network in ("linear", "mlp"):
        raise ValueError("attention needs images, and a backbone such as network='resnet18'.")
    if not isinstance(model.network, nn.Module):
        check_backbone(model.network)


@dataclass
class PixelInput(TableInput):
    digest: str | None = None

    name, description, has_fixed_width = "pixels", "images", False
    is_scaled = has_quick_scores = False
    remedy = "Give a path, a PIL image, a list of either, or a datasets.ImageSet of arrays."

    def accepts(self, X: Any) -> bool:
        return are_images(X)

    def read(self, X: Any, model: Any) -> Pixels:
        return Pixels(
            as_images(X), model.image_size, model.micro_batch or min(model.batch_size, 32)
        )

    def blank(self, model: Any) -> Pixels:
        return self.read(ImageSet([np.zeros((1, 1), np.uint8)] * model.n_rows_), model)

    def make_network(self, model: Any, X: Features, loading: bool) -> ImageNetwork:
        if isinstance(model.network, nn.Module):
            body = copy.deepcopy(model.network).cpu()
        else:  # a model that is being loaded has its weights in its own file
            body = Backbone(
                model.network,
                False if loading else model.pretrained,
                model.freeze,
                height_and_width(model.image_size),
            )
        if (
            not loading
            and getattr(body, "output_fmt", None) == "NHWC"
            and body.eval()(X.first_row).ndim == 4
        ):
            raise ValueError(
                "The network returns its channels last, but a map must have the shape (batch, "
                "channels, h, w). Give its name in timm as network, or permute its output."
            )
        row, n_labels = X.first_row, len(model.label_names_)
        try:
            if isinstance(model.network, nn.Module) and not loading:
                check_own_network(body, X[np.arange(2) % len(X)], not model.wants_features)
            network = ImageNetwork(body, row, n_labels, model.attention, not model.wants_features)
        except (RuntimeError, AssertionError) as error:
            raise ValueError(
                f"The network cannot take pixels of shape {tuple(row.shape)} ({error}). "
                "Check its first layer, and image_size."
            ) from error
        if isinstance(network.gather, LabelAttention) and model.attention_init == "pooling":
            network.gather.start_as_pooling()
        return network

    def best_device(self, model: Any) -> str:
        return devices.best_device()

    def adapt_network(self, model: Any, device: torch.device) -> None:
        model.network_.to(memory_format=devices.memory_format(device))
        model.network_.precision = devices.choose_precision(model.precision, device)

    def parameter_groups(self, model: Any, parameters: Iterable[Any]) -> Iterable[Any]:
        """Move the attention's and a backbone's weights to groups that learn more slowly."""
        network, attention_rate = model.network_, model._state.settings["attention_rate"]
        slower: list[tuple[set[Tensor], float]] = []
        if isinstance(network.gather, LabelAttention) and attention_rate != 1:
            slower.append((set(network.gather.parameters()), attention_rate))
        if isinstance(network.body, Backbone) and isinstance(model.network, str):
            slower.append((set(network.body.parameters()), model.backbone_rate))
        if not slower:
            return parameters

        given, divided = list(parameters), []
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            weights = list(group["params"])
            lr: Any = group.get("lr", model.lr)
            head = [w for w in weights if not any(w in members for members, _ in slower)]
            divided.append(group | {"params": head, "lr": lr})
            for members, rate in slower:
                chosen = [weight for weight in weights if weight in members]
                divided.append(group | {"params": chosen, "lr": rate * lr})
        return [group for group in divided if group["params"]]

    def preparation(self, model: Any) -> nn.Module:
        return Resize(height_and_width(model.image_size))

    def attention_maps(self, model: Any, images: Any) -> np.ndarray:
        network, maps = model.network_, []
        for x in model._read_as_fitted(images).chunks(device=model._state.device):
            if isinstance(network.gather, LabelAttention):
                maps.append(network.attention_maps(x).cpu())
            else:
                maps.append(class_activation_maps(model.logits, network.body, x).cpu())
        return torch.cat(maps).numpy()
