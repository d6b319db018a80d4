"""The wheel among Colab's package versions. This is not Colab itself.

It needs Python 3.13: `python3.13` on the PATH, or the program that WLKIT_COLAB_PYTHON names.
"""

import os
import shutil

import build
import nbformat
import pytest
from environments import ROOT, build_wheel, empty_environment, run
from lab import open_page, write_notebook
from playwright.sync_api import expect

PINS = ROOT / "tests" / "long" / "colab.txt"
NOT_ON_COLAB = {"wlkit", "chardet", "rdata", "scikit-posthocs"}
TESTS = [
    "tests/lessons/test_lessons.py",
    "tests/widgets",
    "tests/course/test_exercises.py",
    "tests/training/test_estimators.py",
    "tests/training/test_storage.py",
    "tests/review/test_own_data.py",
]


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """Install as a student does: upload the wheel, and run a lesson's first cell."""
    python = shutil.which(os.environ.get("WLKIT_COLAB_PYTHON", "python3.13"))
    assert python, __doc__
    build_wheel(folder := tmp_path_factory.mktemp("content"))
    setup = build.convert(build.SOURCES[0])
    setup.cells = [setup.cells[1], nbformat.v4.new_code_cell("wlkit.MIME()")]
    nbformat.write(setup, folder / "setup.ipynb")
    with empty_environment(python) as programs:
        assert run(programs / "python", "--version").startswith("Python 3.13")
        run(programs / "pip", "install", "--requirement", PINS)
        before = packages(programs)
        run(programs / "jupyter-execute", "setup.ipynb", cwd=folder)
        yield programs, before, packages(programs)


def packages(programs):
    return set(run(programs / "pip", "list", "--format=freeze").splitlines())


def test_installing_adds_wlkit_and_replaces_only_chardet(colab):
    _, before, after = colab
    assert {line.partition("==")[0] for line in before - after} <= {"chardet"}
    assert {line.partition("==")[0] for line in after - before} <= NOT_ON_COLAB
    assert "ipywidgets==7.7.1" in after


def test_the_playground_works_in_a_browser(colab, tmp_path, chromium):
    """The classic notebook draws ipywidgets 7's own controls, as Colab does."""
    calls = ["wlkit.widgets.boundary_playground()", "wlkit.widgets.mixup_explorer()"]
    name = write_notebook(tmp_path / "a.ipynb", "import wlkit", *calls)
    command = [colab[0] / "jupyter-nbclassic"]
    with open_page(command, tmp_path, f"notebooks/{name}", chromium, 2400) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.wait_for_function("window.Jupyter?.notebook?.kernel?.info_reply?.status == 'ok'")
        page.evaluate("Jupyter.notebook.execute_all_cells()")
        canvas = page.locator(".output_subarea > .jupyter-widgets").first
        expect(canvas.locator(".status")).to_contain_text("Done")

        canvas.get_by_label("noise").press("End")
        expect(page.locator("[class^=wlkit-still]").first).to_contain_text("noise=0.5")
        canvas.get_by_text("Promotion", exact=True).click()
        expect(canvas).to_contain_text("promoted:")
        expect(canvas.locator(".maps .square canvas").last).to_have_attribute("data-epoch", "100")

        explorer = page.locator(".wlkit-explorer")
        explorer.get_by_label("λ", exact=True).press("End")
        expect(explorer.locator(".equation")).to_contain_text("1 × x + 0 × partner")
        page.screenshot(path=tmp_path / "playground.png")
        expect(
            page.locator(".output_stderr, .output_error, [class^=wlkit-still]:visible")
        ).to_have_count(0)
        assert [url for url in requests if url.startswith("http") and "127.0.0.1" not in url] == []


def test_every_lesson_runs_and_its_claims_hold(colab):
    python = colab[0] / "python"
    run(python, "-m", "pip", "install", "--constraint", PINS, "hypothesis", "pytest-xdist")
    options = ["-q", "-n", "2", "-k", "not on_the_benchmarks"]
    print(run(python, "-P", "-m", "pytest", *options, *TESTS, cwd=ROOT))  # -P: not the checkout
