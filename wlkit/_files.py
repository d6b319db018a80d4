"""Where wlkit keeps files, and writing one whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    import pooch  # slow to import

    return Path(os.environ.get("WLKIT_CACHE") or pooch.os_cache("wlkit")).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch file to write, which takes the place of `path` only if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem[:64]}.{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
