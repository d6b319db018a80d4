"""What a `Learner` does differently when it is given photos."""

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import nn

from wlkit._checks import check_choice, check_number
from wlkit.images import ImageSet
from wlkit.networks import Backbone, LabelAttention
from wlkit.networks.backbones import FREEZES, check_backbone
from wlkit.networks.photos import PhotoNetwork
from wlkit.training.devices import PRECISIONS, choose_precision, is_available, memory_format
from wlkit.training.extraction import extract_features
from wlkit.training.features import Features
from wlkit.training.photos import Photos, height_and_width

if TYPE_CHECKING:
    from wlkit.training.learner import Learner

SETTINGS = ("image_size", "attention", "pretrained", "freeze", "backbone_rate", "flip", "precision")


def check_settings(model: "Learner") -> None:
    if model._has_backbone():
        _check_network(model)
    height_and_width(model.image_size)
    check_choice("freeze", model.freeze, FREEZES)
    check_choice("precision", model.precision, PRECISIONS)
    check_number("backbone_rate", model.backbone_rate, above=0)


def features_for(model: "Learner", X: Any) -> Features:
    """Pixels for a backbone or the user's module. "linear" and "mlp" get frozen features."""
    photos = isinstance(X, ImageSet)
    if photos and (model._has_backbone() or isinstance(model.network, nn.Module)):
        return Photos(X, model.image_size, model.micro_batch or min(model.batch_size, 32))
    if model._has_backbone():
        _check_network(model)
        raise ValueError(
            f"network={model.network!r} reads photos, but X is a table. Give a "
            "datasets.ImageSet, or network='linear' or 'mlp'."
        )
    if model.attention:
        raise ValueError("attention needs photos, and a backbone such as network='resnet18'.")
    if not photos:
        return Features(X)
    shared = {name: getattr(model, name) for name in ("image_size", "pretrained", "progress")}
    elsewhere = model.__sklearn_is_fitted__() and not is_available(model.device)
    device = "auto" if elsewhere else model.device  # a model from a GPU must predict on a laptop
    return Features(extract_features(X, device=device, **shared), "photos")


def photo_network(model: "Learner", X: Photos, n_labels: int) -> PhotoNetwork:
    if isinstance(model.network, nn.Module):
        body = copy.deepcopy(model.network).cpu()
    else:  # a model that is being loaded has its weights in its own file
        body = Backbone(model.network, not model._fitted and model.pretrained, model.freeze)
    try:
        example = X[np.arange(1)]
        return PhotoNetwork(body, example, n_labels, model.attention, not model.wants_features)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(
            f"The network cannot take pixels of shape (batch, 3, {X.size[0]}, {X.size[1]}) "
            f"({error}). Check its first layer, and image_size."
        ) from error


def suit_device(network: Any, device: torch.device, precision: str) -> None:
    network.to(memory_format=memory_format(device))
    network.precision = choose_precision(precision, device)


def slow_backbone(model: "Learner", parameters: Iterable[Any]) -> list[dict[str, Any]]:
    """Parameter groups, with the backbone's weights moved to one of their own."""
    given = list(parameters)
    groups: list[dict[str, Any]] = given if isinstance(given[0], dict) else [{"params": given}]
    backbone, divided = set(model.network_.get_submodule("body").parameters()), []
    for group in groups:
        weights, lr = list(group["params"]), group.get("lr", model.lr)
        for inside, rate in ((False, 1), (True, model.backbone_rate)):
            if chosen := [weight for weight in weights if (weight in backbone) == inside]:
                divided.append(group | {"params": chosen, "lr": rate * lr})
    return divided


@torch.no_grad()
def attention_maps(model: "Learner", images: ImageSet) -> np.ndarray:
    network: Any = model.network_
    if not isinstance(getattr(network, "gather", None), LabelAttention):
        raise ValueError("This model has no attention. Fit it on photos with attention=True.")
    chunks = model._features(images).chunks(None, model._device)
    return torch.cat([network.gather.maps(network.body(x)).cpu() for x in chunks]).numpy()


def _check_network(model: "Learner") -> None:
    try:
        check_backbone(model.network)
    except ValueError as error:
        raise ValueError(
            f"network must be 'linear', 'mlp', a module or a backbone. {error}"
        ) from None
