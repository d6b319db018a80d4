"""A user's file as bytes or text, however it was packed or encoded."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import chardet

from wlkit._util import limits

UNPACK: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
LEAST_CONFIDENCE = 0.025  # below this, chardet has found no language to go by


class Text(NamedTuple):
    text: str
    encoding: str


def existing(path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}. Check the name and the folder.")
    return path


def suffix_of(path: Path) -> str:
    """That of the content, so .csv for table.CSV.gz."""
    return (path.with_suffix("") if path.suffix.lower() in UNPACK else path).suffix.lower()


def blocks_of(path: Path) -> Iterator[bytes]:
    """A file's content in pieces, unpacked if its name ends in .bz2, .gz or .xz."""
    limits.check_limit(path.stat().st_size, limits.BYTES, "bytes")
    size = 0
    with UNPACK.get(path.suffix.lower(), open)(path, "rb") as stream:
        try:
            while block := stream.read(2**22):
                limits.check_limit(size := size + len(block), limits.BYTES, "bytes")
                yield block
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"It is damaged ({error}). Get another copy.") from None


def read_bytes(path: Path) -> bytes:
    content = b"".join(blocks_of(path))
    if not content or content.isspace():
        raise ValueError("It is empty. Save it again.")
    return content


def decode(content: bytes, encoding: str | None = None, usual: str | None = None) -> Text:
    """By `encoding`, or else by chardet. With `usual`, it chooses between that and Unicode."""
    is_sure = True
    try:
        if not encoding:
            found = chardet.detect(
                content,
                encoding_era=chardet.EncodingEra.ALL if usual else chardet.EncodingEra.MODERN_WEB,
                max_bytes=len(content) + 1,
                include_encodings=[*UNICODE, usual] if usual else None,
            )
            encoding = (found["encoding"] or "utf-8").lower()
            is_sure = bool(usual) or found["confidence"] >= LEAST_CONFIDENCE
        text = content.decode(encoding)
    except (LookupError, ValueError) as error:
        raise ValueError(
            f"It cannot be read as text in {encoding or usual} ({error}). Give its encoding= "
            "(--encoding), or save it as UTF-8."
        ) from None
    if "\0" in text:
        raise ValueError(
            "It is not a text file, or needs encoding= (--encoding). Save it as UTF-8."
        )
    if not is_sure and text != content.decode("cp1252", "replace"):
        raise ValueError(
            f"It is not in UTF-8, and has too few words to show whether it is in {encoding} or "
            "cp1252, which is Western European. Give its encoding= (--encoding), or save it as "
            "UTF-8."
        )
    return Text(text.lstrip("\ufeff").rstrip("\x1a"), encoding)
