"""Images or texts to features, through a frozen backbone and a cache."""

import hashlib
import json
import math
import mimetypes
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch

from wlkit._util.checks import check_number
from wlkit._util.devices import choose_device, memory_format
from wlkit.encoders import dual, hub, sentences
from wlkit.encoders.feature_cache import FORMAT_VERSION, Cache, Extraction
from wlkit.encoders.images import SUFFIXES, ImageSet
from wlkit.encoders.pixels import Pixels, Size
from wlkit.networks.backbones import Backbone, Pretrained, is_backbone
from wlkit.training.loop import seeded_torch

BACKBONE = "resnet50"


def extract_features(
    images: Any,
    backbone: Any = BACKBONE,
    *,
    image_size: Size = 224,
    pretrained: Pretrained = True,
    batch_size: int = 8,
    device: str = "auto",
    cache: Cache = True,
    progress: bool = True,
) -> np.ndarray:
    """A row of float32 for each image or text, from a frozen backbone.

    An image gets the backbone's last features, averaged over its places. A text gets its embedding;
    one that is too long for the encoder gets the mean of its pieces' embeddings.

    Parameters
    ----------
    images : an `ImageSet`, or a list of paths; or a list or a column of texts.
    backbone : for images, see `networks.Backbone`. For texts, a sentence encoder's folder, or its
        name on the hub, such as "sentence-transformers/all-MiniLM-L6-v2". A dual encoder, such as
        "google/siglip-base-patch16-224", takes either. The hub's encoders of images alone,
        such as "facebook/dinov2-small", work too. Both give rows of length 1.
    image_size : for a timm model, each image is stretched to this square, or to (height, width).
    pretrained : for a timm model; see `networks.Backbone`.
    batch_size : the default suits a CPU. A GPU is faster with 64.
    cache : a folder, True for wlkit's own, or False. Features are kept under a hash of the item's
        content, the weights and the size, so a changed item is never given old ones.
    """
    check_number("batch_size", batch_size, at_least=1, whole=True)
    if not isinstance(images, ImageSet):
        items = _as_list(images)
        if not is_backbone(backbone) and not any(map(_is_image, items[:1])):
            return embed_texts(items, backbone, batch_size, device, cache, progress)
        images = ImageSet(items)
    if hub.is_name_or_folder(backbone):
        return _embed_images(images, backbone, batch_size, device, cache, progress)

    prepared = Pixels(images, image_size, batch_size)
    named = None if device == "auto" else choose_device(device)  # a wrong name is refused now
    network = frozen_backbone(backbone, pretrained, prepared.size)
    digests = images.digests()
    with torch.no_grad():
        width = network(prepared.first_row).shape[1]
    extraction = Extraction(digests, width, cache, _fingerprint(network, prepared.size))
    if extraction.missing:  # otherwise the GPU is not woken
        where = named or choose_device("auto")
        network.to(where, memory_format=memory_format(where))  # type: ignore[call-overload]

        def batches(rows: list[int]) -> Iterator[torch.Tensor]:
            return (
                network(pixels).mean((2, 3)) for pixels in prepared.chunks(np.array(rows), where)
            )

        extraction.finish(batches, "image", progress)
    return extraction.features


def frozen_backbone(name: str, pretrained: Pretrained, size: tuple[int, int]) -> Backbone:
    """Without pretrained weights, it gets the same random ones every time."""
    with seeded_torch(0, 0, torch.device("cpu")):
        return Backbone(name, pretrained, "all", size).eval()


def _embed_images(
    images: ImageSet, backbone: hub.Name, batch_size: int, device: str, cache: Cache, progress: bool
) -> np.ndarray:
    """By an encoder from the hub."""
    named = None if device == "auto" else choose_device(device)  # a wrong name is refused now
    encoder = dual.open_encoder(backbone)
    extraction = Extraction(images.digests(), encoder.width, cache, encoder.fingerprint)
    if extraction.missing:  # otherwise the GPU is not woken
        model = encoder.model_on(named or choose_device("auto"))

        def batches(rows: list[int]) -> Iterator[torch.Tensor]:
            return (
                encoder.embed_pixels(model, x) for x in encoder.decoded(images, rows, batch_size)
            )

        extraction.finish(batches, "image", progress)
    return extraction.features


