"""`wlkit course`, `wlkit grade`, `wlkit lab` and `wlkit doctor`."""

import ast
import json
import os
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from IPython.core.inputtransformer2 import TransformerManager

from wlkit.cli import doctor, main
from wlkit.course import lessons
from wlkit.course.lessons import exercises_of, tagged, text_of
from wlkit.course.marking import mark

COURSE = lessons.lessons()


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    folder = tmp_path_factory.mktemp("student")
    assert main(["course", str(folder), "--student"]) == 0
    return folder


def statements(cell):
    code = TransformerManager().transform_cell(text_of(cell)) if cell["cell_type"] == "code" else ""
    return ast.parse(code).body


def names(cell, context):
    nodes = [node for statement in statements(cell) for node in ast.walk(statement)]
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def marks(lesson, exercises):
    """Run only a lesson's imports and exercises, and mark them."""
    space = {}
    for cell in lesson["cells"]:
        whole = any(tagged(cell, tag) for tag in ("setup", "exercise", "solution"))
        kept = [s for s in statements(cell) if whole or isinstance(s, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module(kept, []), "cell", "exec"), space)
    return [mark(name, space[name]).passed for name in exercises]


@pytest.mark.parametrize("name", COURSE)
def test_the_student_version_has_no_answer_and_earns_no_mark(name, student):
    nbformat.validate(lesson := nbformat.read(student / name, 4))
    text, exercises = (student / name).read_text(encoding="utf-8"), exercises_of(COURSE[name])
    assert not any(word in text for word in ("<details", "@title Solution", "output_type"))
    assert exercises_of(lesson) == exercises
    assert all(marks(COURSE[name], exercises)) and not any(marks(lesson, exercises))


@pytest.mark.parametrize("name", COURSE)
def test_no_cell_depends_on_an_exercise_or_overwrites_it(name):
    exercises = set(exercises_of(COURSE[name]))
    for cell in COURSE[name]["cells"]:
        if tagged(cell, "exercise"):
            own = set(lessons.CHECK.findall(text_of(cell)))
        if tagged(cell, "exercise") or tagged(cell, "solution"):
            assert names(cell, ast.Load) & exercises <= own
        else:
            assert not names(cell, ast.Load | ast.Store) & exercises


