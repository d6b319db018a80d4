"""Finding the notebooks among what was handed in.

A zip is read in memory, and its names are stripped of anything that could lead out of a folder.
"""

import io
import json
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from wlkit._util.files import is_hidden, visible_files
from wlkit.course.lessons import tagged, text_of

MB = 2**20
MOST_BYTES, MOST_CODE, MOST_DEPTH = 100 * MB, MB, 4
OF_NBGRADER = ("source/", "release/", "autograded/", "feedback/", "gradebook.db", "nbgrader_config")
DAMAGED = "it is damaged, or not a notebook"
DOCUMENTS, ARCHIVES = (".pdf", ".html", ".docx"), (".7z", ".rar", ".tar", ".tgz")
ZIPS_INSIDE = (".docx", ".xlsx", ".pptx", ".odt", ".npz", ".pt", ".pth")
ADVICE = {
    ".py": "it is a script; hand in the .ipynb file",
    **dict.fromkeys(DOCUMENTS, "it is a document; hand in the .ipynb file"),
    **dict.fromkeys((".png", ".jpg", ".csv", ".md"), "it is not a notebook"),
    **dict.fromkeys((*ARCHIVES, ".gz"), "only zips are read; unpack it"),
}


class NotebookCell(NamedTuple):
    is_code: bool
    text: str
    is_solution: bool = False


class File(NamedTuple):
    """A notebook's cells, or the reason why there are none."""

    path: str  # with forward slashes, in which a zip counts as a folder
    cells: tuple[NotebookCell, ...] = ()
    problem: str = ""
    content: bytes | None = None  # of any other file, which a notebook may need


@dataclass
class ZipBudget:
    """What the zips that share it may still hold between them."""

    megabytes: int
    files: int
    used_bytes: int = 0
    used_files: int = 0

    def admits(self, members: list[zipfile.ZipInfo]) -> bool:
        size = self.used_bytes + sum(member.file_size for member in members)
        if size > self.megabytes * MB or self.used_files + len(members) > self.files:
            return False
        self.used_bytes, self.used_files = size, self.used_files + len(members)
        return True


def files_in(inbox: Path, skipped: Collection[Path] = ()) -> list[File]:
    """Every visible file in a folder or a zip, and in the zips within it, by path.

    `skipped` has files that are no submissions, such as an earlier run's marks.
    """
    if not inbox.exists():
        raise FileNotFoundError(f"There is no {inbox}. Give the folder or zip of submissions.")
    folder = inbox if inbox.is_dir() else inbox.parent
    paths = visible_files(inbox) if inbox.is_dir() else [Path(inbox.name)]
    ours, found = {path.resolve() for path in skipped}, list[File]()
    for path in paths:
        whole = (folder / path).resolve()
        if inbox.is_dir() and (folder / path).is_symlink():  # it could lead to anyone's file
            found.append(File(path.as_posix(), problem="it is a link; put the file in its place"))
        elif whole not in ours:
            found += _read(path.as_posix(), partial(io.FileIO, whole), ZipBudget(2000, 20_000), 0)
    return sorted(_without_the_lecturers(found), key=lambda file: file.path)


def _without_the_lecturers(files: list[File]) -> list[File]:
    """nbgrader keeps its own copies of an assignment beside `submitted`."""
    roots = {found[1] for file in files if (found := re.match(r"((?:.*?/)?)submitted/", file.path))}
    others = tuple(root + name for root in roots for name in OF_NBGRADER)
    return [file for file in files if not file.path.startswith(others)]


def _read(path: str, opened: Callable[[], IO[bytes]], budget: ZipBudget, depth: int) -> list[File]:
    """A file is known by its content, since students and platforms rename them."""
    suffix, content = Path(path).suffix.lower(), None
    try:
        with opened() as file:
            start = file.read(64)
            is_zip = start.startswith(b"PK") and suffix not in ZIPS_INSIDE
            if is_zip and depth == 0:
                return list(_unzip(path, file, budget, depth))
            content = start + file.read(MOST_BYTES)
        if len(content) > MOST_BYTES:
            return [File(path, problem="over 100 MB; clear its outputs")]
        if is_zip:
            return list(_unzip(path, io.BytesIO(content), budget, depth))
        return [_notebook(path, content)]
    except PermissionError:
        return [File(path, problem="you may not read it; change its permissions")]
    except Exception:  # JSON, zip and each kind of compression have errors of their own
        is_work = suffix in (*ARCHIVES, ".zip") or ".ipynb" in path.rpartition("/")[2]
        return [File(path, (), ADVICE.get(suffix, DAMAGED), None if is_work else content)]


def _unzip(path: str, file: IO[bytes], budget: ZipBudget, depth: int) -> Iterator[File]:
    if depth == MOST_DEPTH:
        yield File(path, problem=f"it is a zip within {MOST_DEPTH} others; unpack it")
        return
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if _is_visible(_name_of(member))]
        if not members:
            yield File(path, problem="the zip is empty")
        elif not budget.admits(members):
            limit = f"{budget.megabytes:,} MB or {budget.files:,} files"
            yield File(path, problem=f"it unpacks to over {limit}; take the notebooks out of it")
            return
        for member in members:
            inner = f"{path}/{_name_of(member)}"
            if member.flag_bits & 1:
                yield File(inner, problem="it has a password; unpack it")
            else:  # each zip in the outermost has room of its own, so that one cannot cost another
                own = ZipBudget(200, 2000) if depth == 0 else budget
                yield from _read(inner, partial(archive.open, member), own, depth + 1)


def _name_of(member: zipfile.ZipInfo) -> str:
    parts = member.filename.replace("\\", "/").lstrip("/").split("/")
    return "/".join(part for part in parts if part not in (".", ".."))


def _is_visible(name: str) -> bool:
    parts = name.split("/")
    return bool(parts[-1]) and not is_hidden(parts)


def _notebook(path: str, content: bytes) -> File:
    cells = tuple(
        NotebookCell(cell["cell_type"] == "code", text_of(cell), _is_solution(cell))
        for cell in json.loads(content)["cells"]
    )
    if sum(len(cell.text) for cell in cells if cell.is_code) > MOST_CODE:
        return File(path, problem="it has over 1 MB of code; keep only the lesson's cells")
    return File(path, cells)


def _is_solution(cell: dict) -> bool:
    """By its tag or its title, since some editors drop the tags."""
    return tagged(cell, "solution") or bool(re.match(r"# ?@title Solution *$", text_of(cell), re.M))
