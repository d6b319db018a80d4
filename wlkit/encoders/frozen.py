"""How a model without a backbone of its own takes images: as a table of their frozen features."""

from typing import Any

import numpy as np
import torch
from torch import nn

from wlkit._util.checks import height_and_width
from wlkit._util.devices import choose_device
from wlkit.encoders.activation_maps import class_activation_maps
from wlkit.encoders.extraction import BACKBONE, extract_features, frozen_backbone, items_at_once
from wlkit.encoders.images import are_images, as_images
from wlkit.encoders.pixels import Pixels, Resize
from wlkit.training import Features, Learner
from wlkit.training.inputs import TableInput


class FrozenInput(TableInput):
    name = "photos"

    def accepts(self, X: Any) -> bool:
        return True  # images, or features that have been extracted already

    def read(self, X: Any, model: Any) -> Features:
        if not are_images(X):
            return Features(X)
        X = as_images(X)
        if getattr(model, "ignores_features", False):
            return Features(np.zeros((len(X), 1)))
        if not isinstance(model, Learner):
            backbone = getattr(model, "backbone", None) or BACKBONE
            return Features(extract_features(X, backbone, batch_size=items_at_once()))
        settings = {name: getattr(model, name) for name in ("image_size", "pretrained", "progress")}
        try:
            device = choose_device(model.device)
        except ValueError:
            if not model.__sklearn_is_fitted__():
                raise
            device = choose_device("auto")  # a model from a GPU must still predict on a laptop
        settings |= {"device": str(device), "batch_size": items_at_once(device)}
        return Features(extract_features(X, **settings))

    def preparation(self, model: Any) -> nn.Module:
        size = height_and_width(model.image_size)
        backbone = frozen_backbone(BACKBONE, model.pretrained, size)
        pooling = nn.AdaptiveAvgPool2d(1), nn.Flatten()
        return nn.Sequential(Resize(size), backbone, *pooling, super().preparation(model))

    def attention_maps(self, model: Any, images: Any) -> np.ndarray:
        whole = model.to_torch()
        chunks = Pixels(as_images(images), model.image_size).chunks()
        return torch.cat([class_activation_maps(whole, whole.before[1], x) for x in chunks]).numpy()


def take_images(model: Any, **extraction: Any) -> None:
    """Let a model that was fitted on `extract_features(images, **extraction)` take images too."""
    model.set_params(**extraction)
    model._state.settings |= extraction
    model._state.input = FrozenInput()
    model.input_ = FrozenInput.name
