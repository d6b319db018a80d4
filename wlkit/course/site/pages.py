"""What Sphinx reads. It has the layout of the repository, so that relative links hold."""

import re
import shutil
from pathlib import Path
from typing import Any

from wlkit._util.files import DATA, shipped
from wlkit.course import lessons
from wlkit.course.lessons import Notebook, tagged, text_of
from wlkit.experiments.boundaries.settings import PRESETS
from wlkit.widgets.playground import exports

DOCS = shipped("_docs", "docs")
TABLE = re.compile(r"\]\(\.\./data/(results/[\w-]+/table-\w+\.md)\)")
PLAYGROUND = re.compile(r'boundary_playground\((?:"(\w+)")?\)')
NEEDS_NO_KERNEL = re.compile(r'_explorer\(|view="picture"')
COLAB = re.compile(r"https://colab\.research\.google\.com/github/[^)]+")
FOR_LECTURERS = ("teaching", "marking", "contributing")
STILL = "*A static image of the notebook's widget. Download the notebook to use its controls.*"
LIVE = "*This playground trains in your browser, so its random points differ from the notebook's.*"


def write_sources(folder: Path, downloads: dict[str, Notebook], student: bool) -> None:
    shutil.copytree(DOCS, folder / "docs", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    shutil.copyfile(Path(__file__).with_name("home.md"), folder / "index.md")
    if student:
        _remove_lecturers_pages(folder)
    for page in DOCS.glob("*.md"):
        for table in TABLE.findall(page.read_text(encoding="utf-8")):
            _write_table(DATA / table, folder / "data" / table)
    pages = {
        name: _page(lesson, _links(name, downloads[name]), student)
        for name, lesson in lessons.lessons().items()
    }
    lessons.write_course(folder / "notebooks", pages)


def _remove_lecturers_pages(folder: Path) -> None:
    """They say how to write out every solution. A link to one is left as its words."""
    for name in FOR_LECTURERS:
        (folder / "docs" / f"{name}.md").unlink()
    names = "|".join(FOR_LECTURERS)
    for page in folder.rglob("*.md"):
        text = re.sub(rf"\[([^][]*)\]\((?:{names})\.md[^)]*\)", r"\1", page.read_text("utf-8"))
        page.write_text(re.sub(rf"(?m)^docs/({names})\n", "", text), "utf-8")


def _write_table(table: Path, page: Path) -> None:
    """A recorded table has no title, and no place in the navigation or the search."""
    title = f"{table.parent.name}: {table.stem.replace('-', ' ')}"
    text = table.read_text(encoding="utf-8")
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(
        f"---\norphan: true\nnosearch: true\n---\n# {title}\n\n{text}", encoding="utf-8"
    )


def _links(name: str, download: Notebook) -> str:
    links = [f'<a href="{name}" download>Download this notebook</a>']
    if colab := COLAB.search(text_of(download["cells"][0])):
        links.append(f'<a href="{colab[0]}">Open it in Colab</a>')
    return f'<p class="wlkit-links">{" ".join(links)}</p>'


def _page(lesson: Notebook, links: str, student: bool) -> Notebook:
    if student:
        lessons.remove_solutions(lesson)
    lessons.put_under_the_title(lesson, links)
    _describe_figures(lesson)
    lesson["cells"] = [shown for cell in lesson["cells"] for shown in _shown(cell)]
    return lesson


def _describe_figures(lesson: Notebook) -> None:
    """A figure's alt text names its section. The lesson's next paragraph says what it shows."""
    section = ""
    for cell in lesson["cells"]:
        if cell["cell_type"] == "markdown":
            section = (re.findall(r"^#+ (.+)", text_of(cell), re.M) or [section])[-1]
        elif any("image/png" in output.get("data", {}) for output in cell["outputs"]):
            alt = f"A figure in the section “{section}”, which the text beside it describes"
            cell["metadata"]["mystnb"] = {"image": {"alt": alt}}


def _shown(cell: dict[str, Any]) -> list[dict[str, Any]]:
    """The cells that a reader without a kernel sees in place of this one."""
    source = text_of(cell)
    if cell["cell_type"] != "code":
        return [cell]
    if tagged(cell, "setup"):
        return []
    if tagged(cell, "exercise"):
        cell["outputs"] = []  # they say only that it has not been attempted
    elif tagged(cell, "solution"):
        cell["source"] = source.removeprefix("# @title Solution\n")
        prompts = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
        cell["metadata"] = {"tags": ["hide-cell"], "mystnb": prompts}
    elif source.startswith(("wlkit.course.diagram(", "wlkit.course.quiz(")):
        words = "".join(cell["outputs"][0]["data"]["text/plain"])
        cell["metadata"] = {"tags": ["remove-input"], "mystnb": {"image": {"alt": words}}}
    elif preset := PLAYGROUND.search(source):
        data = {"text/html": exports.embedded("lesson", PRESETS[preset[1] or "paper"], lessons=".")}
        cell["outputs"] = [{"output_type": "display_data", "data": data, "metadata": {}}]
        return [cell, _remark(LIVE, cell)]
    elif "wlkit.widgets." in source and not NEEDS_NO_KERNEL.search(source):
        return [cell, _remark(STILL, cell)]
    return [cell]


def _remark(text: str, cell: dict[str, Any]) -> dict[str, Any]:
    return {"cell_type": "markdown", "id": f"{cell['id']}-remark", "metadata": {}, "source": text}
