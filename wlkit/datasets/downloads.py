"""A benchmark's files: in WLKIT_DATA, then in the cache, and only then by a resumable download."""

import gzip
import hashlib
import http.client
import os
import shutil
import ssl
import time
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import certifi
import pandas as pd
from filelock import FileLock, Timeout
from tqdm import tqdm

from wlkit._util.archives import stamp
from wlkit._util.checks import warn
from wlkit._util.files import (
    DATA,
    cache_folder,
    check_drive_is_mounted,
    clear_scratch,
    make_folder,
    naming,
    rename,
    replacing,
)

BLOCK, TIMEOUT_SECONDS = 2**20, 30
BUSY, WAITS = (429, 503), (1, 2, 4, 8, 16)  # a class that shares one address is told to wait
TEXT = (".arff", ".xml", ".jsonl")


class DataUnavailableError(OSError):
    """A benchmark is not on this computer, and could not be downloaded."""


@dataclass(frozen=True)
class Source:
    url: str
    checksum: str  # such as "sha256:7d8c..."
    size: int = 0  # in bytes, if it is large: for the check of free space, and for messages

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        """Whether `path` is this file. For an archive, a success is remembered until it changes."""
        if self.name.endswith(TEXT):
            return self.has_content_of(path)
        if self._marker(path).exists():
            return True
        if not self.has_content_of(path):
            return False
        self.remember(path)
        return True

    def has_content_of(self, path: Path) -> bool:
        algorithm, expected = self.checksum.split(":")
        if self.name.endswith(TEXT):  # Windows may have added a mark, or line ends
            content = path.read_bytes()
            restored = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
            return expected in (hashlib.new(algorithm, c).hexdigest() for c in (content, restored))
        with path.open("rb") as file:
            return hashlib.file_digest(file, algorithm).hexdigest() == expected

    def remember(self, path: Path) -> None:
        with suppress(OSError), replacing(self._marker(path)) as scratch:
            scratch.touch()

    def _marker(self, path: Path) -> Path:
        token = hashlib.sha256(f"{self.checksum} {stamp(path)}".encode()).hexdigest()[:32]
        return cache_folder() / "verified" / token


def sources_of(benchmark: str) -> list[Source]:
    """The benchmark's files, from the one register of addresses and checksums."""
    register = pd.read_csv(DATA / "sources.csv")
    rows = register[register["benchmark"] == benchmark]
    return [Source(row.url, row.checksum, row.size) for row in rows.itertuples()]


def data_folders() -> list[Path]:
    """WLKIT_DATA, if it is set, and then the cache."""
    roots = (os.environ.get("WLKIT_DATA"), cache_folder())
    return [Path(root).expanduser() for root in roots if root]


def find_tables(sources: list[Source], subfolder: str = "tabular") -> list[Path]:
    """The checked path of each file. If any cannot be had, the error lists all that are missing."""
    folders, found, notes = [root / subfolder for root in data_folders()], {}, []
    for source in sources:
        for path in filter(Path.is_file, (folder / source.name for folder in folders)):
            if source.matches(path):
                found[source] = path
            else:
                notes.append(f"{path} has the wrong checksum: it is damaged, or another version.")
    missing = [source for source in sources if source not in found]
    try:
        download(missing, folders[-1])
    except OSError as error:
        notes.append(f"Download by hand, and put in {' or in '.join(map(str, folders))}:")
        for source in missing:
            if not ((path := folders[-1] / source.name).is_file() and source.matches(path)):
                notes.append(f"  {source.name}  from  {source.url}")
        raise DataUnavailableError(
            "\n".join([f"Could not get the files: {error}.", *notes])
        ) from None
    return [found.get(source, folders[-1] / source.name) for source in sources]


def download(sources: list[Source], folder: Path) -> None:
    """Put each file in `folder`, checked. Several processes may ask for the same ones at once."""
    to_fetch = [source for source in sources if not _is_kept(source)]
    if to_fetch and os.environ.get("WLKIT_OFFLINE", "") not in ("", "0"):
        raise OSError("WLKIT_OFFLINE forbids downloads")
    left = {source: max(0, source.size - _size(_part(source, folder))) for source in sources}
    if any(left.values()):
        _check_space(folder, sum(left.values()))
    if wanted := sum(left[source] for source in to_fetch):
        print(
            f"Downloading {gigabytes(wanted)} to {folder}. If it stops, the same call carries on."
        )
    for source in sources:
        make_folder(folder)
        _download(source, folder)


