"""The lessons and the manual as a static site, built by Sphinx from the same sources."""

import json
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from wlkit._util.files import check_writable
from wlkit.course import lessons
from wlkit.course.site.pages import write_sources
from wlkit.course.site.publishing import publish
from wlkit.experiments.boundaries.settings import PRESETS
from wlkit.widgets.playground import exports

__all__ = ["write_site"]

NEEDED = ("sphinx", "myst_nb", "sphinx_book_theme", "sphinx-mathjax-offline")


def write_site(folder: Path, downloads: dict[str, lessons.Notebook], student: bool) -> None:
    """`downloads` are the notebooks that the pages offer."""
    if missing := [name for name in NEEDED if find_spec(name) is None]:
        packages = " ".join(name.replace("_", "-") for name in missing)
        raise OSError(f"The site needs wlkit's extra `site`. Run: python -m pip install {packages}")
    check_writable(folder / "index.html")
    if student and "solved" in lessons.kinds_in(folder):
        raise FileExistsError(
            f"{folder} holds lessons with solutions, which would be published with the site. "
            "Give another folder."
        )
    with tempfile.TemporaryDirectory() as scratch:
        sources, built = Path(scratch, "sources"), Path(scratch, "built")
        write_sources(sources, downloads, student)
        _run_sphinx(sources, built)
        _write_downloads(built / "notebooks", downloads)
        playground = exports.page(PRESETS["paper"], lessons="notebooks")
        (built / "playground.html").write_text(playground, encoding="utf-8")
        publish(built, folder)


def _write_downloads(folder: Path, downloads: dict[str, lessons.Notebook]) -> None:
    """Each notebook, and the script by which static/from_a_folder.js saves it."""
    lessons.write_course(folder, downloads)
    for name in downloads:
        text = json.dumps((folder / name).read_text(encoding="utf-8"))
        (folder / f"{name}.js").write_text(f"saveNotebook({text});\n", encoding="utf-8")


def _run_sphinx(sources: Path, built: Path) -> None:
    settings, parsed = Path(__file__).parent, built.with_name("parsed")
    options = ["--quiet", "--conf-dir", str(settings), "--doctree-dir", str(parsed)]
    if subprocess.call([sys.executable, "-m", "sphinx", *options, str(sources), str(built)]):
        raise OSError(
            "Sphinx could not build the site, and has said why above. Nothing is changed."
        )
