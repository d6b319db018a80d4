"""Texts to embeddings, through a pretrained sentence encoder."""

import hashlib
import json
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from wlkit.pretrained import hub
from wlkit.pretrained.feature_cache import FORMAT_VERSION, Cache, Extraction
from wlkit.vision.devices import choose_device


def embed_texts(
    cells: list[str], backbone: hub.Name, batch_size: int, device: str, cache: Cache, progress: bool
) -> np.ndarray:
    """A row for each text. See `extract_features`."""
    named = None if device == "auto" else choose_device(device)  # a wrong name is refused now
    encoder = open_encoder(backbone)

    # A batch is padded to its longest text, so texts of like length go together.
    order = np.argsort([-len(cell) for cell in cells], kind="stable")
    cells = [cells[row] for row in order]
    digests = [hashlib.sha256(cell.encode()).hexdigest() for cell in cells]
    extraction = Extraction(digests, len(encoder.probe), cache, encoder.fingerprint)
    if extraction.missing:  # otherwise the card is not woken
        where = named or choose_device("auto")

        def extract(rows: list[int], bar: tqdm) -> np.ndarray:
            block = _encode(encoder.network, [cells[row] for row in rows], batch_size, where)
            bar.update(len(rows))
            return block

        extraction.finish(extract, "text", progress)
    return extraction.features[np.argsort(order)]


def room_for_text(backbone: hub.Name) -> tuple[Any, int | None]:
    """Its tokenizer, and how many tokens of a text it reads, if there is a limit."""
    network = open_encoder(backbone).network
    if not isinstance(network.max_seq_length, int):
        return None, None
    prompt = network.prompts.get(network.default_prompt_name) or ""
    return network.tokenizer, network.max_seq_length - len(network.tokenizer(prompt)["input_ids"])


def open_encoder(backbone: hub.Name) -> hub.Encoder:
    """The last one stays in memory, until a file in its folder changes."""
    place = hub.place_of(backbone)
    return _open(place, hub.last_changed(place))


@lru_cache(maxsize=1)
def _open(place: str, last_changed: int) -> hub.Encoder:
    network = _load(place)
    settings = [FORMAT_VERSION, str(network), network.max_seq_length, network.default_prompt_name]
    digest = hashlib.sha256(json.dumps([*settings, network.prompts]).encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.numpy().tobytes())
    probe = _encode(network, [hub.PROBE], 1, torch.device("cpu"))[0]
    return hub.Encoder(network, f"sentences-{digest.hexdigest()[:16]}", probe)


def _load(place: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ValueError(
            "A backbone for text needs wlkit's extra `pretrained`. Run: pip install "
            "sentence-transformers"
        ) from None
    opener = partial(SentenceTransformer, device="cpu")
    return hub.load(opener, place, "sentence encoder", hub.FOR_TEXT).float()


def _encode(network: Any, texts: list[str], batch_size: int, device: torch.device) -> np.ndarray:
    return network.encode(texts, batch_size=batch_size, device=str(device), show_progress_bar=False)