def embed_texts(
    texts: Any,
    backbone: hub.Name,
    batch_size: int,
    device: str = "auto",
    cache: Cache = True,
    progress: bool = True,
    whole: bool = True,
) -> np.ndarray:
    """By a sentence encoder or a dual encoder. A gap counts as the empty text."""
    cells = ["" if pd.isna(cell) else str(cell) for cell in texts]
    reads = hub.inputs_of(backbone)
    if "text" not in reads:
        raise ValueError(
            f"The backbone {str(backbone)!r} reads only images. Give it their paths, or for text "
            f"give a sentence encoder, such as {hub.FOR_TEXT!r}."
        )
    encoder = (dual if "photo" in reads else sentences).open_encoder(backbone)
    named = None if device == "auto" else choose_device(device)  # a wrong name is refused now

    def embed(pieces: list[str]) -> np.ndarray:
        # A batch is padded to its longest text, so texts of like length go together.
        order = np.argsort([-len(piece) for piece in pieces], kind="stable")
        digests = [hashlib.sha256(pieces[row].encode()).hexdigest() for row in order]
        extraction = Extraction(digests, encoder.width, cache, encoder.text_fingerprint)
        if extraction.missing:  # otherwise the GPU is not woken
            where = named or choose_device("auto")

            def batches(rows: list[int]) -> Iterator[torch.Tensor]:
                for start in range(0, len(rows), batch_size):
                    batch = order[rows[start : start + batch_size]]
                    yield encoder.embed_text_batch([pieces[row] for row in batch], where)

            extraction.finish(batches, "text", progress)
        return extraction.features[np.argsort(order)]

    if whole and encoder.room:
        return embed_whole(cells, embed, encoder.tokenizer, encoder.room)
    return embed(cells)


def items_at_once(device: str | torch.device = "auto") -> int:
    """A `batch_size` that keeps the device busy. Asking does not wake a GPU."""
    is_cuda = torch.cuda.is_available() if device == "auto" else str(device).startswith("cuda")
    return 64 if is_cuda else 8


def _as_list(items: Any) -> list[Any]:
    if isinstance(items, str | os.PathLike):
        raise ValueError(
            "Give a list of images, such as sorted(Path(folder).glob('*.jpg')), or a list of texts."
        )
    if isinstance(items, pd.DataFrame):
        if items.shape[1] != 1:
            raise ValueError(f"Give one column of this table; it has {items.shape[1]}.")
        items = items.iloc[:, 0]
    return list(items)


def _is_image(item: Any) -> bool:
    if isinstance(item, str):
        is_image = (mimetypes.guess_type(item)[0] or "").startswith("image/")
        return is_image or item.lower().endswith(SUFFIXES)
    return not pd.api.types.is_scalar(item)  # a path, or an array of pixels


def _fingerprint(network: Backbone, size: tuple[int, int]) -> str:
    architecture = network.model.pretrained_cfg["architecture"]
    digest = hashlib.sha256(json.dumps([FORMAT_VERSION, architecture, size]).encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.numpy().tobytes())
    return f"{architecture}-{digest.hexdigest()[:16]}"


# An encoder reads a limited number of tokens, so a longer text is read in pieces.

SPARE = 0.9  # of the room: a piece may take a few more tokens when it stands alone


def embed_whole(
    texts: list[str], embed: Callable[[list[str]], np.ndarray], tokenizer: Any, room: int
) -> np.ndarray:
    """The mean of each text's pieces, at their mean length. `room` is a number of tokens."""
    pieces = [_pieces(text, tokenizer, room) for text in texts]
    vectors = embed([piece for several in pieces for piece in several])
    starts = np.cumsum([0, *map(len, pieces)])[:-1]
    whole = vectors[starts]
    for row in (row for row, several in enumerate(pieces) if len(several) > 1):
        own = vectors[starts[row] : starts[row] + len(pieces[row])]
        mean = own.mean(axis=0)
        whole[row] = mean * np.linalg.norm(own, axis=1).mean() / np.linalg.norm(mean)
    return whole


def _pieces(text: str, tokenizer: Any, room: int) -> list[str]:
    """As few pieces of equal length as will fit."""
    tokens = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    if len(tokens) <= room:
        return [text]
    count = math.ceil(len(tokens) / (SPARE * room))
    return [tokenizer.decode(piece) for piece in np.array_split(tokens, count)]
