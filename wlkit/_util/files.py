"""Where wlkit keeps files, and writing one whole or not at all."""

import errno
import glob
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

PAUSES = (0.1, 0.2, 0.5, 1, 2, 4)  # in seconds, between attempts to replace a file
SCRATCH = re.compile(r"\..+\.[0-9a-f]{32}(\.\w+)?")
SCRATCH_FOLDER = ".writing"
DRIVE = Path("/content/drive")  # where Colab mounts Google Drive
ABANDONED = 3600  # seconds without a change, after which a scratch file has no writer


def cache_folder() -> Path:
    return Path(os.environ.get("WLKIT_CACHE") or platformdirs.user_cache_dir("wlkit")).expanduser()


def shipped(in_wheel: str, in_checkout: str) -> Path:
    """A folder that a wheel carries inside the package, and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    return package / in_wheel if (package / in_wheel).is_dir() else package.parent / in_checkout


DATA = shipped("_data", "data")


def is_on_drive(path: Path) -> bool:
    return path.resolve().is_relative_to(DRIVE)


def check_drive_is_mounted(path: Path) -> None:
    """Otherwise the path would become an ordinary folder, on the disk that Colab forgets."""
    if is_on_drive(path) and not os.path.ismount(DRIVE):
        raise ValueError(
            f"{path} is meant to be on Google Drive, which is not mounted. Mount Drive first: "
            f"from google.colab import drive; drive.mount({DRIVE.as_posix()!r})"
        )


def make_folder(folder: Path) -> None:
    check_drive_is_mounted(folder)
    folder.mkdir(parents=True, exist_ok=True)


def delete_if_possible(path: Path) -> None:
    """For cleaning up. Windows refuses while another program, such as OneDrive, has it open."""
    with suppress(PermissionError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def visible_files(folder: Path) -> list[Path]:
    """The files in `folder` and below it, relative to it, without hidden ones or a Mac's extras.

    They are sorted by their names as text, because Windows would sort paths without their case.
    """
    inside = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted((path for path in inside if not is_hidden(path.parts)), key=lambda p: p.parts)


def is_hidden(parts: Iterable[str]) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in parts)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch file to write, which takes the place of `path` only if all goes well."""
    path = path.resolve()  # a symbolic link stays, and leads to the new content
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not an ordinary file. Give another name.")
    make_folder(path.parent)
    clear_abandoned(path.parent)
    scratch = path.with_name(f".{path.stem[:64]}.{uuid.uuid4().hex}{path.suffix}")
    try:
        with naming(path):
            scratch.touch(0o600 if path.exists() else 0o666)
            mode = (path if path.exists() else scratch).stat().st_mode
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())  # so that a power cut cannot leave an empty file
            with suppress(OSError):  # some file systems have no modes
                scratch.chmod(mode)
        _put_in_place(scratch, path)
    finally:
        delete_if_possible(scratch)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The system's error for a full disk does not say which file it was writing."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise
        problem = f"{path} could not be written ({os.strerror(error.errno)})."
        raise OSError(f"{problem} Make room on its disk, or give another folder.") from error


def check_writable(path: Path) -> None:
    """Refuse a file that could not be written, before any long work is done for it."""
    check_drive_is_mounted(path)
    whole = Path(os.path.abspath(path))
    folder = next(filter(os.path.exists, whole.parents), whole)
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as trial:
            inside = Path(trial, whole.relative_to(folder))
            inside.parent.mkdir(parents=True, exist_ok=True)
            inside.touch()
    except OSError as error:
        raise OSError(
            f"{path} cannot be written ({error.strerror}). Give another name or folder."
        ) from None


def check_replaceable(name: str | Path, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    """A command replaces only a file of the `kind` that it writes, or an empty one."""
    path = Path(name).expanduser()
    if not path.is_file() or not path.stat().st_size:
        return
    with suppress(OSError, ValueError):  # it cannot even be read as one
        if is_of_kind(path):
            return
    raise FileExistsError(
        f"{path} exists and is not {kind}, so it may hold your work. Give another name, or move "
        "that file."
    )


def clear_abandoned(folder: Path) -> None:
    """Delete the scratch files that `replacing` left when its process was killed."""
    for path in folder.glob(".*"):
        with suppress(OSError):
            if SCRATCH.fullmatch(path.name) and time.time() - path.stat().st_mtime > ABANDONED:
                delete_if_possible(path)


def rename(old: Path, new: Path) -> None:
    """Keep trying for some seconds: Windows refuses while a scanner has either file open."""
    for pause in PAUSES:
        with suppress(PermissionError):
            return os.replace(old, new)
        time.sleep(pause)
    return os.replace(old, new)


def _put_in_place(scratch: Path, path: Path) -> None:
    """A file that Excel has open stays locked, so the new content is kept beside it."""
    try:
        rename(scratch, path)
    except PermissionError:
        spare = path.with_name(f"{path.stem}.unsaved{path.suffix}")
        os.replace(scratch, spare)
        raise PermissionError(
            f"{path} cannot be replaced, probably because another program has it open. The new "
            f"content is in {spare.name}. Close that program, and rename the file."
        ) from None


def clear_scratch(path: Path) -> None:
    """The same, at once, for a file that only this process writes."""
    name = f".{glob.escape(path.stem[:64])}.{'[0-9a-f]' * 32}"
    for suffix in (path.suffix, SCRATCH_FOLDER):
        for scratch in path.parent.glob(name + glob.escape(suffix)):
            delete_if_possible(scratch)


@contextmanager
def replacing_from_a_folder(path: Path) -> Iterator[Path]:
    """As `replacing`, for a library that makes temporary files of its own beside its output.

    They are then in a scratch folder, which is cleared up even after a kill.
    """
    with replacing(path) as scratch:
        folder = scratch.with_name(f".{path.stem[:64]}.{uuid.uuid4().hex}{SCRATCH_FOLDER}")
        folder.mkdir(0o700)
        try:
            yield folder / path.name
            os.replace(folder / path.name, scratch)
        finally:
            delete_if_possible(folder)
