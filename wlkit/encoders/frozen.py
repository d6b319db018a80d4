"""How a model without a backbone of its own takes images: as a table of their frozen features."""

from typing import Any

import numpy as np

from wlkit.encoders.devices import choose_device
from wlkit.encoders.extraction import extract_features, items_at_once
from wlkit.encoders.photos import Photos
from wlkit.training import Features, Learner
from wlkit.training.batches import TableInput


class FrozenInput(TableInput):
    name = "photos"

    def accepts(self, X: Any) -> bool:
        return True  # images, or features that have been extracted already

    def read(self, X: Any, model: Any) -> Features:
        if not isinstance(X, Photos):
            return Features(X)
        if getattr(model, "ignores_features", False):
            return Features(np.zeros((len(X), 1)))
        if not isinstance(model, Learner):
            backbone = getattr(model, "backbone", None) or "resnet50"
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
