"""The project as a whole: its imports, its public names and its recorded results."""

import doctest
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import wlkit
from wlkit.experiments import records

ROOT = Path(__file__).parents[1]


def test_importing_is_quiet_and_data_needs_no_torch():
    code = "import sys, wlkit; wlkit.datasets.load, wlkit.theory; assert 'torch' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert result.stdout == result.stderr == b""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["check", "load"])
def test_checking_and_loading_import_no_unrelated_part(name):
    code = f"import sys, wlkit; wlkit.{name}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    parts = {module.split(".")[1] for module in modules if module.startswith("wlkit.")}
    assert parts.isdisjoint(["auto", "datasets", "encoders", "experiments", "plots", "widgets"])


def test_every_public_name_exists():
    for name in wlkit.__all__:
        thing = getattr(wlkit, name)
        if type(thing) is type(wlkit):
            assert all(hasattr(thing, inner) for inner in thing.__all__)
    assert all(getattr(wlkit, cls.__name__) is cls for cls in wlkit.METHODS.values())


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [path for path in ROOT.glob("wlkit/**/*.py") if ">>> " in path.read_text(encoding="utf-8")],
    ids=lambda path: path.stem,
)
def test_the_docstrings_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    failed, tried = doctest.testmod(module)
    assert tried > failed == 0


def test_recorded_results_say_how_they_were_made():
    for path in (ROOT / "data" / "results").iterdir():
        assert {"format_version", "command", "hardware"} <= set(records.recorded(path.stem).attrs)
    sample = records.read(ROOT / "tests" / "samples" / "results-v1.csv")
    assert sample["average_precision"].tolist() == [0.5] and sample.attrs["command"] == "a sample"


def test_start_explains_itself_without_installing():
    for argument, code in (("--help", 0), ("tset", 1)):
        result = subprocess.run([sys.executable, ROOT / "start.py", argument], capture_output=True)
        assert result.returncode == code and b"start.py test" in result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "fit t.csv --present=tpoic --out=model",
        "audit none.csv --present=topic --out=a.csv",
        "predict t.csv none.csv --out=p.csv",
        "grade none --out=marks.csv",
    ],
)
def test_a_command_stops_at_a_missing_file_or_column_without_pytorch(arguments, tmp_path):
    (tmp_path / "t.csv").write_text("x,topic\n1,a\n2,b\n")
    code = "import sys, wlkit.cli; print(wlkit.cli.main(sys.argv[1:]), 'torch' in sys.modules)"
    command = [sys.executable, "-c", code, *arguments.split()]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == ["2", "False"]


def test_the_circles_import_no_reader_and_no_images():
    code = "import sys, wlkit; wlkit.datasets.circles(9); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"torch", "PIL", "chardet", "wlkit.datasets.downloads"}.isdisjoint(modules)