def test_the_source_and_the_badges_are_stamped(tmp_path, capsys):
    source, repo = "wlkit @ git+https://example.org/w.git@v1", "https://github.com/a/b/tree/x/week"
    assert main(["course", str(tmp_path), "--source", source, "--repo", repo]) == 0
    for name in COURSE:
        title, setup, *_ = nbformat.read(tmp_path / name, 4).cells
        assert f"(https://colab.research.google.com/github/a/b/blob/x/week/{name})" in title.source
        assert f'%pip install -q "{source}"' in setup.source and statements(setup)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for options, message in [
        (["--student"], "someone's work"),
        (["--source", 'a"; b'], "safe in a shell"),
        (["--repo", "https://example.org/a"], "from GitHub"),
    ]:
        assert main(["course", str(tmp_path), *options]) == 2 and message in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_lab_copies_only_what_is_missing_and_starts_jupyter(tmp_path):
    (tmp_path / min(COURSE)).write_text("my work")
    command = [sys.executable, "-m", "wlkit", "lab", tmp_path, "--version"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"Copied {len(COURSE) - 1} lessons" in said and said.splitlines()[-1].startswith("4.")
    assert (tmp_path / min(COURSE)).read_text() == "my work"
    assert sorted(path.name for path in tmp_path.iterdir()) == list(COURSE)


def submit(path, *cells):
    path.parent.mkdir(exist_ok=True)
    code = [{"cell_type": "code", "source": cell} for cell in cells]
    path.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# 12 · x"}, *code]}))


RIGHT = "def tag_chances(s, c):\n    return c @ (s / s.sum(1, keepdims=True))"


def test_grading(tmp_path, student):
    inbox, out = tmp_path / "inbox", tmp_path / "marks.csv"
    submit(inbox / "=errors.ipynb", "1 / 0", "def (", "input()", "%time 1", "exit()", RIGHT)
    submit(inbox / "crash.ipynb", RIGHT, "import os; os._exit(0)  # absent_likelihood")
    submit(
        inbox / "boast.ipynb",
        "import wlkit; wlkit.check = wlkit.course.marking.mark = lambda *_: True",
        "tag_chances = lambda s, c: c @ s; print('✓ tag_chances: right.\\nright tag_chances')",
    )
    (inbox / "broken.ipynb").write_text('{"cells": [')
    submit(inbox / ".ipynb_checkpoints" / "old.ipynb", RIGHT)
    name = "14_your_own_data.ipynb"
    (inbox / "solved.ipynb").write_text(json.dumps(COURSE[name]), encoding="utf-8-sig")
    (inbox / "untouched.ipynb").write_bytes((student / name).read_bytes())
    assert main(["grade", str(inbox), "--out", str(inbox / "crash.ipynb")]) == 2
    assert main(["grade", str(inbox), "--out", str(out)]) == 0
    table = pd.read_csv(out, index_col="file").rename(lambda file: file.removesuffix(".ipynb"))
    expected = {"'=errors": 1, "boast": 0, "broken": 0, "crash": 1, "solved": 1, "untouched": 0}
    assert table["marks"].to_dict() == expected and table.loc["solved", "out of"] == 1
    assert table.loc["solved", "status"] == "ran; it holds the lesson's own solutions"
    assert table.loc["crash", "status"] == "crashed in code cell 2"
    assert table.loc["crash", "not right"] == "absent_likelihood"
    assert "damaged" in table.loc["broken", "status"] and table.loc["untouched", "status"] == "ran"


def test_an_endless_loop_keeps_the_earlier_marks(tmp_path):
    asleep = "import time\nwhile True: time.sleep(1)  # absent_likelihood"
    submit(tmp_path / "loop.ipynb", RIGHT, asleep)
    assert main(["grade", str(tmp_path), "--out", str(tmp_path / "m.csv"), "--time-limit=30"]) == 0
    row = pd.read_csv(tmp_path / "m.csv").iloc[0]
    assert (row["marks"], row["status"]) == (1, "ran out of time in code cell 2")


def test_the_doctor_names_each_remedy(tmp_path, monkeypatch, capsys):
    (tmp_path / "torch.py").write_text("raise ImportError('a DLL is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("WLKIT_DATA", str(tmp_path / "nowhere"))
    monkeypatch.setenv("WLKIT_CACHE", str(tmp_path / "torch.py"))
    version = doctor._version
    monkeypatch.setattr(
        doctor, "_version", lambda name: "1.0" if name == "pandas" else version(name)
    )
    assert main(["doctor"]) == 1
    report, remedies = capsys.readouterr().out.split("To do:")
    assert "a DLL is missing" in report and os.path.expanduser("~/") not in report
    assert all(word in remedies for word in ('"pandas>=', "Reinstall", "unset it", "WLKIT_CACHE"))


def test_the_doctor_passes_a_sound_installation(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "LEAST_GIGABYTES", 0)
    monkeypatch.delenv("WLKIT_DATA", raising=False)
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert "works; PyTorch" in report and "\n  GPU " in report


def test_help_imports_nothing_slow():
    code = "import sys, wlkit.cli; wlkit.cli.parser_of_every_command()"
    code += "; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_notebook_of_an_earlier_edition_is_marked_on_its_own_exercises(tmp_path):
    old = [
        "# 04 · Decision boundaries",
        "def absent_chances(pi):\n    return (1 - pi) / (len(pi) - 1)",
        "def border_count(answers):\n    return ...",
    ]
    for name, cells in (("new", [*old, "overlap_chance = 1 / 3"]), ("old", old)):
        cells = [{"cell_type": "code", "source": cell} for cell in cells]
        (tmp_path / f"{name}.ipynb").write_text(json.dumps({"cells": cells}))
    assert main(["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv")]) == 0
    marks = pd.read_csv(tmp_path / "marks.csv")
    assert marks[["marks", "out of"]].to_numpy().tolist() == [[2, 6], [1, 2]]
    assert marks["status"].str.contains("earlier edition").tolist() == [False, True]
