"""The playground's canvas in real JupyterLab and Chromium, used as a student would."""

import re

import pytest
from lab import open_lab, run_all, run_cell, write_notebook
from playground import LAPTOP, PHONE, Playground
from playwright.sync_api import expect

CELL = """import numpy as np, pandas as pd, torch, wlkit

class Broken(wlkit.AN):
    def loss(self, batch):
        raise KeyError("<i>oops</i>")

X = pd.DataFrame(np.random.default_rng(0).normal(500, 90, (200, 2)), columns=["<u>mm</u>", "kg"])
Y = pd.DataFrame({"<b>x</b>": X["kg"] > 500, "a $_$ b": X["kg"] <= 520})
methods = {"<b>x</b>": "an", "a $_$ b": "gdf", "broken": Broken()}
playground = wlkit.widgets.boundary_playground(data=(X, Y), methods=methods, epochs=20)
playground"""


def is_in_view(part):
    box, view = part.bounding_box(), part.page.locator(".jp-Notebook").bounding_box()
    return view["y"] - 1 <= box["y"] and box["y"] + box["height"] <= view["y"] + view["height"]


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("canvas")
    with open_lab(folder, write_notebook(folder / "a.ipynb", CELL), chromium) as page:
        trouble = []
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on(
            "request",
            lambda r: "//127.0.0.1:" in r.url or r.url[:5] == "data:" or trouble.append(r.url),
        )
        run_all(page)
        Playground(page).settled("data=")
        yield page, trouble


@pytest.fixture
def playground(lab):
    """On a laptop's screen, at the preset that trains soonest. No script may fail or call out."""
    page, trouble = lab
    page.set_viewport_size(LAPTOP)
    playground = Playground(page)
    playground.root.evaluate("root => root.scrollIntoView()")
    playground["paint"].select_option("off")
    playground["seed"].fill("18")  # so that the preset is seen to take effect
    expect(playground.line).to_contain_text("seed=18")
    playground.press("Promotion")
    playground.settled("('promotion')", 100)
    yield playground
    assert trouble == []


def test_mime_has_its_controls_and_its_promotions_are_marked(playground):
    for name in ("threshold", "β", "warm-up", "code size, k"):
        expect(playground[f"MIME {name}"]).to_be_visible()
    expect(playground.root).to_contain_text(re.compile(r"promoted: \d+ true ○, \d+ false"))
    before = playground.drawing(1)
    playground["MIME threshold"].press("End")
    playground.settled("mime__promotion_threshold=None", 100)
    expect(playground.root).to_contain_text("promoted: 0 true ○, 0 false")
    playground["rule"].select_option("default")
    expect(playground.root).to_contain_text("predicts: upper half of the range")
    assert playground.drawing(1) != before


def test_a_huge_run_can_be_stopped_or_dropped_and_other_cells_run_meanwhile(playground):
    for name in ("points", "width", "epochs"):
        playground[name].press("End")
    expect(playground.status).to_have_text(re.compile(r"Training: at epoch [1-9]\d* of 1000"))
    output = run_cell(playground.page, "print('unfinished:', not playground.run.finished)")
    expect(output).to_have_text("unfinished: True")
    playground.press("Stop")
    expect(playground.status).to_contain_text("Stopped at epoch")
    playground.press("Go on")
    expect(playground.status).to_contain_text("Training")
    for name in ("points", "width", "epochs"):
        playground[name].press("Home")
    playground.settled("points=25, width=4, epochs=20", 20)


def test_repeat_takes_what_is_on_screen_and_a_stop_counts_the_seeds(playground):
    playground["epochs"].press("End")
    playground.press("Stop")
    playground.press("Repeat over 5 seeds")
    expect(playground.status).to_have_text("Training seed 3 of 5.")
    playground.press("Stop")
    expect(playground.status).to_contain_text("Stopped after 2 of 5 seeds")
    expect(playground.line).to_contain_text("epochs=1000, repeats=2")


def test_a_preset_resets_the_seed(playground):
    playground["seed"].press("End")
    playground.settled("seed=19")
    playground.press("Runaway")
    playground.settled("('runaway')")
    expect(playground["seed"]).to_have_attribute("aria-valuetext", "0")


