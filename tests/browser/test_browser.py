"""Every widget of the course in real JupyterLab and Chromium: running, saving and reopening."""

import base64
import json
import re
import shutil

import build
import pytest
from lab import drag_to_the_end, open_lab, run_all, run_cell, write_notebook
from playground import Playground
from playwright.sync_api import expect

import wlkit

SETUP = """import wlkit
quick, data = wlkit.MIME(epochs=3, code_size=4), wlkit.datasets.digits(400)
study = wlkit.experiments.promotion_study(quick, data, [0.3, 0.5, None], [0])"""
EXPLORERS = [name for name in wlkit.widgets.__all__ if name.endswith("explorer")]
CALLS = [f"wlkit.widgets.{name}({'study' if 'promotion' in name else ''})" for name in EXPLORERS]
CALLS += ["wlkit.widgets.boundary_playground(epochs=20)"]
WIDGETS, STILLS = ".jp-OutputArea-output > .jupyter-widgets", "[class^=wlkit-still]"


def save(page, path):
    before = path.stat().st_mtime_ns
    page.keyboard.press("Control+s")
    while path.stat().st_mtime_ns == before:
        page.wait_for_timeout(200)
    page.wait_for_timeout(500)
    outputs = [o for cell in json.loads(path.read_bytes())["cells"] for o in cell["outputs"]]
    return [output["data"] for output in outputs if "image/png" in output.get("data", {})]


def test_lesson_04_comes_to_life(chromium, tmp_path):
    name = shutil.copy(build.HERE / "04_decision_boundaries.ipynb", tmp_path / "04.ipynb").name
    with open_lab(tmp_path, name, chromium) as page:
        run_all(page)
        page.get_by_text("| Busy").wait_for()
        playground = page.locator(".wlkit-playground").first
        expect(playground.locator(".status")).to_contain_text("Done")
        page.locator(".jp-WindowedPanel-outer").evaluate("panel => panel.scrollTo(0, 0)")
        expect(playground.locator("code")).to_have_text(
            "import wlkit; wlkit.widgets.boundary_playground()"
        )
        expect(playground.locator(".maps .square canvas").last).to_have_attribute(
            "data-epoch", "200"
        )
        playground.get_by_label("noise").press("End")
        expect(playground.locator("code")).to_contain_text("noise=0.5")
        expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)


def test_each_widget_shows_progress_stacks_and_reopens_as_it_was_left(chromium, tmp_path):
    path = tmp_path / write_notebook(tmp_path / "all.ipynb", SETUP, *CALLS)
    with open_lab(tmp_path, path.name, chromium, height=9000) as page:
        run_all(page)
        expect(page.get_by_text(re.compile(r"Training model \d of 8"))).to_be_visible()
        expect(page.locator(".wlkit-playground .status")).to_contain_text("Done")
        expect(page.locator(f"{STILLS}:visible")).to_have_count(0)
        first = save(page, path)

        *panels, canvas = page.locator(WIDGETS).all()
        for panel, still in zip(panels, page.locator(STILLS).all(), strict=False):
            caption = still.locator("code").text_content()
            if (slider := panel.locator(".widget-slider").first).count():
                drag_to_the_end(page, slider.locator(".noUi-handle"), slider.locator(".noUi-base"))
            else:
                panel.locator("input[type=checkbox]").first.click()
            expect(still.locator("code")).not_to_have_text(caption)
        canvas.get_by_label("seed").press("End")
        expect(page.locator(STILLS).last).to_contain_text("seed=19")
        last = save(page, path)
        assert len(first) == len(last) == len(CALLS)
        assert all(a["image/png"] != b["image/png"] for a, b in zip(first, last, strict=True))

        page.set_viewport_size({"width": 800, "height": 9000})
        page.wait_for_function("document.querySelector('.layout').clientWidth < 500")
        for image in page.locator(f"{WIDGETS} img").all():
            assert image.evaluate("image => image.clientWidth / image.naturalWidth") >= 0.79

    (tmp_path / "untrusted.ipynb").write_text(
        path.read_text().replace("import wlkit", "import  wlkit", 1)
    )
    for name in (path.name, "untrusted.ipynb"):  # each on a new server, so the old kernel is gone
        with open_lab(tmp_path, name, chromium, height=9000) as page:
            images = page.locator(".jp-OutputArea img")
            expect(images).to_have_count(len(CALLS))
            for image, saved in zip(images.all(), last, strict=True):
                shown = image.get_attribute("src").partition(",")[2]
                assert base64.b64decode(shown) == base64.b64decode(saved["image/png"])
            page.wait_for_timeout(3000)  # the widget manager takes a moment to give up
            is_trusted = name == path.name
            expect(images.filter(visible=True)).to_have_count(len(CALLS) - is_trusted)
            words = "".join(page.locator(".jp-OutputArea").all_inner_texts())
            assert "seed=19" in words and "λ: 1" in words
            assert not re.search(r"Error|Loading widget|not found|display: none|: ,|: \n", words)
            if is_trusted:
                (playground := Playground(page))["noise"].press("End")
                playground.settled("noise=0.5, epochs=20, seed=19", 20)


