import re

import build
import nbformat
import pytest

from wlkit.course.exercises import EXERCISES

CLAIMS = str(build.HERE.parent / "tests" / "lessons" / "claims.py")
EACH = pytest.mark.parametrize("source", build.SOURCES, ids=lambda path: path.stem)
FULL_RUNS = [path for path in build.SOURCES if "_full_" in path.name]
WITH_BENCHMARKS = [
    path for path in build.SOURCES if "fallback=" in path.read_text(encoding="utf-8")
]


def exercises(notebook):
    cells = [cell for cell in notebook.cells if "exercise" in cell.metadata.get("tags", [])]
    return [name for cell in cells for name in re.findall(r'check\("(\w+)", \1\)', cell.source)]


def run(source, data):
    """Run a lesson, then mark its solutions and assert its claims in the same kernel."""
    notebook = build.convert(source)
    names = exercises(notebook)
    checks = f"""
import runpy
assert all([wlkit.check(name, globals()[name]) for name in {names}])
runpy.run_path({CLAIMS!r})["lesson_{source.name[:2]}"](**globals())
"""
    notebook.cells.append(nbformat.v4.new_code_cell(checks))
    build.execute(notebook, **data)
    printed = "".join(o.get("text", "") for c in notebook.cells for o in c.get("outputs", []))
    assert printed.count("not attempted yet") == len(names)
    assert names or source in FULL_RUNS
    return printed


@EACH
def test_it_runs_offline_and_its_claims_hold(source, tmp_path):
    printed = run(source, {"WLKIT_DATA": "", "WLKIT_CACHE": str(tmp_path)})
    assert ("stands in for it" in printed) == (source in WITH_BENCHMARKS)


@pytest.mark.parametrize("source", WITH_BENCHMARKS, ids=lambda path: path.stem)
def test_its_claims_hold_on_the_benchmarks(source, real_data):
    sample = {"PYTHONWARNINGS": "ignore:This copy of"}  # a part of VOC will do
    assert "stands in for it" not in run(source, {"WLKIT_DATA": real_data} | sample)


def test_cocos_default_with_a_gpu_runs_on_real_images_with_a_students_loss(real_data):
    """The demo fine-tunes, so it does not take this path."""
    notebook = build.convert(FULL_RUNS[1])
    edits = {
        'else "demo"': 'else "sitting"',
        "CHANGES = {}": 'CHANGES = {"image_size": 64, "epochs": 2}',
        "USE_MY_LOSS = False": "USE_MY_LOSS = True",
        "MY_PICTURE = None": f"MY_PICTURE = {str(build.HERE.parent / 'docs' / 'playground.png')!r}",
    }
    for old, new in edits.items():
        (cell,) = (cell for cell in notebook.cells if old in cell.source)
        cell.source = cell.source.replace(old, new)
    check = """
assert list(models) == ["an", "mime", "MyLoss"] and len(saved) == 3
assert present.loc[("frozen", "mime"), "published"] == ""  # this is only a sample of COCO
assert "coco2014 is not whole" in tables["frozen"].attrs["caption"]
"""
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    build.execute(notebook, WLKIT_DATA=real_data, PYTHONWARNINGS="ignore:This copy of")


@EACH
def test_the_notebook_has_not_drifted_from_its_source(source):
    built, fresh = nbformat.read(build.notebook_path(source), 4), build.convert(source)

    def content(notebook):
        return [(cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]

    assert content(built) == content(fresh), f"run: python notebooks/build.py {source.name[:2]}"
    counts = [cell.execution_count for cell in built.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))


@EACH
def test_it_reads_well_without_a_kernel(source):
    path = build.notebook_path(source)
    notebook, text = nbformat.read(path, 4), path.read_text(encoding="utf-8")
    assert "widgets" not in notebook.metadata and build.WIDGET_VIEW not in text
    assert ("stands in for it" in text) == build.shows_photos(source), (
        "build it with the benchmarks"
    )
    for cell in notebook.cells:
        if cell.cell_type == "code" and "wlkit.widgets." in cell.source:
            live = {"text/html"} if "_explorer(" in cell.source else set()
            assert [set(o.data) for o in cell.outputs] == [{"image/png", "text/plain", *live}]
    assert path.stat().st_size < 1_500_000
    for link in re.findall(r"\]\((\w+\.ipynb)\)", text):
        assert (build.HERE / link).exists()


@EACH
def test_its_mathematics_is_what_every_viewer_renders(source):
    for cell in build.convert(source).cells:
        for line in cell.source.splitlines() if cell.cell_type == "markdown" else ():
            assert line.count("$") % 2 == 0, f"a formula must stay on one line: {line}"
            assert "$$" not in line or re.fullmatch(r"\$\$[^$]+\$\$", line), line
            for formula in re.findall(r"\$+([^$]+)\$+", line):
                # Markdown eats a backslash before punctuation, and gives <, > and * a meaning.
                assert not re.search(
                    r"\\\W|[<>*]|\\(newcommand|def|operatorname|begin)", formula
                ), formula
                assert not (line.startswith("|") and "|" in formula), formula


def test_lessons_share_one_set_up_cell_and_use_every_exercise_once():
    notebooks = [build.convert(source) for source in build.SOURCES]
    assert len({notebook.cells[1].source for notebook in notebooks}) == 1
    assert sorted(name for notebook in notebooks for name in exercises(notebook)) == sorted(
        EXERCISES
    )
