"""A dual encoder, such as SigLIP or CLIP: one model that embeds images and texts in one space."""

import copy
import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from wlkit.encoders import hub
from wlkit.encoders.devices import choose_device, choose_precision
from wlkit.encoders.feature_cache import FORMAT_VERSION, Cache, Extraction
from wlkit.encoders.photos import THREADS, Photos

PROBE_VALUES = 8  # from each of the two towers


class DualEncoder:
    """Its embeddings have length 1."""

    @torch.no_grad()
    def __init__(self, place: str) -> None:
        library = _transformers()
        model = hub.load(library.AutoModel.from_pretrained, place, "model", hub.FOR_PHOTOS)
        processor = hub.load(library.AutoProcessor.from_pretrained, place, "model", hub.FOR_PHOTOS)
        self.model, self.tokenizer = model.float().eval(), processor.tokenizer
        self.resize = processor.image_processor
        self.length = model.config.text_config.max_position_embeddings
        self.room: int | None = self.length - self.tokenizer.num_special_tokens_to_add()
        self._in_use: dict[torch.device, Any] = {}

        gradient = self.pixels(Image.radial_gradient("L").convert("RGB"))
        of_photo, of_text = _of_pixels(model, gradient)[0], self._of_words(model, [hub.PROBE])[0]
        self.probe = torch.cat([of_photo[:PROBE_VALUES], of_text[:PROBE_VALUES]]).numpy()
        self.width = len(of_text)

        sizing = self.resize.to_dict()
        settings = [sizing.get(name) for name in ("size", "crop_size", "image_mean", "image_std")]
        digest = hashlib.sha256(json.dumps([FORMAT_VERSION, settings], default=str).encode())
        for _, tensor in sorted(model.state_dict().items()):
            digest.update(tensor.contiguous().numpy())
        self.fingerprint = f"{model.config.model_type}-{digest.hexdigest()[:16]}"
        self.text_fingerprint = f"{self.fingerprint}-text"

    def of_texts(self, texts: list[str], device: torch.device) -> Tensor:
        return self._of_words(self.model_on(device), texts)

    def pixels(self, image: Image.Image) -> Tensor:
        return self.resize(images=[image], return_tensors="pt")["pixel_values"]

    def model_on(self, device: torch.device) -> Any:
        """The model at the device's precision. It is a copy, since a cast would round ours."""
        precision = precision_on(device)
        if device.type == "cpu" and precision == torch.float32:
            return self.model
        if device not in self._in_use:
            self._in_use = {device: copy.deepcopy(self.model).to(device=device, dtype=precision)}
        return self._in_use[device]

    def _of_words(self, model: Any, texts: list[str]) -> Tensor:
        # SigLIP was trained on texts that are padded to the full length, and reads the last place.
        padding = {"padding": "max_length", "max_length": self.length, "truncation": True}
        tokens = self.tokenizer(texts, return_tensors="pt", **padding)
        return _unit(model.get_text_features(**tokens.to(model.device)))


def is_dual(backbone: Any) -> bool:
    """Whether this names a dual encoder. Only its small file of settings is read."""
    if find_spec("transformers") is None:
        return False
    place = hub.place_of(backbone)
    try:
        return _has_two_towers(place, hub.last_changed(place))
    except OSError:  # whoever opens it next says what is wrong
        return False


def embed_photos(
    photos: Photos, backbone: hub.Name, batch_size: int, device: str, cache: Cache, progress: bool
) -> np.ndarray:
    """A row of length 1 for each image. See `extract_features`."""
    named = None if device == "auto" else choose_device(device)  # a wrong name is refused now
    encoder = open_encoder(backbone)
    extraction = Extraction(photos.digests(), encoder.width, cache, encoder.fingerprint)
    if extraction.missing:  # otherwise the GPU is not woken
        model = encoder.model_on(named or choose_device("auto"))

        def batches(rows: list[int]) -> Iterator[Tensor]:
            return (_of_pixels(model, x) for x in _decoded(encoder, photos, rows, batch_size))

        extraction.finish(batches, "photo", progress)
    return extraction.features


def open_encoder(backbone: hub.Name) -> DualEncoder:
    """The last one stays in memory, until a file in its folder changes."""
    place = hub.place_of(backbone)
    return _open(place, hub.last_changed(place))


def precision_on(device: torch.device) -> torch.dtype:
    """As for fine-tuning, but a CPU that has bfloat16 in hardware uses it too.

    That is several times as fast, and an embedding keeps a cosine of 0.999 to the exact one.
    """
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    if device.type == "cpu" and has_bfloat16():
        return torch.bfloat16
    return choose_precision("auto", device)


@lru_cache(maxsize=8)
def _has_two_towers(place: str, last_changed: int) -> bool:
    config = hub.load(_transformers().AutoConfig.from_pretrained, place, "model", hub.FOR_PHOTOS)
    return hasattr(config, "vision_config") and hasattr(config, "text_config")


@lru_cache(maxsize=1)
def _open(place: str, last_changed: int) -> DualEncoder:
    if not _has_two_towers(place, last_changed):
        raise ValueError(
            f"The backbone {place!r} does not read both images and text. For images give one that "
            f"does, such as {hub.FOR_PHOTOS!r}, or a timm model, such as 'resnet50'."
        )
    return DualEncoder(place)


def _decoded(encoder: DualEncoder, photos: Photos, rows: list[int], size: int) -> Iterator[Tensor]:
    """Each batch's pixels. The next is decoded while the model works on this one."""
    twice_its_size = 2 * encoder.model.config.vision_config.image_size

    def decode(row: int) -> Tensor:
        return encoder.pixels(photos.open(row, at_least=twice_its_size))

    with ThreadPoolExecutor(THREADS) as pool:
        ahead = pool.map(decode, rows[:size])
        for start in range(size, len(rows) + size, size):
            pixels = torch.cat(list(ahead))
            ahead = pool.map(decode, rows[start : start + size])
            yield pixels


def _of_pixels(model: Any, pixels: Tensor) -> Tensor:
    return _unit(model.get_image_features(pixel_values=pixels.to(model.device, model.dtype)))


def _unit(output: Any) -> Tensor:
    vectors = getattr(output, "pooler_output", output)  # transformers 4 gives the bare tensor
    return F.normalize(vectors.float(), dim=1)


def _transformers() -> Any:
    try:
        import transformers
    except ImportError:
        raise ValueError(
            "This backbone needs wlkit's extra `pretrained`. Run: pip install transformers "
            "sentencepiece protobuf"
        ) from None
    return transformers
