"""`wlkit course`, `wlkit lab` and `wlkit doctor`."""

import ast
import os
import subprocess
import sys
from unittest.mock import Mock

import nbformat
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_lab_copies_only_what_is_missing_and_starts_jupyter(tmp_path):
    (tmp_path / min(COURSE)).write_text("my work")
    command = [sys.executable, "-m", "wlkit", "lab", tmp_path, "--version"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"Copied {len(COURSE) - 1} lessons" in said and said.splitlines()[-1].startswith("4.")
    assert (tmp_path / min(COURSE)).read_text() == "my work"
    assert sorted(path.name for path in tmp_path.iterdir()) == list(COURSE)


@pytest.mark.parametrize("how", ["asked", "beside a renamed handout"])
def test_lab_puts_no_solution_beside_a_students_work(how, tmp_path, student, monkeypatch):
    monkeypatch.setattr(os, "execv", lambda *_: None)
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    monkeypatch.chdir(tmp_path)
    if how != "asked":
        (tmp_path / "mine.ipynb").write_bytes((student / min(COURSE)).read_bytes())
    assert main(["lab", ".", *["--student"] * (how == "asked")]) == 0
    assert all((tmp_path / name).read_bytes() == (student / name).read_bytes() for name in COURSE)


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


@pytest.mark.slow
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


def test_the_set_up_cell_takes_a_wheel_that_the_browser_renamed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wlkit-1.0-py3-none-any (1).whl").touch()
    monkeypatch.setitem(sys.modules, "wlkit", None)
    shell, space = Mock(), {}
    code = TransformerManager().transform_cell(text_of(COURSE[min(COURSE)]["cells"][1]))
    with pytest.raises(ModuleNotFoundError):  # since nothing was really installed
        exec(code, {"get_ipython": lambda: shell}, space)
    assert [path.name for path in tmp_path.iterdir()] == [str(space["wheel"])]
    assert str(space["wheel"]) == "wlkit-1.0-py3-none-any.whl" and shell.run_line_magic.called
