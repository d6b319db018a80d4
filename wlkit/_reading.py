"""A user's file as bytes or text, however it was packed or encoded."""

import bz2
import gzip
import lzma
import os
import re
import zlib
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from wlkit import _limits
from wlkit._checks import warn

UTF8_LETTER = re.compile(rb"[\xc3\xd0][\x80-\xbf]|\xe2\x80")
UNPACK: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}


def existing(path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}. Check the name and the folder.")
    return path


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in .bz2, .gz or .xz."""
    _limits.check_limit(path.stat().st_size, _limits.BYTES, "bytes")
    content = bytearray()
    with UNPACK.get(path.suffix.lower(), open)(path, "rb") as stream:
        try:
            while block := stream.read(2**24):
                content += block
                _limits.check_limit(len(content), _limits.BYTES, "bytes")
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"It is damaged ({error}). Get another copy.") from None
    if not content or content.isspace():
        raise ValueError("It is empty. Save it again.")
    return bytes(content)


def as_text(content: bytes, encoding: str | None = None, otherwise: str | None = None) -> str:
    """By `encoding`; else by a byte-order mark, as UTF-8, as `otherwise`, or as Windows-1252."""
    try:
        if encoding:
            text: str | None = content.decode(encoding).removeprefix("\ufeff")
        else:
            tried = ["utf-8", otherwise or "windows-1252", "windows-1252"]
            guess = UnicodeDammit(content, user_encodings=tried)
            text = None if guess.contains_replacement_characters else guess.unicode_markup
            if guess.original_encoding == "windows-1252" and UTF8_LETTER.search(content):
                message = "The file mixes UTF-8 with another encoding, so some letters are garbled."
                warn(f"{message} Correct them, and save it as UTF-8.")
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"It cannot be read as {encoding} ({error}). Try another.") from None
    if text is None or "\0" in text:
        raise ValueError("It is not a text file, or is in an unusual encoding. Save it as UTF-8.")
    return text.removesuffix("\x1a")
