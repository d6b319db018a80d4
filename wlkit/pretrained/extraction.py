"""Photos to features, through a frozen backbone and a cache. docs/formats.md describes it."""

import hashlib
import json
import os
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from wlkit._checks import check_number, warn
from wlkit._files import cache_folder, replacing
from wlkit.networks.backbones import Backbone, Pretrained
from wlkit.training.loop import memory_advice
from wlkit.training.randomness import seeded_torch
from wlkit.vision.devices import choose_device, memory_format
from wlkit.vision.photos import Photos
from wlkit.vision.pixels import Pixels, Size

FORMAT_VERSION = 1
SHARD = 256  # photos in a file of the cache, and so the most that an interruption loses


def extract_features(
    images: Any,
    backbone: str = "resnet50",
    *,
    image_size: Size = 224,
    pretrained: Pretrained = True,
    batch_size: int = 8,
    device: str = "auto",
    cache: bool | str | os.PathLike[str] = True,
    progress: bool = True,
) -> np.ndarray:
    """A row of float32 for each photo: the backbone's last features, averaged over the photo.

    Parameters
    ----------
    images : an `ImageSet`, or a list of paths.
    backbone, pretrained : see `networks.Backbone`.
    image_size : each photo is stretched to this square, or to (height, width).
    batch_size : the default suits a CPU. A GPU is faster with 64.
    cache : a folder, True for wlkit's own, or False. Features are kept under a hash of the photo's
        content, the weights and the size, so a changed photo is never given old ones.
    """
    check_number("batch_size", batch_size, at_least=1, whole=True)
    images = images if isinstance(images, Photos) else Photos(images)
    photos = Pixels(images, image_size, batch_size)
    named = None if device == "auto" else choose_device(device)  # a wrong name is refused now
    with seeded_torch(0, 0, torch.device("cpu")):
        network = Backbone(backbone, pretrained, "all").eval()
    folder = None
    if cache:
        root = cache_folder() / "features" if cache is True else Path(cache).expanduser()
        folder = root / _fingerprint(network, photos.size)

    digests = images.digests()
    missing: dict[str, list[int]] = {}  # copies of a photo share a digest
    for row, digest in enumerate(digests):
        missing.setdefault(digest, []).append(row)
    with torch.no_grad():
        features = np.empty((len(images), network(photos[np.arange(1)]).shape[1]), np.float32)
    for kept in _read(folder):
        for digest, values in zip(*kept, strict=True):
            features[missing.pop(digest, [])] = values

    if not missing:
        return features  # without waking the card
    where = named or choose_device("auto")
    network.to(where, memory_format=memory_format(where))  # type: ignore[call-overload]
    todo = list(missing)
    hide = {} if progress else {"disable": True}
    with (
        tqdm(desc="features", total=len(todo), unit="photo", delay=2, leave=False, **hide) as bar,
        memory_advice("Lower batch_size; what is done so far is in the cache."),
        torch.inference_mode(),
    ):
        for start in range(0, len(todo), SHARD):
            shard, parts = todo[start : start + SHARD], []
            for pixels in photos.chunks(np.array([missing[d][0] for d in shard]), where):
                parts.append(network(pixels).mean((2, 3)))
                bar.update(len(pixels))
            block = torch.cat(parts).cpu().numpy()
            for digest, values in zip(shard, block, strict=True):
                features[missing[digest]] = values
            _write(folder, shard, block)
    return features


def photos_at_once(device: str | torch.device = "auto") -> int:
    """A `batch_size` that keeps the device busy. Asking does not wake a card."""
    is_cuda = torch.cuda.is_available() if device == "auto" else str(device).startswith("cuda")
    return 64 if is_cuda else 8


def _fingerprint(network: Backbone, size: tuple[int, int]) -> str:
    architecture = network.model.pretrained_cfg["architecture"]
    digest = hashlib.sha256(json.dumps([FORMAT_VERSION, architecture, size]).encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.numpy().tobytes())
    return f"{architecture}-{digest.hexdigest()[:16]}"


def _read(folder: Path | None) -> Iterator[tuple[list[str], np.ndarray]]:
    for path in sorted(folder.glob("[!.]*.npz")) if folder else ():
        try:
            with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
                if file["version"] == FORMAT_VERSION:
                    yield file["digests"].tolist(), file["features"]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            continue  # its photos are done again


def _write(folder: Path | None, digests: list[str], features: np.ndarray) -> None:
    if folder is None:
        return
    try:
        with replacing(folder / f"{uuid.uuid4().hex}.npz") as scratch:
            np.savez(scratch, version=FORMAT_VERSION, digests=digests, features=features)
    except OSError as error:
        warn(f"The features cannot be kept in {folder} ({error.strerror}). Give another `cache`.")
