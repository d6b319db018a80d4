"""Build the notebooks from their sources in notebooks/src, running each one.

python notebooks/build.py           all of them
python notebooks/build.py 03 07     only these
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

HERE = Path(__file__).resolve().parent
SOURCES = sorted((HERE / "src").glob("[0-9][0-9]_*.py"))
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def notebook_path(source: Path) -> Path:
    return HERE / f"{source.stem}.ipynb"


def convert(source: Path) -> NotebookNode:
    """The notebook of a source, not yet run. Solutions are folded, in JupyterLab and on Colab."""
    notebook = jupytext.read(source, fmt="py:percent")
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        tags = cell.metadata.get("tags", [])
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if "solution" in tags:
            cell.metadata.update(jupyter={"source_hidden": True}, cellView="form")
    return notebook


def execute(notebook: NotebookNode, **environment: str) -> NotebookNode:
    """Run every cell in a fresh kernel and an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(
            notebook,
            timeout=900,
            record_timing=False,
            store_widget_state=False,
            coalesce_streams=True,
        )
        client.execute(cwd=folder, env=os.environ | {"TQDM_DISABLE": "1"} | environment)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                raise RuntimeError(f"A lesson must run without warnings:\n{output.text}")
            if "wlkit-still" in output.get("data", {}).get("text/html", ""):
                del output.data["text/html"]  # which leaves the same picture as a PNG
        if cell.cell_type == "code":  # a live widget, and a finished line of progress, have no text
            cell.outputs = [o for o in cell.outputs if o.get("data", {}).get("text/plain") != ""]
    return notebook


def built(source: Path) -> NotebookNode:
    """A lesson that shows any photos at hand is kept from them: they are not ours to publish."""
    with tempfile.TemporaryDirectory() as empty:
        no_data = {"WLKIT_DATA": "", "WLKIT_CACHE": empty} if shows_photos(source) else {}
        return execute(convert(source), **no_data)


def shows_photos(source: Path) -> bool:
    return "download=False" in source.read_text(encoding="utf-8")


def main(numbers: list[str]) -> None:
    for source in SOURCES:
        if not numbers or source.name[:2] in numbers:
            start = time.perf_counter()
            nbformat.write(built(source), notebook_path(source))
            print(f"{source.stem}: {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