def _download(source: Source, folder: Path) -> None:
    path, part = folder / source.name, _part(source, folder)
    lock = FileLock(folder / f".{source.name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Another process is downloading {source.name}. Waiting for it.", flush=True)
        lock.acquire()
    try:
        if path.exists() and source.matches(path):  # the other process has finished
            return
        if not _take_kept(source, part):
            _fetch_when_free(source, part)
            _check(source, part)
            _keep(source, part)
        rename(part, path)
        source.remember(path)
    finally:
        lock.release()


def _part(source: Source, folder: Path) -> Path:
    return folder / f"{source.name}.part"


def _check(source: Source, path: Path) -> None:
    if not source.has_content_of(path):
        path.unlink()
        raise OSError(f"the download of {source.name} had the wrong checksum, and was deleted")


def _kept(source: Source) -> Path | None:
    """Where a copy of a large download outlives this computer, as on Colab's Drive."""
    folder = os.environ.get("WLKIT_KEEP")
    if not folder or not source.size:
        return None
    check_drive_is_mounted(Path(folder).expanduser())
    return Path(folder).expanduser() / source.name


def _is_kept(source: Source) -> bool:
    kept = _kept(source)
    return kept is not None and kept.is_file()


def _take_kept(source: Source, part: Path) -> bool:
    """Images are read from a local copy, since Drive is slow at many small reads."""
    kept = _kept(source)
    if kept is None or not kept.is_file():
        return False
    print(f"Copying {kept} to {part.parent}.", flush=True)
    shutil.copyfile(kept, part)
    if not source.has_content_of(part):
        part.unlink()
        raise OSError(f"{kept} has the wrong checksum, perhaps from a cut upload. Delete it")
    return True


def _keep(source: Source, path: Path) -> None:
    if kept := _kept(source):
        try:
            _check_space(kept.parent, _size(path), "WLKIT_KEEP")
            clear_scratch(kept)
            with replacing(kept) as scratch:
                shutil.copyfile(path, scratch)
        except OSError as error:
            warn(f"{source.name} is downloaded, but no copy is kept: {error}.")


def seekable(path: Path) -> Path:
    """A gzipped tar cannot be read in place, so keep a plain copy of it in the cache."""
    if path.suffix != ".tgz":
        return path
    plain = cache_folder() / f"{path.stem}.tar"
    if not plain.exists():
        _check_space(plain.parent, round(1.2 * _size(path)))  # images hardly compress
        with replacing(plain) as scratch, gzip.open(path) as source, scratch.open("wb") as target:
            shutil.copyfileobj(source, target, BLOCK)
    return plain


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"


def _fetch_when_free(source: Source, part: Path) -> None:
    for seconds in WAITS:
        try:
            return _fetch(source, part)
        except urllib.error.HTTPError as error:
            if error.code not in BUSY:
                raise
            time.sleep(seconds)
    _fetch(source, part)


def _fetch(source: Source, part: Path) -> None:
    have = _size(part)
    request = urllib.request.Request(
        source.url, headers={"User-Agent": "wlkit"} | ({"Range": f"bytes={have}-"} if have else {})
    )
    trust = ssl.create_default_context()
    trust.load_verify_locations(certifi.where())  # on a Mac, Python may have no roots of its own
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS, context=trust) as response:
            have = have if response.status == 206 else 0  # a server may ignore the range
            bar = tqdm(
                desc=source.name, total=source.size or None, unit="B", unit_scale=True, delay=5
            )
            with naming(part), part.open("ab" if have else "wb") as file, bar:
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


def _check_space(folder: Path, wanted: int, variable: str = "WLKIT_CACHE") -> None:
    make_folder(folder)
    if (free := shutil.disk_usage(folder).free) < wanted:
        raise OSError(
            f"it needs {gigabytes(wanted)}, and {folder} has {gigabytes(free)} free. Make room, or "
            f"set {variable} to a folder on a larger disk"
        )


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