def test_four_methods_of_both_kinds_fit_a_laptop_with_the_status_in_view(playground):
    playground["method 3"].select_option("NMCB")
    playground["method 4"].select_option("Likelihood")
    playground.settled("'likelihood')", 100)
    playground.root.evaluate("root => root.scrollIntoView()")
    headings = playground.root.locator(".plane b").all_inner_texts()
    assert len(set(headings)) == len(headings) == 7
    for part in playground.root.locator(".square, .controls, .legend, .status").all():
        assert is_in_view(part)
    assert playground.maps.first.bounding_box()["width"] > 150
    for words in ("no label", "top + left + right", "the Bayes rule"):
        expect(playground["legend"]).to_contain_text(words)
    playground["method 4"].select_option("AN")
    playground["rule"].select_option("default")
    playground.settled("('likelihood', 'mime', 'nmcb', 'an')")  # the two have changed places
    titles = playground.root.locator(".maps b").all_inner_texts()
    assert playground.root.locator(".half option:checked").all_inner_texts() == titles


def test_in_a_narrow_window_the_panels_stack_and_the_text_keeps_its_size(playground):
    playground.page.set_viewport_size({"width": 800, "height": 768})
    playground.page.wait_for_function("document.querySelector('.layout').clientWidth < 500")
    expect(playground.root).to_contain_class("phone")
    root = playground.root.bounding_box()
    for part in playground.root.locator(".square, input:visible, button:visible, select").all():
        box = part.bounding_box()
        assert root["x"] <= box["x"] and box["x"] + box["width"] <= root["x"] + root["width"] + 1
    assert playground.maps.first.bounding_box()["width"] > 150
    sizes = playground.root.evaluate(
        "r => [...r.querySelectorAll('*')].map((e) => parseFloat(getComputedStyle(e).fontSize))"
    )
    assert min(sizes) >= 11


def test_scrubbing_needs_no_kernel_and_play_goes_on_from_the_epoch_shown(playground):
    page, last = playground.page, playground.drawing()
    output = run_cell(page, "import time; print('asleep'); time.sleep(120)")
    expect(output).to_have_text("asleep")
    playground["epoch"].fill("20")
    expect(playground.root.locator(".epoch")).to_have_text("epoch 80 of 100")
    playground.maps.first.evaluate("""canvas => {
        window.seen = [];
        new MutationObserver(() => seen.push(Number(canvas.dataset.epoch)))
            .observe(canvas, { attributeFilter: ["data-epoch"] });
    }""")
    playground.press("Play")
    expect(playground.maps.first).to_have_attribute("data-epoch", "100")
    assert min(page.evaluate("seen")) >= 80 and playground.drawing() == last
    playground["seed"].press("End")
    expect(playground.status).to_contain_text("Waiting for the kernel")
    page.locator('[data-command="notebook:interrupt-kernel"]').first.click()
    playground.settled("seed=19")


def test_a_point_tells_all_to_the_mouse_and_to_the_keyboard(playground):
    tip = playground.root.get_by_role("tooltip")
    playground.maps.first.hover()
    for words in ("True labels: top + left + right", "Seen as present:", "AN: top 0.", "MIME: top"):
        expect(tip).to_contain_text(words)
    playground.status.hover()
    expect(tip).to_be_hidden()
    playground.maps.first.focus()
    first = tip.inner_text()
    playground.page.keyboard.press("ArrowDown")
    expect(tip).not_to_have_text(first, use_inner_text=True)
    expect(playground.maps.first).to_be_focused()


def test_the_maps_show_a_probability_or_a_disagreement(playground):
    drawings = {playground.drawing()}
    for show, entry in (("probability of top", "p = 0.5"), ("where AN and MIME disagree", "agree")):
        playground["show"].select_option(show)
        expect(playground["legend"]).to_contain_text(entry)
        expect(playground.line).to_contain_text(show)
        drawings.add(playground.drawing())
    assert len(drawings) == 3


def test_painting_by_mouse_finger_and_keyboard(playground):
    page = playground.page
    playground.choose_shape("blank")
    expect(playground.status).to_contain_text("paint")
    playground["paint"].select_option("A")
    box = playground.maps.first.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 20, box["y"] + 130, steps=12)
    page.mouse.up()
    playground.settled(", 1))")

    playground["paint"].select_option("B + C")
    touch = page.context.new_cdp_session(page)
    for kind, ys in (("Start", [20]), ("Move", [60]), ("Move", [100]), ("End", [])):
        points = [{"x": box["x"] + 130, "y": box["y"] + y} for y in ys]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    playground.settled(", 6))")
    assert playground.line.inner_text().count(", 6)") == 3

    playground.paint("C", "ArrowUp", "ArrowUp")
    playground.settled("(0, 0.2, 4))")
    expect(playground["legend"]).not_to_contain_text("Bayes")
    playground.press("Clear paint")
    expect(playground.line).not_to_contain_text("painted")


