"""An encoder of images from the Hugging Face hub, such as DINOv2. `dual` adds one for text."""

import copy
import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from wlkit._util.devices import choose_precision
from wlkit.encoders import hub
from wlkit.encoders.feature_cache import FORMAT_VERSION
from wlkit.encoders.images import THREADS, ImageSet

USUAL_SIZE = 224  # in pixels, for a model that states none


class ImageEncoder:
    """An image's embedding is the mean of the last layer over its places, scaled to length 1."""

    @torch.no_grad()
    def __init__(self, place: str) -> None:
        library = hub.transformers()
        model = hub.load(library.AutoModel.from_pretrained, place, "model", hub.FOR_IMAGES)
        self.model = model.float().eval()
        self.resize = self.open_processor(place)
        self._in_use: dict[torch.device, Any] = {}

        gradient = self.pixels(Image.radial_gradient("L").convert("RGB"))
        self.probe = self.embed_pixels(model, gradient)[0].numpy()
        self.width = len(self.probe)

        sizing = self.resize.to_dict()
        settings = [sizing.get(name) for name in ("size", "crop_size", "image_mean", "image_std")]
        digest = hashlib.sha256(json.dumps([FORMAT_VERSION, settings], default=str).encode())
        for name, tensor in sorted(model.state_dict().items()):
            if not name.startswith("pooler."):  # it is not used, and may be drawn at random
                digest.update(tensor.contiguous().numpy())
        self.fingerprint = f"{model.config.model_type}-{digest.hexdigest()[:16]}"

    def open_processor(self, place: str) -> Any:
        """What resizes and normalises an image for this model."""
        opener = hub.transformers().AutoImageProcessor.from_pretrained
        if hasattr(self.model.config, "mask_ratio"):  # a masked autoencoder would hide patches
            self.model.config.mask_ratio = 0.0
        return hub.load(opener, place, "model", hub.FOR_IMAGES)

    def pixels(self, image: Image.Image) -> Tensor:
        return self.resize(images=[image], return_tensors="pt")["pixel_values"]

    def embed_pixels(self, model: Any, pixels: Tensor) -> Tensor:
        last = model(pixel_values=pixels.to(model.device, model.dtype)).last_hidden_state.float()
        is_convolutional = last.ndim == 4
        return F.normalize(last.mean((2, 3)) if is_convolutional else last.mean(1), dim=1)

    def model_on(self, device: torch.device) -> Any:
        """The model at the device's precision. It is a copy, since a cast would round ours."""
        precision = precision_on(device)
        if device.type == "cpu" and precision == torch.float32:
            return self.model
        if device not in self._in_use:
            self._in_use = {device: copy.deepcopy(self.model).to(device=device, dtype=precision)}
        return self._in_use[device]

    def decoded(self, images: ImageSet, rows: list[int], batch_size: int) -> Iterator[Tensor]:
        """Each batch's pixels. The next is decoded while the model works on this one."""
        config = getattr(self.model.config, "vision_config", self.model.config)
        twice_its_size = 2 * getattr(config, "image_size", USUAL_SIZE)

        def decode(row: int) -> Tensor:
            return self.pixels(images.open(row, at_least=twice_its_size))

        with ThreadPoolExecutor(THREADS) as pool:
            ahead = pool.map(decode, rows[:batch_size])
            for start in range(batch_size, len(rows) + batch_size, batch_size):
                pixels = torch.cat(list(ahead))
                ahead = pool.map(decode, rows[start : start + batch_size])
                yield pixels


def precision_on(device: torch.device) -> torch.dtype:
    """As for fine-tuning, but a CPU that has bfloat16 in hardware uses it too.

    That is several times as fast, and an embedding keeps a cosine of 0.999 to the exact one.
    """
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    if device.type == "cpu" and has_bfloat16():
        return torch.bfloat16
    return choose_precision("auto", device)
