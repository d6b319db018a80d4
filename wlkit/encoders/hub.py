"""Finding and opening a model that is given by its folder, or by its name on the hub."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from wlkit.networks.backbones import is_backbone

FOR_TEXT = "sentence-transformers/all-MiniLM-L6-v2"
FOR_IMAGES = "google/siglip-base-patch16-224"
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
PROBE = "A cat and two dogs sat on the mat."

Name = str | os.PathLike[str]


class Encoder(Protocol):
    """What a sentence encoder and a dual encoder share."""

    width: int  # of an embedding
    text_fingerprint: str  # of its weights and settings
    probe: np.ndarray  # its embedding of a fixed input, by which a saved model knows it again
    tokenizer: Any
    room: int | None  # how many tokens of a text it reads, if there is a limit

    def embed_text_batch(self, texts: list[str], device: torch.device) -> torch.Tensor: ...


def is_name_or_folder(backbone: Any) -> bool:
    """Whether a backbone for images is to be found here, and not among timm's bare names."""
    if not isinstance(backbone, str | os.PathLike) or is_backbone(backbone):
        return False
    return not isinstance(backbone, str) or "/" in backbone or Path(backbone).expanduser().is_dir()


def place_of(backbone: Name) -> str:
    """A folder's full path, or else a name on the hub."""
    folder = Path(backbone).expanduser()
    if folder.is_dir() and str(backbone):
        return str(folder.resolve())
    if not isinstance(backbone, str) or not HUB_NAME.fullmatch(backbone):
        raise FileNotFoundError(
            f"There is no folder {str(backbone)!r}. Give as backbone the folder of a model, or its "
            f"name on the Hugging Face hub, such as {FOR_TEXT!r} or {FOR_IMAGES!r}."
        )
    return backbone


def last_changed(place: str) -> int:
    """When a folder's files last changed; 0 for a name on the hub."""
    files = Path(place).rglob("*") if Path(place).is_dir() else ()
    return max((file.stat().st_mtime_ns for file in files), default=0)


def load(opener: Callable[..., Any], place: str, what: str, example: str) -> Any:
    """Call `opener(place)`. A copy at hand needs no network, and is never replaced unasked."""
    opener = partial(opener, trust_remote_code=False)
    with suppress(Exception):
        return opener(place, local_files_only=True)
    try:
        return opener(place)
    except Exception as error:  # the hub's client has many errors of its own
        reason = " ".join(str(error).split())[:200]
        raise OSError(
            f"Could not open the {what} {place!r} ({reason}). Check the name, such as "
            f"{example!r}, and the connection. Or fetch the model's files on another computer, and "
            "give their folder as backbone."
        ) from error


def inputs_of(backbone: Name) -> set[str]:
    """What a model reads: "photo", "text" or both. Only its small file of settings is opened."""
    if is_backbone(backbone):
        return {"photo"}
    if find_spec("transformers") is None:
        return {"text"}
    place = place_of(backbone)
    try:
        return stated_inputs(place, last_changed(place))
    except OSError:  # whoever opens it next says what is wrong
        return {"text"}


@lru_cache(maxsize=8)
def stated_inputs(place: str, last_changed: int) -> set[str]:
    library = transformers()
    config = load(library.AutoConfig.from_pretrained, place, "model", FOR_IMAGES)
    if hasattr(config, "vision_config") and hasattr(config, "text_config"):
        return {"photo", "text"}
    return {"photo"} if type(config) in library.MODEL_FOR_IMAGE_MAPPING else {"text"}


def transformers() -> Any:
    try:
        import transformers
    except ImportError:
        raise ValueError(
            "This backbone needs wlkit's extra `pretrained`. Run: pip install transformers "
            "sentencepiece protobuf"
        ) from None
    return transformers