def test_a_move_after_a_reload_is_saved_and_the_sliders_outlive_the_kernel(chromium, tmp_path):
    path = tmp_path / write_notebook(tmp_path / "a.ipynb", f"import wlkit; {CALLS[-1]}")
    with open_lab(tmp_path, path.name, chromium) as page:
        run_all(page)
        (playground := Playground(page)).settled("epochs=20")
        save(page, path)
        page.reload()
        live = page.locator(".wlkit-playground.wlkit-live")
        expect(live.locator(".status")).to_contain_text("Done")
        live.get_by_label("seed", exact=True).press("End")
        expect(page.locator(STILLS)).to_contain_text("seed=19")
        assert "seed=19" in "".join(save(page, path)[-1]["text/plain"])

        page.get_by_role("menuitem", name="Kernel", exact=True).click()
        page.locator('.lm-Menu [data-command="kernelmenu:shutdown"]').click()
        page.get_by_text("No Kernel").first.wait_for()
        playground["noise"].press("End")
        playground.settled("noise=0.5, epochs=20, seed=19", 20)
        expect(playground.status).to_contain_text("The browser is training")


def test_a_study_shows_its_progress(capsys, monkeypatch):
    from tqdm import tqdm

    def at_once(trials, **options):
        return tqdm(trials, **options | {"delay": 0, "disable": False})

    monkeypatch.setattr("wlkit._util.progress.tqdm", at_once)
    exec(SETUP, {})
    assert "0/3" in capsys.readouterr().err


@pytest.mark.parametrize("subshells", ["disabled", "perCommTarget"])
def test_training_disturbs_no_cell_and_two_views_keep_in_step(subshells, chromium, tmp_path):
    """With subshells, JupyterLab delivers a widget's messages while a cell is running."""
    settings = tmp_path / ".jupyter/config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    choice = json.dumps({"commsOverSubshells": subshells})
    (settings / "kernels-settings.jupyterlab-settings").write_text(choice)
    start = "import time, torch, wlkit; p = wlkit.widgets.boundary_playground(); p"
    drawing = (
        "print(len({(torch.manual_seed(1), time.sleep(0.01), torch.rand(1).item())[2] "
        "for _ in range(300)}), 'value')"
    )
    with open_lab(
        tmp_path, write_notebook(tmp_path / "a.ipynb", start, "p"), chromium, 2000
    ) as page:
        run_all(page)
        statuses = page.locator(".wlkit-playground .status")
        expect(statuses).to_contain_text(["Done", "Done"])
        page.get_by_label("seed", exact=True).first.press("End")
        expect(statuses.last).to_contain_text("Training")
        expect(run_cell(page, drawing)).to_have_text("1 value")
        expect(statuses).to_contain_text(["Done", "Done"])
        expect(page.get_by_label("seed", exact=True).last).to_have_value("19")
        same = "print(p.table().equals(wlkit.experiments.boundary_study('paper', [19])))"
        expect(run_cell(page, same)).to_have_text("True")
