"""Every widget of the course in real JupyterLab and Chromium: running, saving and reopening."""

import base64
import json
import re
import shutil

import build
import pytest
from explorers import drag
from lab import open_lab, run_all, run_cell, write_notebook
from playground import Playground
from playwright.sync_api import expect

SETUP = """import wlkit
quick, data = wlkit.MIME(epochs=3, code_size=4), wlkit.datasets.digits(400)
study = wlkit.experiments.promotion_study(quick, data, [0.3, 0.5, None], [0], bins=20)"""
CALLS = ["wlkit.widgets.promotion_explorer(study)", "wlkit.widgets.boundary_playground(epochs=20)"]
WIDGETS, STILLS = ".jp-OutputArea-output > .jupyter-widgets", "[class^=wlkit-still]"


def save(page, path):
    with page.expect_response(lambda r: r.request.method == "PUT" and "/api/contents/" in r.url):
        page.keyboard.press("Control+s")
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


def use_the_explorer(page):
    """The keys reach its slider, and not the notebook. Returns what it then says."""
    explorer = page.locator(".wlkit-explorer")
    explorer.get_by_label("epoch", exact=True).click()
    page.keyboard.press("End")
    page.keyboard.press("ArrowDown")
    expect(explorer.get_by_label("epoch", exact=True)).to_have_attribute("aria-valuetext", "2")
    drag(page, explorer.locator(".grip").first, -150)
    expect(explorer.get_by_label("threshold")).to_have_attribute("aria-valuetext", "0.3")
    return explorer.locator(".note").all_text_contents()


def test_both_kinds_of_widget_work_when_reopened_and_are_images_if_untrusted(chromium, tmp_path):
    path = tmp_path / write_notebook(tmp_path / "all.ipynb", SETUP, *CALLS)
    with open_lab(tmp_path, path.name, chromium, height=3000) as page:
        run_all(page)
        expect(page.locator(".wlkit-playground .status")).to_contain_text("Done")
        expect(page.locator(".jp-OutputArea img:visible")).to_have_count(0)
        first, said = save(page, path), use_the_explorer(page)

        page.locator(WIDGETS).get_by_label("seed").press("End")
        expect(page.locator(STILLS)).to_contain_text("seed=19")
        last = save(page, path)
        assert len(first) == len(last) == 2 and first[1]["image/png"] != last[1]["image/png"]

        page.set_viewport_size({"width": 800, "height": 3000})
        page.wait_for_function("document.querySelector('.layout').clientWidth < 500")
        assert page.locator(".wlkit-explorer").evaluate("tag => tag.scrollWidth <= tag.clientWidth")

    (tmp_path / "untrusted.ipynb").write_text(
        path.read_text().replace("import wlkit", "import  wlkit", 1)
    )
    for name in (path.name, "untrusted.ipynb"):  # each on a new server, so the old kernel is gone
        with open_lab(tmp_path, name, chromium, height=3000) as page:
            images = page.locator(".jp-OutputArea img")
            expect(images).to_have_count(2)
            for image, saved in zip(images.all(), last, strict=True):
                shown = image.get_attribute("src").partition(",")[2]
                assert base64.b64decode(shown) == base64.b64decode(saved["image/png"])
            page.wait_for_timeout(3000)  # the widget manager takes a moment to give up
            is_trusted = name == path.name
            expect(images.filter(visible=True)).to_have_count(0 if is_trusted else 2)
            words = "".join(page.locator(".jp-OutputArea").all_inner_texts())
            assert "seed=19" in words
            assert not re.search(r"Error|Loading widget|not found|display: none|openAll", words)
            if is_trusted:
                assert use_the_explorer(page) == said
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
        expect(playground.status).to_contain_text("The browser has taken over")
        expect(playground.status).to_contain_text("will not save these changes")


def test_a_study_shows_its_progress(capsys, monkeypatch):
    from tqdm import tqdm

    def at_once(trials, **options):
        return tqdm(trials, **options | {"delay": 0, "disable": False})

    monkeypatch.setattr("wlkit.training.loop.tqdm", at_once)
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
