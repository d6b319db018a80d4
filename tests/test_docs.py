"""The examples of the README and the manual run: today's, and those of each release."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import fill_audit
from released import cases, examples

from wlkit.cli import main
from wlkit.course import help_desk, lessons

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
VERSIONS = {"today": examples.of_the_docs(ROOT)} | {
    path.parent.name: json.loads(path.read_bytes())
    for path in sorted(cases.SAMPLES.glob("*/examples.json"))
}


def each(language):
    """An example that has not changed is run once."""
    names = {}
    for version, found in VERSIONS.items():
        for name, code in found.items():
            if name.endswith(f" {language}"):
                names.setdefault(code, f"{version} {name}")
    return pytest.mark.parametrize("code", names, ids=names.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\(((?!http)[^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link


@pytest.mark.slow
@each("python")
def test_the_python_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.slow
@each("sh")
def test_the_commands_run(code, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    truth = help_desk("messages.csv", rows=200)
    help_desk("new.csv", rows=20)
    Path("submissions").mkdir()
    shutil.copy(lessons.FOLDER / "00_start_here.ipynb", "submissions")
    for line in code.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program != "wlkit":  # start.py, which runs these tests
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
