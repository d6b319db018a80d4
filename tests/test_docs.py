"""The README and the pages under docs/: their examples run, and their links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import fill_audit

from wlkit.cli import main
from wlkit.course import help_desk, lessons

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@each(PAGES)
def test_its_python_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    assert text.startswith("# ")
    assert set(re.findall(r"```(\w*)", text)[::2]) <= {"python", "sh"}, "CI would not run it"
    for block in blocks(page, "python"):
        exec(block, names)
    for link in re.findall(r"\]\(((?!http)[^)#]+)", text):
        assert (page.parent / link).exists(), link


@each([page for page in PAGES if blocks(page, "sh")])
def test_its_commands_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    truth = help_desk("messages.csv", rows=200)
    help_desk("new.csv", rows=20)
    Path("submissions").mkdir()
    shutil.copy(lessons.FOLDER / "00_start_here.ipynb", "submissions")
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = words = shlex.split(line, comments=True)
        if program != "wlkit":
            assert " ".join([*words, "--"]) in (ROOT / ".ci" / "run").read_text(), line
            continue
        if "--datasets" in arguments:
            request.getfixturevalue("real_data")
        if arguments[0] == "reproduce":
            arguments += ["--quick", "--trials=1", "--jobs=1"]
        assert main(arguments) == 0, line
        if arguments[0] == "audit":
            fill_audit(arguments[-1], truth)


def test_the_reference_is_up_to_date():
    builder = runpy.run_path(str(ROOT / "docs" / "build_reference.py"))
    written = builder["PATH"].read_text(encoding="utf-8")
    assert written == builder["page"](), "run: python docs/build_reference.py"
