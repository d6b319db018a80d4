"""The project as a whole: the path of a fit, its public names and its recorded results."""

import ast
import doctest
import re
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path

import wlkit
from wlkit.reproduction import records

ROOT = Path(__file__).parents[1]


def trace(function):
    """The files of ours that `function` enters, and our calls above each function in them."""
    files, above = set(), {}

    def is_ours(frame):
        return Path(frame.f_code.co_filename).is_relative_to(ROOT / "wlkit")

    def note(frame, event, _):
        if event == "call" and is_ours(frame):
            files.add(Path(frame.f_code.co_filename))
            callers = [
                caller for caller, _ in traceback.walk_stack(frame.f_back) if is_ours(caller)
            ]
            above.setdefault(frame.f_code.co_qualname, [c.f_code.co_name for c in callers])

    sys.setprofile(note)
    try:
        function()
    finally:
        sys.setprofile(None)
    return files, above


def test_the_path_of_a_fit_stays_short_and_the_architecture_page_lists_it(easy):
    model, weak = wlkit.MIME(epochs=3), wlkit.labels.single_positive(easy.Y, random_state=0)
    files, above = trace(lambda: model.fit(easy.X, weak))
    assert above["MIME.loss"] == ["step", "train", "fit"]
    assert len(files) <= 14
    assert sum(len(path.read_bytes().splitlines()) for path in files) <= 1700
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    for path in files:
        assert f"`{path.relative_to(ROOT / 'wlkit').as_posix()}`" in page


def test_no_object_reaches_into_anothers_private_attributes():
    for path in (ROOT / "wlkit").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Attribute) and re.fullmatch(
                r"_[a-z].*[^_]|__dict__", node.attr
            ):
                is_own = ast.unparse(node.value) in ("self", "super()")
                assert is_own or node.attr == "_asdict", (path, node.lineno)  # a NamedTuple's


def test_released_programs_may_import_from_the_packages_that_listed_a_name():
    from wlkit.images import ImageSet
    from wlkit.methods import METHODS, MIME, AutoLearner, load

    assert ImageSet is wlkit.datasets.ImageSet and load is wlkit.load
    assert (METHODS["mime"], METHODS["auto"]) == (MIME, AutoLearner)


def test_importing_is_quiet_and_data_needs_no_torch():
    code = "import sys, wlkit; wlkit.datasets, wlkit.theory; assert 'torch' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert result.stdout == result.stderr == b""


def test_every_public_name_exists():
    for name in wlkit.__all__:
        thing = getattr(wlkit, name)
        if type(thing) is type(wlkit):
            assert all(hasattr(thing, inner) for inner in thing.__all__)
    assert all(getattr(wlkit, cls.__name__) is cls for cls in wlkit.METHODS.values())
    assert doctest.testmod(import_module("wlkit.labels")) == (0, 1)


def test_recorded_results_say_how_they_were_made():
    for path in (ROOT / "data" / "results").iterdir():
        assert {"format_version", "command", "hardware"} <= set(records.recorded(path.stem).attrs)
    sample = records.read(ROOT / "tests" / "samples" / "results-v1.csv")
    assert sample["average_precision"].tolist() == [0.5] and sample.attrs["command"] == "a sample"


def test_start_explains_itself_without_installing():
    for argument, code in (("--help", 0), ("tset", 1)):
        result = subprocess.run([sys.executable, ROOT / "start.py", argument], capture_output=True)
        assert result.returncode == code and b"start.py test" in result.stdout + result.stderr
