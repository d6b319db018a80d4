"""Finding a benchmark's files: in WLKIT_DATA, then in the cache, and only then by download."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from wlkit._files import cache_folder, replacing

TIMEOUT_SECONDS = 30


class DataUnavailableError(OSError):
    """A benchmark is not on this computer, and could not be downloaded."""


@dataclass(frozen=True)
class Source:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        """Whether `path` is this file. Text may have gained a byte-order mark or Windows lines."""
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() == self.sha256:
            return True
        text = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        return (
            self.name.endswith((".arff", ".xml"))
            and hashlib.sha256(text).hexdigest() == self.sha256
        )


def check_online() -> None:
    if os.environ.get("WLKIT_OFFLINE", "") not in ("", "0"):
        raise OSError("WLKIT_OFFLINE forbids downloads")


def data_folders() -> list[Path]:
    """WLKIT_DATA, if it is set, and then the cache."""
    return [
        Path(root).expanduser() for root in (os.environ.get("WLKIT_DATA"), cache_folder()) if root
    ]


def find(sources: list[Source]) -> list[Path]:
    """The checked path of each file. If any cannot be had, the error lists all that are missing."""
    found = {source: _on_disk(source) for source in sources}
    for source in sources:
        if found[source] is None:
            try:
                found[source] = _download(source)
            except (OSError, ValueError) as error:
                missing = [source for source in sources if found[source] is None]
                raise DataUnavailableError(_instructions(missing, error)) from None
    return [path for path in found.values() if path]


def _folders() -> list[Path]:
    return [root / "tabular" for root in data_folders()]


def _on_disk(source: Source) -> Path | None:
    paths = (folder / source.name for folder in _folders())
    return next((path for path in paths if path.is_file() and source.matches(path)), None)


def _download(source: Source) -> Path:
    check_online()
    path = cache_folder() / "tabular" / source.name
    with replacing(path) as scratch:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(source.url, str(scratch), None)
        if not source.matches(scratch):
            raise ValueError("the download has the wrong checksum, and was thrown away")
    return path


def _instructions(missing: list[Source], reason: Exception) -> str:
    lines = [f"Could not get {missing[0].name}: {reason}."]
    for source in missing:
        for path in (folder / source.name for folder in _folders()):
            if path.is_file():
                lines.append(f"{path} has the wrong checksum: it is damaged, or another version.")
    lines.append(f"Download by hand, and put in {' or in '.join(map(str, _folders()))}:")
    lines += [f"  {source.name}  from  {source.url}" for source in missing]
    return "\n".join(lines)
