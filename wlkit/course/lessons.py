"""Writing the lessons out: for oneself, or for a class."""

import json
import re
from pathlib import Path
from typing import Any

from wlkit._util.files import replacing, shipped

Notebook = dict[str, Any]

FOLDER = shipped("_lessons", "notebooks")
ANSWERS = re.compile(r"\s*<details><summary>Answer.*?</details>", re.S)
CHECK = re.compile(r"""check\(\s*["'](\w+)["']""")
GITHUB = re.compile(
    r"https://github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?(?:/(?:tree|blob)/([\w./%-]+?))?/?"
)
SETUP = """try:
    import wlkit
except ModuleNotFoundError:
    %pip install -q "{source}"
    import wlkit"""
BADGE = "[![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)]({link})"


def lessons() -> dict[str, Notebook]:
    """A fresh copy of every lesson, by file name."""
    paths = sorted(FOLDER.glob("[0-9][0-9]_*.ipynb"))
    return {path.name: json.loads(path.read_bytes()) for path in paths if "-Copy" not in path.name}


def text_of(cell: dict[str, Any]) -> str:
    return "".join(cell["source"])


def tagged(cell: dict[str, Any], tag: str) -> bool:
    return tag in ((cell.get("metadata") or {}).get("tags") or [])


def exercises_of(notebook: Notebook) -> list[str]:
    cells = (cell for cell in notebook["cells"] if tagged(cell, "exercise"))
    return [name for cell in cells for name in CHECK.findall(text_of(cell))]


def copy_missing(folder: Path, student: bool = False) -> list[str]:
    """Copy the lessons that are not in `folder` yet, and return their names."""
    course = prepared(student)
    missing = {name: lesson for name, lesson in course.items() if not (folder / name).exists()}
    for name, lesson in missing.items():
        _write(lesson, folder / name)
    return list(missing)


def kinds_in(folder: Path) -> set[str]:
    """Whether the notebooks in `folder`, under any name, include a "handout" or a "solved" one."""
    notebooks = (path.read_bytes() for path in folder.glob("*.ipynb") if path.is_file())
    return {
        "solved" if b"@title Solution" in text else "handout"
        for text in notebooks
        if b"wlkit.check(" in text
    }


def prepared(
    student: bool = False, source: str | None = None, repo: str | None = None
) -> dict[str, Notebook]:
    """Every lesson as a class gets it."""
    course = lessons()
    for name, lesson in course.items():
        if student:
            _remove_answers(lesson)
        if source is not None:
            _stamp_source(lesson, source)
        if repo is not None:
            _stamp_badge(lesson, name, repo)
    return course


def write_course(folder: Path, course: dict[str, Notebook]) -> None:
    """Write every lesson, or none if that would replace a different file."""
    for name, lesson in course.items():
        if (folder / name).exists() and (folder / name).read_bytes() != _as_bytes(lesson):
            raise FileExistsError(
                f"{folder / name} exists, and may hold someone's work. Give another folder."
            )
    for name, lesson in course.items():
        _write(lesson, folder / name)


def remove_solutions(lesson: Notebook) -> None:
    """Those of the checked exercises, and the closing exercises' answers."""
    lesson["cells"] = [cell for cell in lesson["cells"] if not tagged(cell, "solution")]
    for cell in lesson["cells"]:
        if cell["cell_type"] != "code":
            cell["source"] = ANSWERS.sub("", text_of(cell))


def put_under_the_title(lesson: Notebook, line: str) -> None:
    title, _, rest = text_of(lesson["cells"][0]).partition("\n")
    lesson["cells"][0]["source"] = f"{title}\n\n{line}\n{rest}"


def _remove_answers(lesson: Notebook) -> None:
    """Outputs go too, since they answer each "predict, then run"."""
    remove_solutions(lesson)
    for cell in lesson["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)


def _stamp_source(lesson: Notebook, source: str) -> None:
    if not re.fullmatch(r"\s*[\w./][\w ./:@+=#~,<>\[\]-]*", source) or "\n" in source:
        raise ValueError(
            f"--source {source!r} would not be safe in a shell. Give what follows `pip install`, "
            "such as the address of a wheel, with forward slashes and none of $ % & ! or quotes."
        )
    for cell in lesson["cells"]:
        if tagged(cell, "setup"):
            cell["source"] = SETUP.format(source=source.strip())


def _stamp_badge(lesson: Notebook, name: str, repo: str) -> None:
    if not (match := GITHUB.fullmatch(repo)):
        raise ValueError(
            "Colab opens notebooks from GitHub. Give --repo https://github.com/OWNER/NAME, with "
            f"/tree/BRANCH/FOLDER after it unless the lessons are at the top of main; got {repo!r}."
        )
    link = f"https://colab.research.google.com/github/{match[1]}/blob/{match[2] or 'main'}/{name}"
    put_under_the_title(lesson, BADGE.format(link=link))


def _as_bytes(lesson: Notebook) -> bytes:
    return (json.dumps(lesson, indent=1, ensure_ascii=False) + "\n").encode()


def _write(lesson: Notebook, path: Path) -> None:
    if path.parent.is_file():
        raise NotADirectoryError(f"{path.parent} is a file. Give a folder for the lessons.")
    with replacing(path) as scratch:
        scratch.write_bytes(_as_bytes(lesson))
