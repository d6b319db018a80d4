"""Features that have been worked out before. docs/formats.md describes the files."""

import os
import uuid
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from wlkit._util.checks import warn
from wlkit._util.files import cache_folder, check_drive_is_mounted, replacing
from wlkit.training.loop import memory_advice, progress_bar

FORMAT_VERSION = 1
SHARD = 256  # items in a file, and so the most that an interruption loses

Cache = bool | str | os.PathLike[str]


class Extraction:
    """The features of some items: first those that the cache has, and then the others.

    `digests` has a hash of each item's content, and `fingerprint` is a name for the network.
    """

    def __init__(self, digests: list[str], width: int, cache: Cache, fingerprint: str) -> None:
        self.features = np.empty((len(digests), width), np.float32)
        self.folder = None
        if cache:
            usual = os.environ.get("WLKIT_FEATURES") or cache_folder() / "features"
            self.folder = Path(usual if cache is True else cache).expanduser() / fingerprint
            check_drive_is_mounted(self.folder)
        self.missing: dict[str, list[int]] = {}  # copies of an item share a digest
        for row, digest in enumerate(digests):
            self.missing.setdefault(digest, []).append(row)
        if self.folder:
            for path in sorted(self.folder.glob("[!.]*.npz")):
                if self.missing:
                    for digest, values in read(path, self.missing):
                        self.features[self.missing.pop(digest, [])] = values

    @torch.inference_mode()
    def finish(
        self, batches: Callable[[list[int]], Iterable[Tensor]], unit: str, progress: bool
    ) -> None:
        """Embed the missing items, a shard at a time. `batches(rows)` gives their features."""
        todo = list(self.missing)
        hide = {} if progress else {"disable": True}
        with (
            progress_bar(desc="features", total=len(todo), unit=unit, delay=2, **hide) as bar,
            memory_advice("Lower batch_size; what is done so far is in the cache."),
        ):
            for start in range(0, len(todo), SHARD):
                shard = todo[start : start + SHARD]
                parts = []
                for part in batches([self.missing[digest][0] for digest in shard]):
                    parts.append(part)
                    bar.update(len(part))
                block = torch.cat(parts).cpu().numpy()
                if not np.isfinite(block).all():
                    raise ValueError(
                        "The backbone gave features that are not finite, as some GPUs do in half "
                        "precision. They were not kept. Use device='cpu', or another backbone."
                    )
                for digest, values in zip(shard, block, strict=True):
                    self.features[self.missing.pop(digest)] = values
                write(self.folder, shard, block)


def read(path: Path, wanted: Mapping[str, object]) -> list[tuple[str, np.ndarray]]:
    """A file's items. Its features are read only if it has an item that is wanted."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            digests = file["digests"].tolist()
            if file["version"] != FORMAT_VERSION or wanted.keys().isdisjoint(digests):
                return []
            items = zip(digests, file["features"], strict=True)
            return [(digest, values) for digest, values in items if np.isfinite(values).all()]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return []  # its items are done again


def write(folder: Path | None, digests: list[str], features: np.ndarray) -> None:
    if folder is None:
        return
    try:
        with replacing(folder / f"{uuid.uuid4().hex}.npz") as scratch:
            np.savez(scratch, version=FORMAT_VERSION, digests=digests, features=features)
    except OSError as error:
        warn(f"The features cannot be kept in {folder} ({error.strerror}). Give another `cache`.")
