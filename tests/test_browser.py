import shutil

import build
import nbformat
from lab import drag_to_the_end, open_lab, run_all
from playwright.sync_api import expect

import wlkit


def test_a_slider_in_lesson_04_changes_the_picture(chromium, tmp_path, request):
    name = "04_decision_boundaries.ipynb"
    shutil.copy(build.HERE / name, tmp_path)
    with open_lab(tmp_path, name, chromium) as page:
        run_all(page)
        expect(page.get_by_text("shape='discs'")).to_be_attached()  # the last cell has run
        page.locator(".jp-WindowedPanel-outer").evaluate("panel => panel.scrollTo(0, 0)")
        playground = page.locator(".jp-OutputArea-output > .jupyter-widgets").first
        picture, code = playground.locator("img"), playground.locator("code")
        expect(code).to_have_text("wlkit.widgets.boundary_playground()")
        before, size = picture.screenshot(), picture.bounding_box()
        if path := request.config.getoption("--screenshot"):
            playground.screenshot(path=path)

        slider = playground.locator(".widget-slider", has_text="noise")
        drag_to_the_end(page, slider.locator(".noUi-handle"), slider.locator(".noUi-base"))
        expect(code).to_contain_text("noise=0.5")
        trained = picture.screenshot()
        assert trained != before
        assert picture.bounding_box()["height"] == size["height"]

        playground.locator(".widget-play button").first.click()
        expect(code).to_contain_text("epoch=")
        assert picture.screenshot() != trained
        expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)


def test_every_other_widget_answers_its_first_control(chromium, tmp_path):
    names = [name for name in wlkit.widgets.__all__ if name.endswith("explorer")]
    setup = """import wlkit
quick, data = wlkit.MIME(epochs=3, code_size=4), wlkit.datasets.digits(400)
study = wlkit.experiments.promotion_study(quick, data, [0.3, 0.5, None], [0])"""
    calls = [f"wlkit.widgets.{name}({'study' * name.startswith('promotion')})" for name in names]
    cells = [nbformat.v4.new_code_cell(code) for code in (setup, *calls)]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=build.METADATA), tmp_path / "all.ipynb"
    )

    with open_lab(tmp_path, "all.ipynb", chromium, height=5000) as page:
        run_all(page)
        panels = page.locator(".jp-OutputArea-output > .jupyter-widgets")
        expect(panels.locator("img")).to_have_count(len(names))
        for panel in panels.all():
            before = panel.locator("img").get_attribute("src")
            panel.locator(".noUi-base, input[type=checkbox]").first.click(position={"x": 2, "y": 2})
            expect(panel.locator("img")).not_to_have_attribute("src", before)
