"""The widget in a frame like Colab's, which may have no kernel and is as high as its content."""

import json

import pytest
from lab import QUIET
from playwright.sync_api import expect, sync_playwright

from wlkit.widgets import boundary_playground
from wlkit.widgets.playground import scripts

# A widget's model. Its messages wait, as they would for a busy kernel, until `connect()`.
FRAME = """<!doctype html><meta charset="utf-8"><style>{style}</style>
<div class="wlkit-{id}" id="widget"></div>{still}
<script type="module">
// `connect` comes first, because the page counts as loaded without waiting for the import.
let receive, queue = new Promise((go) => (window.connect = go));
const script = URL.createObjectURL(new Blob([{script}], {{ type: "text/javascript" }}));
const widget = await import(script);
const send = (message) => {{
    queue = queue.then(async () => (await kernel(message)).forEach(receive));
}};
const model = {{ send, on: (_, listener) => (receive = listener) }};
(widget.default ?? widget).render({{ model, el: document.getElementById("widget") }});
</script>"""


@pytest.fixture
def frame(chromium, tmp_path):
    playground, replies = boundary_playground("promotion", epochs=20, width=8), []
    playground.canvas.send = replies.append

    def kernel(message):
        replies.clear()
        playground.answer(message)
        return json.loads(json.dumps(replies))

    text = FRAME.format(
        style=scripts.style(),
        id=playground.model_id,
        still=playground._still(playground.picture.value)["text/html"],
        script=json.dumps(scripts.widget()).replace("<", "\\u003c"),
    )
    (path := tmp_path / "frame.html").write_text(text, encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 1000}, offline=True)
        page.expose_function("kernel", kernel)
        page.goto(path.as_uri())
        yield page, playground


def test_with_no_kernel_the_browser_trains_and_a_late_kernel_gets_its_moves(frame):
    page, playground = frame
    view = page.locator(".wlkit-playground")
    expect(view.locator(".maps .square canvas").last).to_have_attribute("data-epoch", "20")
    view.get_by_label("seed", exact=True).press("End")
    expect(view.locator(".status")).to_contain_text("will not save these changes")
    expect(page.locator(".wlkit-live")).to_have_count(0)

    page.evaluate("connect()")
    expect(page.locator(".wlkit-live code")).to_contain_text("seed=19")
    expect(view).to_have_count(1)
    assert playground.run.settings.seed == 19


def test_the_maps_keep_their_size_in_a_low_frame(frame):
    page, _ = frame
    page.evaluate("connect()")
    first_map = page.locator(".wlkit-live.wide .maps .square canvas").first
    expect(first_map).to_have_attribute("data-epoch", "20")
    width = first_map.bounding_box()["width"]
    page.set_viewport_size({"width": 1200, "height": 300})
    assert first_map.bounding_box()["width"] == width > 300
