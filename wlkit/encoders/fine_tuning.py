"""How a `Learner` takes pixels: its network, its device and its backbone's learning rate."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from wlkit.encoders import devices
from wlkit.encoders.photo_network import PhotoNetwork
from wlkit.encoders.photos import Photos
from wlkit.encoders.pixels import Pixels
from wlkit.networks.backbones import Backbone, check_backbone
from wlkit.training.batches import Features, TableInput

SETTINGS = ("image_size", "attention", "pretrained", "freeze", "backbone_rate", "flip", "precision")


def check_settings(model: Any) -> None:
    if model.network in ("linear", "mlp"):
        raise ValueError("attention needs images, and a backbone such as network='resnet18'.")
    if not isinstance(model.network, nn.Module):
        check_backbone(model.network)


@dataclass
class PixelInput(TableInput):
    digest: str | None = None

    name, description, has_fixed_width = "pixels", "an image set", False

    def accepts(self, X: Any) -> bool:
        return isinstance(X, Photos)

    def read(self, X: Any, model: Any) -> Pixels:
        return Pixels(X, model.image_size, model.micro_batch or min(model.batch_size, 32))

    def is_scaled(self, model: Any, X: Features) -> bool:
        return False

    def blank(self, model: Any) -> Pixels:
        return self.read(Photos([np.zeros((1, 1), np.uint8)] * model.n_rows_), model)

    def make_network(self, model: Any, X: Features, loading: bool) -> PhotoNetwork:
        if isinstance(model.network, nn.Module):
            body = copy.deepcopy(model.network).cpu()
        else:  # a model that is being loaded has its weights in its own file
            body = Backbone(model.network, False if loading else model.pretrained, model.freeze)
        row, n_labels = X[np.arange(1)], len(model.label_names_)
        try:
            return PhotoNetwork(body, row, n_labels, model.attention, not model.wants_features)
        except (RuntimeError, AssertionError) as error:
            raise ValueError(
                f"The network cannot take pixels of shape {tuple(row.shape)} ({error}). "
                "Check its first layer, and image_size."
            ) from error

    def best_device(self) -> str:
        return devices.best_device()

    def adapt_network(self, model: Any, device: torch.device) -> None:
        model.network_.to(memory_format=devices.memory_format(device))
        model.network_.precision = devices.choose_precision(model.precision, device)

    def group(self, model: Any, parameters: Iterable[Any]) -> Iterable[Any]:
        """Move a backbone's weights to groups of their own, which learn more slowly."""
        if isinstance(model.network, nn.Module):
            return parameters
        given = list(parameters)
        groups: list[Any] = given if isinstance(given[0], dict) else [{"params": given}]
        in_backbone, divided = set(model.network_.body.parameters()), []
        for group in groups:
            weights, lr = list(group["params"]), group.get("lr", model.lr)
            if head := [weight for weight in weights if weight not in in_backbone]:
                divided.append(group | {"params": head, "lr": lr})
            if body := [weight for weight in weights if weight in in_backbone]:
                divided.append(group | {"params": body, "lr": model.backbone_rate * lr})
        return divided
