"""A dual encoder, such as SigLIP or CLIP: one model that embeds photos and texts in one space."""

import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from wlkit.pretrained import hub
from wlkit.pretrained.feature_cache import FORMAT_VERSION, Cache, Extraction
from wlkit.vision.devices import choose_device, choose_precision
from wlkit.vision.photos import THREADS, Photos

PROBE_VALUES = 8  # from each of the two towers


class Towers(NamedTuple):
    model: Any
    processor: Any  # its own resizing and its tokenizer
    width: int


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
    """A row of length 1 for each photo. See `extract_features`."""
    named = None if device == "auto" else choose_device(device)  # a wrong name is refused now
    encoder = open_encoder(backbone)
    towers = encoder.network
    extraction = Extraction(photos.digests(), towers.width, cache, encoder.fingerprint)
    if extraction.missing:  # otherwise the card is not woken
        model = _moved(towers.model, named or choose_device("auto"))

        @torch.inference_mode()
        def extract(rows: list[int], bar: tqdm) -> np.ndarray:
            parts = []
            for pixels in _batches(towers, photos, rows, batch_size):
                parts.append(_of_pixels(model, pixels))
                bar.update(len(pixels))
            return torch.cat(parts).cpu().numpy()

        extraction.finish(extract, "photo", progress)
    return extraction.features


def embed_texts(
    cells: list[str], backbone: hub.Name, batch_size: int, device: str, cache: Cache, progress: bool
) -> np.ndarray:
    """A row of length 1 for each text."""
    named = None if device == "auto" else choose_device(device)
    encoder = open_encoder(backbone)
    towers = encoder.network
    digests = [hashlib.sha256(cell.encode()).hexdigest() for cell in cells]
    extraction = Extraction(digests, towers.width, cache, f"{encoder.fingerprint}-text")
    if extraction.missing:
        _moved(towers.model, named or choose_device("auto"))

        @torch.inference_mode()
        def extract(rows: list[int], bar: tqdm) -> np.ndarray:
            parts = []
            for start in range(0, len(rows), batch_size):
                parts.append(_of_words(towers, [cells[i] for i in rows[start:][:batch_size]]))
                bar.update(len(parts[-1]))
            return torch.cat(parts).cpu().numpy()

        extraction.finish(extract, "text", progress)
    return extraction.features


def room_for_text(backbone: hub.Name) -> tuple[Any, int]:
    """Its tokenizer, and how many tokens of a text it reads."""
    model, processor, _ = open_encoder(backbone).network
    length = model.config.text_config.max_position_embeddings
    return processor.tokenizer, length - processor.tokenizer.num_special_tokens_to_add()


def open_encoder(backbone: hub.Name) -> hub.Encoder:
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
@torch.no_grad()
def _open(place: str, last_changed: int) -> hub.Encoder:
    library = _transformers()
    if not _has_two_towers(place, last_changed):
        raise ValueError(
            f"The backbone {place!r} does not read both photos and text. For photos give one that "
            f"does, such as {hub.FOR_PHOTOS!r}, or a timm model, such as 'resnet50'."
        )
    model = hub.load(library.AutoModel.from_pretrained, place, "model", hub.FOR_PHOTOS)
    processor = hub.load(library.AutoProcessor.from_pretrained, place, "model", hub.FOR_PHOTOS)
    towers = Towers(model.float().eval(), processor, 0)

    of_photo = _of_pixels(model, _pixels(towers, Image.radial_gradient("L").convert("RGB")))[0]
    of_text = _of_words(towers, [hub.PROBE])[0]
    probe = torch.cat([of_photo[:PROBE_VALUES], of_text[:PROBE_VALUES]]).numpy()

    sizing = processor.image_processor.to_dict()
    settings = [sizing.get(name) for name in ("size", "crop_size", "image_mean", "image_std")]
    digest = hashlib.sha256(json.dumps([FORMAT_VERSION, settings], default=str).encode())
    for _, tensor in sorted(model.state_dict().items()):
        digest.update(tensor.contiguous().numpy())
    fingerprint = f"{model.config.model_type}-{digest.hexdigest()[:16]}"
    return hub.Encoder(Towers(model, processor, len(of_text)), fingerprint, probe)


def _moved(model: Any, device: torch.device) -> Any:
    return model.to(device=device, dtype=precision_on(device))


def _batches(towers: Towers, photos: Photos, rows: list[int], size: int) -> Iterator[Tensor]:
    """Each batch's pixels. The next is decoded while the model works on this one."""
    twice_its_size = 2 * towers.model.config.vision_config.image_size

    def decode(row: int) -> Tensor:
        return _pixels(towers, photos.open(row, at_least=twice_its_size))

    with ThreadPoolExecutor(THREADS) as pool:
        ahead = pool.map(decode, rows[:size])
        for start in range(size, len(rows) + size, size):
            pixels = torch.cat(list(ahead))
            ahead = pool.map(decode, rows[start : start + size])
            yield pixels


def _pixels(towers: Towers, image: Image.Image) -> Tensor:
    return towers.processor.image_processor(images=[image], return_tensors="pt")["pixel_values"]


def _of_pixels(model: Any, pixels: Tensor) -> Tensor:
    return _unit(model.get_image_features(pixel_values=pixels.to(model.device, model.dtype)))


def _of_words(towers: Towers, texts: list[str]) -> Tensor:
    # SigLIP was trained on texts that are padded to the full length, and reads the last place.
    length = towers.model.config.text_config.max_position_embeddings
    tokens = towers.processor.tokenizer(
        texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
    )
    return _unit(towers.model.get_text_features(**tokens.to(towers.model.device)))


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
