"""Each explorer, made once, and the ways in which a student moves one in a browser."""

from functools import cache

import wlkit

NAMES = [name for name in wlkit.widgets.__all__ if name.endswith("explorer")]


@cache
def study():
    model = wlkit.MIME(epochs=4, code_size=4, batch_size=64, lr=0.01)
    data = wlkit.datasets.digits(600)
    return wlkit.experiments.promotion_study(model, data, [0.3, 0.5, None], [0], bins=20)


@cache
def made(name):
    return getattr(wlkit.widgets, name)(*[study()] if name == "promotion_explorer" else [])


def page_of(explorer):
    head = (
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    )
    return head + explorer._repr_mimebundle_()["text/html"]


def drag(page, element, across, down=0):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + across, y + down, steps=4)
    page.mouse.up()


def slider_positions(root, explorer):
    sliders = [control for control in explorer.controls if control.kind == "slider"]
    values = root.locator("input").evaluate_all("all => all.map(one => one.valueAsNumber)")
    return dict(zip(sliders, values, strict=True))


def assert_it_shows_pythons_numbers(root, explorer, others=None):
    positions = {control: control.start for control in explorer.controls}
    positions |= slider_positions(root, explorer) | (others or {})
    assert root.locator(".note").all_text_contents() == explorer.notes(positions)
