"""A dual encoder, such as SigLIP or CLIP: one model that embeds images and texts in one space."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit.encoders import hub
from wlkit.encoders.vision import ImageEncoder

PROBE_VALUES = 8  # from each of the two towers


class DualEncoder(ImageEncoder):
    """Its embeddings have length 1."""

    @torch.no_grad()
    def __init__(self, place: str) -> None:
        super().__init__(place)
        self.length = self.model.config.text_config.max_position_embeddings
        self.room: int | None = self.length - self.tokenizer.num_special_tokens_to_add()
        of_text = self._embed_words(self.model, [hub.PROBE])[0].numpy()
        self.probe = np.concatenate([self.probe[:PROBE_VALUES], of_text[:PROBE_VALUES]])
        self.text_fingerprint = f"{self.fingerprint}-text"

    def open_processor(self, place: str) -> Any:
        opener = hub.transformers().AutoProcessor.from_pretrained
        processor = hub.load(opener, place, "model", hub.FOR_IMAGES)
        self.tokenizer = processor.tokenizer
        return processor.image_processor

    def embed_pixels(self, model: Any, pixels: Tensor) -> Tensor:
        return _unit(model.get_image_features(pixel_values=pixels.to(model.device, model.dtype)))

    def embed_text_batch(self, texts: list[str], device: torch.device) -> Tensor:
        return self._embed_words(self.model_on(device), texts)

    def _embed_words(self, model: Any, texts: list[str]) -> Tensor:
        # SigLIP was trained on texts that are padded to the full length, and reads the last place.
        padding = {"padding": "max_length", "max_length": self.length, "truncation": True}
        tokens = self.tokenizer(texts, return_tensors="pt", **padding)
        return _unit(model.get_text_features(**tokens.to(model.device)))


def open_encoder(backbone: hub.Name) -> Any:
    """A `DualEncoder`, or an `ImageEncoder` for a model of images alone.

    The last one stays in memory, until a file in its folder changes.
    """
    place = hub.place_of(backbone)
    return _open(place, hub.last_changed(place))


@lru_cache(maxsize=1)
def _open(place: str, last_changed: int) -> ImageEncoder:
    reads = hub.stated_inputs(place, last_changed)
    if "photo" not in reads:
        raise ValueError(
            f"The backbone {place!r} does not read images. Give one that does, such as "
            f"{hub.FOR_IMAGES!r}, or a timm model, such as 'resnet50'."
        )
    return DualEncoder(place) if "text" in reads else ImageEncoder(place)


def _unit(output: Any) -> Tensor:
    vectors = getattr(output, "pooler_output", output)  # transformers 4 gives the bare tensor
    return F.normalize(vectors.float(), dim=1)
