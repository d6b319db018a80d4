"""Texts to embeddings, through a pretrained sentence encoder."""

import hashlib
import json
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from wlkit.pretrained.feature_cache import FORMAT_VERSION, Cache, Extraction
from wlkit.vision.devices import choose_device

EXAMPLE = "sentence-transformers/all-MiniLM-L6-v2"
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
PROBE = "A cat and two dogs sat on the mat."

Name = str | os.PathLike[str]


class Encoder(NamedTuple):
    network: Any
    fingerprint: str  # of its weights and settings
    probe: np.ndarray  # its embedding of PROBE, by which a saved model knows it again


def embed(
    texts: Any, backbone: Name, batch_size: int, device: str, cache: Cache, progress: bool
) -> np.ndarray:
    """A row for each text. A gap counts as the empty text. See `extract_features`."""
    cells = ["" if pd.isna(cell) else str(cell) for cell in texts]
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


def place_of(backbone: Name) -> str:
    """A folder's full path, or else a name on the hub."""
    folder = Path(backbone).expanduser()
    if folder.is_dir() and str(backbone):
        return str(folder.resolve())
    if not isinstance(backbone, str) or not HUB_NAME.fullmatch(backbone):
        raise FileNotFoundError(
            f"There is no folder {str(backbone)!r}. Give as backbone the folder of a sentence "
            f"encoder, or its name on the Hugging Face hub, such as {EXAMPLE!r}."
        )
    return backbone


def open_encoder(backbone: Name) -> Encoder:
    """The last one stays in memory, until a file in its folder changes."""
    place = place_of(backbone)
    files = Path(place).rglob("*") if Path(place).is_dir() else ()
    return _open(place, max((file.stat().st_mtime_ns for file in files), default=0))


@lru_cache(maxsize=1)
def _open(place: str, last_changed: int) -> Encoder:
    network = _load(place)
    settings = [FORMAT_VERSION, str(network), network.max_seq_length, network.default_prompt_name]
    digest = hashlib.sha256(json.dumps([*settings, network.prompts]).encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.numpy().tobytes())
    probe = _encode(network, [PROBE], 1, torch.device("cpu"))[0]
    return Encoder(network, f"sentences-{digest.hexdigest()[:16]}", probe)


def _load(place: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ValueError(
            "A backbone for text needs wlkit's extra `pretrained`. Run: pip install "
            "sentence-transformers"
        ) from None
    with suppress(Exception):  # a copy at hand needs no network, and is never replaced unasked
        return SentenceTransformer(place, device="cpu", local_files_only=True).float()
    try:
        return SentenceTransformer(place, device="cpu").float()
    except Exception as error:  # the hub's client has many errors of its own
        reason = " ".join(str(error).split())[:200]
        raise OSError(
            f"Could not open the sentence encoder {place!r} ({reason}). Check the name, such as "
            f"{EXAMPLE!r}, and the connection. Or fetch the model's files on another computer, and "
            "give their folder as backbone."
        ) from error


def _encode(network: Any, texts: list[str], batch_size: int, device: torch.device) -> np.ndarray:
    return network.encode(texts, batch_size=batch_size, device=str(device), show_progress_bar=False)
