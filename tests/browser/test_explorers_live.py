"""Each explorer in Chromium with no kernel: by mouse, by keyboard and by touch."""

import pytest
from explorers import NAMES, assert_it_shows_pythons_numbers, drag, made, page_of, slider_positions
from lab import QUIET
from playwright.sync_api import sync_playwright


@pytest.fixture
def opened(chromium):
    with sync_playwright() as playwright:
        browser, errors = playwright.chromium.launch(executable_path=chromium, args=QUIET), []

        def open_it(explorer, **options):
            page = browser.new_page(offline=True, **options)
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda message: errors.append(message.text))
            page.set_content(page_of(explorer))
            return page

        yield open_it
    assert not errors


@pytest.mark.parametrize("name", NAMES)
def test_every_control_and_handle_moves_the_figure_to_pythons_numbers(name, opened):
    page = opened(explorer := made(name), viewport={"width": 1366, "height": 900})
    plots, reset = page.locator(".plots"), page.get_by_role("button", name="Reset")
    start = slider_positions(page, explorer)
    assert not page.locator("img").is_visible()
    buttons = {control: 1 for control in explorer.controls if control.kind == "button"}
    for slider in page.locator("input").all():
        for control in buttons:  # until then the figure keeps its answer back
            page.get_by_role("button", name=control.name).click()
        pictures = set()
        for key in ("Home", "End"):
            slider.press(key)
            pictures.add(plots.inner_html())
            assert_it_shows_pythons_numbers(page, explorer, buttons)
        assert len(pictures) == 2
        reset.click()
        assert slider_positions(page, explorer) == start

    for grip in page.locator(".grip").all():
        moved = []
        for across, down in ((-150, 0), (150, 0), (0, -100)):
            reset.click()
            drag(page, grip, across, down)
            moved.append(slider_positions(page, explorer) != start)
            assert_it_shows_pythons_numbers(page, explorer)
        assert any(moved)

    for control in explorer.controls:
        if control.kind != "slider":
            reset.click()
            position = (control.start + 1) % len(control.words)
            words = control.name if control.kind == "button" else control.words[position]
            page.get_by_role("button", name=words, exact=True).press("Enter")
            assert_it_shows_pythons_numbers(page, explorer, {control: position})

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_finger_drags_a_handle_sideways_and_scrolls_the_page_upwards(opened):
    explorer = made("shattering_explorer")
    page = opened(explorer, viewport={"width": 360, "height": 600}, has_touch=True, is_mobile=True)
    session, start = page.context.new_cdp_session(page), slider_positions(page, explorer)

    def swipe(across, down):
        box = page.locator(".grip").first.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step in range(11):
            touch = [{"x": x + across * step / 10, "y": y + down * step / 10}]
            kind = "touchMove" if step else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touch})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(-160, 0)
    moved = slider_positions(page, explorer)
    assert moved != start and page.evaluate("scrollY") == 0
    assert_it_shows_pythons_numbers(page, explorer)
    swipe(0, -150)
    page.wait_for_function("scrollY > 0")
    assert slider_positions(page, explorer) == moved
