"""The notebooks of the first release, as students have them, run on today's library."""

import subprocess

import build
import nbformat
import pytest

RELEASE = "deb7693"


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=build.HERE.parent).decode()


NOTEBOOKS = git("ls-tree", "--name-only", RELEASE, "notebooks/").split()


@pytest.mark.parametrize("path", [path for path in NOTEBOOKS if path.endswith(".ipynb")])
def test_it_runs_unchanged_with_no_error_or_warning(path):
    notebook = build.execute(nbformat.reads(git("show", f"{RELEASE}:{path}"), 4))
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
