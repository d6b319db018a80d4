"""Archives of many gigabytes: checked once, and downloaded in a way that can be resumed."""

import gzip
import hashlib
import http.client
import shutil
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from wlkit._files import cache_folder, replacing
from wlkit.datasets.files import TIMEOUT_SECONDS, check_online
from wlkit.images.archives import stamp

BLOCK = 2**20


@dataclass(frozen=True)
class Archive:
    url: str
    size: int  # in bytes; only the free-space check and the messages use it
    checksum: str  # such as "sha256:7d8c..."

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        """Whether `path` is this archive. A success is remembered until the file changes."""
        token = hashlib.sha256(f"{self.checksum} {stamp(path)}".encode()).hexdigest()[:32]
        marker = cache_folder() / "verified" / token
        if marker.exists():
            return True
        algorithm, expected = self.checksum.split(":")
        with path.open("rb") as file:
            if hashlib.file_digest(file, algorithm).hexdigest() != expected:
                return False
        with suppress(OSError), replacing(marker) as scratch:
            scratch.touch()
        return True


def download(archives: list[Archive], folder: Path) -> None:
    check_online()
    folder.mkdir(parents=True, exist_ok=True)
    parts = {archive: folder / f"{archive.name}.part" for archive in archives}
    wanted = sum(max(0, archive.size - _size(part)) for archive, part in parts.items())
    _check_space(folder, wanted)
    print(f"Downloading {gigabytes(wanted)} to {folder}. If it stops, the same call carries on.")
    for archive, part in parts.items():
        _fetch(archive, part)
        path = part.replace(folder / archive.name)
        if not archive.matches(path):
            path.unlink()
            raise OSError(f"the download of {archive.name} had the wrong checksum, and was deleted")


def seekable(path: Path) -> Path:
    """A gzipped tar cannot be read in place, so keep a plain copy of it in the cache."""
    if path.suffix != ".tgz":
        return path
    plain = cache_folder() / f"{path.stem}.tar"
    if not plain.exists():
        plain.parent.mkdir(parents=True, exist_ok=True)
        _check_space(plain.parent, round(1.2 * _size(path)))  # photos hardly compress
        with replacing(plain) as scratch, gzip.open(path) as source, scratch.open("wb") as target:
            shutil.copyfileobj(source, target, BLOCK)
    return plain


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"


def _fetch(archive: Archive, part: Path) -> None:
    have = _size(part)
    request = urllib.request.Request(
        archive.url, headers={"Range": f"bytes={have}-"} if have else {}
    )
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            have = have if response.status == 206 else 0  # a server may ignore the range
            with (
                part.open("ab" if have else "wb") as file,
                tqdm(None, archive.name, archive.size, unit="B", unit_scale=True, delay=2) as bar,
            ):
                bar.update(have)
                while block := response.read1(BLOCK):
                    bar.update(file.write(block))
            if response.length:  # what the server promised and did not send
                raise OSError("the connection was cut; call again to carry on")
    except urllib.error.HTTPError as error:
        if not (have and error.code == 416):  # which says that there is nothing left
            raise
    except http.client.HTTPException as error:
        raise OSError(f"the connection was cut ({error!r}); call again to carry on") from None


def _check_space(folder: Path, wanted: int) -> None:
    if (free := shutil.disk_usage(folder).free) < wanted:
        raise OSError(
            f"it needs {gigabytes(wanted)}, and {folder} has {gigabytes(free)} free. Make room, or "
            "set WLKIT_CACHE to a folder on a larger disk"
        )


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
