"""Files inside a zip or a plain tar archive, read in place.

Nothing is unpacked, so an archive needs its space only once, and cannot write anywhere.
"""

import os
import tarfile
import threading
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class _Zip(zipfile.ZipFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # Early releases of Python 3.12 and 3.13 skip an entry's extra field from wherever another
        # thread has left the file. Decoding, which is the slow part, stays parallel.
        self.one_reader = threading.Lock()


class Member(NamedTuple):
    """A file in an archive. It reads like a `Path`."""

    archive: Path
    name: str

    def read_bytes(self) -> bytes:
        index = _index(self.archive)
        try:
            if isinstance(index, _Zip):
                with index.one_reader:
                    return index.read(self.name)
            offset, size = index[self.name]
        except KeyError:
            raise FileNotFoundError(f"{self.archive} does not hold {self.name}") from None
        except (zipfile.BadZipFile, zlib.error) as error:
            raise OSError(f"{self} is damaged: {error}") from None
        with self.archive.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def exists(self) -> bool:
        return True  # `members` lists no others

    def __str__(self) -> str:
        return f"{self.name} in {self.archive}"


def members(archive: Path) -> dict[str, Member]:
    index = _index(archive)
    names = index.namelist() if isinstance(index, _Zip) else index
    return {name.removeprefix("./"): Member(archive, name) for name in names}


def stamp(file: Path | Member) -> str:
    """A string that changes when the file is replaced, found without reading it."""
    status = (file.archive if isinstance(file, Member) else file).stat()
    return f"{file} {status.st_size} {status.st_mtime_ns}"


def _index(archive: Path) -> _Zip | dict[str, tuple[int, int]]:
    return _read_index(archive, stamp(archive), os.getpid())  # processes must not share a handle


@lru_cache(maxsize=8)
def _read_index(archive: Path, *_: object) -> _Zip | dict[str, tuple[int, int]]:
    try:
        if archive.suffix == ".zip":
            return _Zip(archive)
        with tarfile.open(archive, "r:") as tar:
            return {entry.name: (entry.offset_data, entry.size) for entry in tar if entry.isreg()}
    except (zipfile.BadZipFile, tarfile.TarError) as error:
        raise OSError(f"{archive} is damaged ({error}). Download it again.") from None
