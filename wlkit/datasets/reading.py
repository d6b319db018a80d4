"""A user's file as bytes or text, however it was packed or encoded."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bs4 import UnicodeDammit

from wlkit._util import limits
from wlkit._util.checks import first_few
from wlkit.datasets.western import garbled_words

UNPACK: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}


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
    """By `encoding`. With none: as Unicode, or else as `usual`, or else as Windows-1252."""
    try:
        if encoding:
            text, is_sure = content.decode(encoding), True
        else:
            guess = UnicodeDammit(content, user_encodings=["utf-8", usual or "cp1252", "cp1252"])
            text = "" if guess.contains_replacement_characters else guess.unicode_markup or ""
            encoding = str(guess.original_encoding)
            is_sure = encoding.startswith("utf") or encoding == usual != "cp1252"
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"It cannot be read as {encoding} ({error}). Try another.") from None
    if not text or "\0" in text:
        raise ValueError(
            "It is not a text file, or needs encoding= (--encoding). Save it as UTF-8."
        )
    if not is_sure and (odd := garbled_words(text)):
        raise ValueError(
            f"It is not in UTF-8, and read as {encoding} it has {first_few(odd, 3)}. Give its "
            "encoding= (--encoding), such as 'cp1250', 'cp1251' or 'gbk', or 'cp1252' if those "
            "words are right. If it mixes UTF-8 with another, correct it and save it as UTF-8."
        )
    return Text(text.lstrip("\ufeff").rstrip("\x1a"), encoding)
