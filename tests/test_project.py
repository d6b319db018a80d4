"""The project as a whole: its layers, its public names and its recorded results."""

import ast
import doctest
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import wlkit
from wlkit.experiments import records

ROOT = Path(__file__).parents[1]
MATHEMATICS = {"labels", "losses", "mixup", "bottleneck", "pseudo", "networks", "metrics", "theory"}
LAYERS = [
    {"_checks", "_files", "images"},
    MATHEMATICS,
    {"training", "auto"},
    {"methods"},
    {"datasets"},
    {"experiments", "review"},
    {"plots"},
    {"widgets"},
    {"course", "cli", "commands", "doctor", "__main__"},
]
NO_TORCH = {"theory", "labels", "metrics", *LAYERS[0]}
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}".split(".") for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name.split(".") for name in node.names)


def test_imports_point_one_way():
    for path in set((ROOT / "wlkit").rglob("*.py")) - {ROOT / "wlkit" / "__init__.py"}:
        part = path.relative_to(ROOT / "wlkit").parts[0].removesuffix(".py")
        for package, *inner in imports(path):
            assert package != "ipywidgets" or part == "widgets", path
            assert package != "timm" or path.name == "backbones.py", path
            if package == "wlkit" and inner[0] != "__version__":
                assert LEVEL[inner[0]] <= LEVEL[part], (path, inner)
                assert part != "datasets" or inner[0] in {"datasets", "labels", *LAYERS[0]}, path
                assert part != "theory" or inner[0] in {
                    "theory",
                    "labels",
                    "metrics",
                    *LAYERS[0],
                }, path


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
