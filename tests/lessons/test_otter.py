"""A lesson, with a private question added as docs/marking.md says, through Otter-Grader itself."""

import json
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_raw_cell

from wlkit.cli import main

LESSON = "08_natarajan_dimension.ipynb"
PRIVATE = [
    new_raw_cell("# BEGIN QUESTION\nname: growth\npoints: 2"),
    new_raw_cell("# BEGIN SOLUTION"),
    new_code_cell("growth = 9**0.5  # SOLUTION"),
    new_raw_cell("# END SOLUTION"),
    new_raw_cell("# BEGIN TESTS"),
    new_code_cell("# HIDDEN\nassert abs(growth - 3) < 0.01"),
    new_raw_cell("# END TESTS"),
    new_raw_cell("# END QUESTION"),
]


def otter(*arguments):
    subprocess.run([sys.executable, "-m", "otter", *map(str, arguments)], check=True)


def test_a_solved_lesson_gets_full_marks_and_an_untouched_one_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["course", "sources", "--otter"]) == 0
    lesson = nbformat.read(f"sources/{LESSON}", 4)
    lesson.cells += PRIVATE
    nbformat.write(lesson, f"sources/{LESSON}")
    otter("assign", f"sources/{LESSON}", "dist")

    handout = (tmp_path / "dist" / "student" / LESSON).read_text(encoding="utf-8")
    secrets = ("9**0.5", "growth - 3", "constants_dimension = 1", "<details")
    assert "growth = ..." in handout and not any(secret in handout for secret in secrets)
    (autograder,) = tmp_path.glob("dist/autograder/*.zip")
    for version, total in [("autograder", 5), ("student", 0)]:
        otter("run", "--no-logo", "-a", autograder, tmp_path / "dist" / version / LESSON)
        tests = json.loads((tmp_path / "results.json").read_bytes())["tests"]
        assert sum(test.get("max_score", 0) for test in tests) == 5
        assert sum(test.get("score", 0) for test in tests) == total


ON_COLAB = """
import IPython, nbformat
class Shell(IPython.InteractiveShell):  # Otter knows Colab by this name
    __module__ = "google.colab._shell"
shell = Shell.instance()
cells = [c.source for c in nbformat.read("a.ipynb", 4).cells if c.cell_type == "code"]
assert cells[0] == "%pip install -q otter-grader"
shell.run_cell(cells[1]).raise_error()
assert shell.user_ns["grader"].interpreter.name == "COLAB"
for answer in (1, 2):
    shell.run_cell(f"constants_dimension = {answer}")
    assert shell.run_cell("grader.check('constants_dimension')").result.passed_all == (answer == 1)
"""


def test_with_the_manuals_settings_a_students_checks_work_on_colab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["course", "sources", "--otter"]) == 0
    lesson = nbformat.read(f"sources/{LESSON}", 4)
    lesson.cells[0].source += "\nruns_on: colab\ntests: {files: true}"
    nbformat.write(lesson, "sources/a.ipynb")
    otter("assign", "--no-run-tests", "sources/a.ipynb", "dist")
    subprocess.run([sys.executable, "-c", ON_COLAB], cwd="dist/student", check=True)