def test_painted_points_outlive_a_preset_or_can_be_brought_back(playground):
    playground.paint("top")
    playground.settled("painted")
    playground.press("Runaway")
    playground.settled("('runaway', painted=")
    line = playground.line.inner_text()
    playground.choose_shape("circles")
    expect(playground.line).not_to_contain_text("painted")
    playground.press("Undo paint")
    expect(playground.line).to_have_text(line)
    playground.press("Clear paint")


def test_the_line_is_copied_by_its_button_and_by_the_keyboard(playground):
    page = playground.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for copy in (lambda: playground.press("Copy"), lambda: playground.line.press("Control+c")):
        page.evaluate("navigator.clipboard.writeText('')")
        copy()
        assert page.evaluate("navigator.clipboard.readText()") == playground.line.inner_text()


def test_a_page_saved_while_seeds_are_training_does_not_wait_for_them(playground, tmp_path):
    playground["epochs"].press("End")
    playground.press("Repeat over 5 seeds")
    expect(playground.status).to_have_text("Training seed 2 of 5.")
    with playground.page.expect_download() as download:
        playground.press("save as HTML")
    playground.press("Stop")
    download.value.save_as(path := tmp_path / "a.html")
    with playground.page.context.browser.new_context(offline=True) as context:
        (saved := Playground(context.new_page())).page.goto(path.as_uri())
        expect(saved.status).to_contain_text("Stopped after")
        saved.press("Play")
        expect(saved.root.get_by_role("button", name="Pause")).to_be_visible()
        expect(saved.root.get_by_role("button", name="Play", exact=True)).to_be_visible()


def test_every_control_has_a_name_and_tab_reaches_it(playground):
    tree = playground.root.aria_snapshot()
    assert not re.search(r"- (button|slider|combobox|checkbox|application|img)(?! \")", tree), tree
    stops = "button:visible, input:not([type=radio]), input:checked, select, [tabindex]"
    inputs = playground.root.locator(stops)  # the arrow keys move between radio buttons
    inputs.first.focus()
    for following in inputs.all()[1:]:
        playground.page.keyboard.press("Tab")
        expect(following).to_be_focused()


def test_it_follows_the_theme(playground):
    page = playground.page
    for theme, is_dark in (("Dark", True), ("Light", False)):
        before = playground.drawing()
        playground["seed"].press("Control+Shift+C")  # JupyterLab's own shortcuts still work
        page.locator(".lm-CommandPalette-input").fill(f"Use Theme: JupyterLab {theme}")
        first = page.locator(".lm-CommandPalette-item.lm-mod-active")
        expect(first).to_contain_text(f"JupyterLab {theme}")
        page.locator(".lm-CommandPalette-input").press("Enter")
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(page.locator(".wlkit-playground.dark")).to_have_count(int(is_dark))
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        assert playground.drawing() != before


def test_names_stay_text_and_a_saved_page_replays_and_trains_offline(playground, tmp_path):
    playground.choose_shape("your data")
    for number, name in enumerate(["<b>x</b>", "a $_$ b", "broken"], start=1):
        playground[f"method {number}"].select_option(name)
    playground.settled("Broken()")
    for kind, start in (("PNG", b"\x89PNG"), ("SVG", b"<?xml"), ("PDF", b"%PDF"), ("HTML", b"<!")):
        with playground.page.expect_download() as download:
            playground.press(f"save as {kind}")
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        assert path.read_bytes().startswith(start)

    context = playground.page.context.browser.new_context(offline=True, viewport=PHONE)
    (page := context.new_page()).goto(path.as_uri())
    for each in (playground, replayed := Playground(page)):
        expect(each.root.locator(".maps b")).to_have_text(["<b>x</b>", "a $_$ b", "broken"])
        expect(each.root.locator(".maps .message").last).to_have_text("KeyError: '<i>oops</i>'")
        each.maps.first.focus()
        expect(each.root.get_by_role("tooltip")).to_contain_text(re.compile(r"<u>mm</u> [45]\d\d"))
        expect(each.root.locator("b b, i, u, mjx-container")).to_have_count(0)
    last = replayed.drawing()
    replayed["epoch"].fill("0")
    assert replayed.drawing() != last and page.evaluate("document.body.scrollWidth") <= 360
    replayed["seed"].press("End")
    replayed.settled("data=(X, Y)", 100)
    expect(replayed.status).to_contain_text("leaves out broken,")
    context.close()
