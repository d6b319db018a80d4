"""Texts to embeddings, through a pretrained sentence encoder."""

import hashlib
import json
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import torch

from wlkit.encoders import hub
from wlkit.encoders.feature_cache import FORMAT_VERSION

TRUSTED = ("sentence_transformers.", "torch.nn.")


class SentenceEncoder:
    def __init__(self, place: str) -> None:
        self.network = network = _load(place)
        settings = [
            FORMAT_VERSION,
            str(network),
            network.max_seq_length,
            network.default_prompt_name,
        ]
        digest = hashlib.sha256(json.dumps([*settings, network.prompts]).encode())
        for tensor in network.state_dict().values():
            digest.update(tensor.numpy().tobytes())
        self.text_fingerprint = f"sentences-{digest.hexdigest()[:16]}"
        self.probe = self.embed_text_batch([hub.PROBE], torch.device("cpu"))[0].numpy()
        self.width, self.tokenizer = len(self.probe), network.tokenizer
        self.room: int | None = None
        if isinstance(network.max_seq_length, int):
            prompt = network.prompts.get(network.default_prompt_name) or ""
            self.room = network.max_seq_length - len(self.tokenizer(prompt)["input_ids"])

    def embed_text_batch(self, texts: list[str], device: torch.device) -> torch.Tensor:
        options = {"convert_to_tensor": True, "show_progress_bar": False}
        return self.network.encode(texts, batch_size=len(texts), device=str(device), **options)


def open_encoder(backbone: hub.Name) -> hub.Encoder:
    """The last one stays in memory, until a file in its folder changes."""
    place = hub.place_of(backbone)
    return _open(place, hub.last_changed(place))


@lru_cache(maxsize=1)
def _open(place: str, last_changed: int) -> hub.Encoder:
    return SentenceEncoder(place)


def _load(place: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ValueError(
            "A backbone for text needs wlkit's extra `pretrained`. Run: pip install "
            "sentence-transformers"
        ) from None
    if Path(place).is_dir():
        _refuse_foreign_code(Path(place))
    opener = partial(SentenceTransformer, device="cpu")
    return hub.load(opener, place, "sentence encoder", hub.FOR_TEXT).float()


def _refuse_foreign_code(folder: Path) -> None:
    """sentence-transformers imports the classes that a local folder's settings name."""
    for modules in folder.glob("modules.json"):
        try:
            entries = json.loads(modules.read_bytes())
            classes = [entry["type"] for entry in entries]
            for entry in entries:
                for file in (folder / entry.get("path", "")).rglob("*config.json"):
                    classes += _classes_in(json.loads(file.read_bytes()))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ValueError(f"{folder} has damaged settings ({error}). Fetch it again.") from None
        if foreign := [name for name in classes if not str(name).startswith(TRUSTED)]:
            raise ValueError(
                f"The encoder in {folder} asks to run the code {foreign[0]!r}, and wlkit runs no "
                "model's own code. Choose an encoder that needs only sentence-transformers."
            )


def _classes_in(settings: dict[str, Any]) -> list[str]:
    """A bare name, such as BertTokenizer, is no import."""
    names = [*settings.get("types", {}).values()]
    names += [settings.get(key) for key in ("activation_function", "tokenizer_class")]
    return [name for name in names if isinstance(name, str) and "." in name]
