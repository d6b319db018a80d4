"""The page of `wlkit playground`, opened from its folder in Chromium with no network."""

import io
import re
from urllib.parse import quote

import numpy as np
import pytest
from helpers import opened_by
from lab import QUIET
from matplotlib.image import imread
from playground import LAPTOP, PHONE, Playground
from playwright.sync_api import expect, sync_playwright

from wlkit.cli import main
from wlkit.experiments.boundaries.problem import make_problem
from wlkit.experiments.boundaries.settings import PRESETS
from wlkit.widgets import boundary_playground
from wlkit.widgets.playground import scripts
from wlkit.widgets.playground.controls import PRESET_BUTTONS

QUICK = "#preset=promotion&epochs=50&width=16"
FOUR = "#methods=gdf+nmcb+an+mime&shape=discs&width=8&epochs=20"


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the page in a new window. No script may fail or call out."""
    path = tmp_path / "a page.html"
    assert main(["playground", str(path)]) == 0
    pages, trouble = [], []

    def visit(address="", viewport=LAPTOP, **options):
        rights = ["clipboard-read", "clipboard-write"]
        page = browser.new_page(viewport=viewport, offline=True, permissions=rights, **options)
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda r: r.url[:5] in ("file:", "blob:", "data:") or trouble.append(r))
        page.goto(address if address.startswith("file:") else path.as_uri() + address)
        pages.append(page)
        return Playground(page)

    yield visit
    for page in pages:
        page.close()
    assert trouble == []


def copied(playground):
    return playground.page.evaluate("navigator.clipboard.readText()")


def is_on_screen(part):
    box, size = part.bounding_box(), part.page.viewport_size
    sides = (("x", "width"), ("y", "height"))
    return all(-1 <= box[start] <= size[side] - box[side] + 1 for start, side in sides)


def test_each_preset_trains_is_marked_and_says_what_to_look_for(visit):
    playground, accuracies = visit(), {}
    for name, preset in PRESETS.items():
        playground.press(PRESET_BUTTONS[name]["words"])
        playground.settled("()" if name == "paper" else f'("{name}")', preset.epochs)
        expect(playground.root.locator("[aria-pressed=true]")).to_have_text(
            PRESET_BUTTONS[name]["words"]
        )
        expect(playground.root.locator(".hint")).to_have_text(PRESET_BUTTONS[name]["hint"])
        expect(playground.maps).to_have_count(len(preset.methods))
        captions = playground.root.locator(".maps").inner_text()
        accuracies[name] = list(map(float, re.findall(r"accuracy ([\d.]+)", captions)))
    an, mime = accuracies["runaway"]
    assert mime < an - 0.2, "MIME runs away"
    assert accuracies["neglect"][1] < accuracies["promotion"][1]
    playground["noise"].press("End")
    expect(playground.root.locator("[aria-pressed=true]")).to_have_count(0)


def test_mime_leads_over_five_seeds_as_in_the_readmes_picture(visit, request):
    playground = visit("#preset=promotion&repeats=5")
    playground.settled("repeats=5", 100)
    an, mime = map(float, re.findall(r"5 seeds: (0\.\d+)", playground.root.inner_text()))
    assert mime > an + 0.07
    if path := request.config.getoption("--screenshot"):
        playground.root.screenshot(path=path)


@pytest.mark.parametrize("shape", ["circles", "discs"])
def test_the_browsers_points_are_as_hard_as_pythons(shape, visit):
    """The Bayes rule's accuracy and length depend on the shape, the noise and nothing else."""
    page = visit("#epochs=20&width=4").page
    accuracy, length = page.evaluate(
        f"""(shape) => {{ {scripts.joined("trainer/points.js")}
            const state = {{ shape, points: 25, test_points: 20000, noise: 0.2, seed: 0 }};
            return makeProblem({{ ...state, painted: [], bias: 0, mistakes: 0 }}, 3).bayes.marks;
        }}""",
        shape,
    )
    bayes = make_problem(shape, 25, 20_000, 0.2, 0).bayes
    assert accuracy == pytest.approx(bayes.accuracy, abs=0.015)
    assert length == pytest.approx(bayes.length, rel=0.03)


def test_a_link_gives_the_same_picture_and_the_line_the_same_settings(visit):
    first = visit(QUICK)
    first["method 3"].select_option("NMCB")
    first["NMCB correlation"].uncheck()
    first["MIME threshold"].press("End")
    first["seed"].fill("7")
    expect(first.line).to_contain_text("seed=7")
    first.paint("top + left", "ArrowDown")
    first.settled("painted", 50)
    first["show"].select_option("probability of left")
    first["epoch"].fill("10")
    expect(first.line).to_contain_text("epoch=20")
    first.press("Copy link")
    second = visit(copied(first))
    second.settled("epoch=20", 20)
    assert [first.drawing(i) for i in range(3)] == [second.drawing(i) for i in range(3)]

    second.press("Copy")
    settings = opened_by(copied(second), {}).run.settings
    assert (settings.seed, settings.width, settings.painted) == (7, 16, ((0, -0.1, 3),))
    assert settings.model("mime").promotion_threshold is None
    assert settings.model("nmcb").correlation is False


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ("points=1e9", "a whole number from 25 to 3200"),
        ("noise=", "a number from 0 to 0.5"),
        ("width=7.5", "a whole number"),
        ("methods=gdf+gdf", "two to four different methods"),
        ("painted=0_0_99", "from 0 to 7"),
        ("__proto__=1", "no such setting"),
        (f"shape={quote('<img src=x onerror=f()>')}", "<img src=x onerror=f()>"),
        (f"show={quote('<i>x</i>')}", "<i>x</i>"),
    ],
)
def test_a_bad_value_gets_a_message_and_the_rest_is_used(pair, words, visit):
    playground = visit(f"#preset=promotion&epochs=20&{pair}")
    expect(playground.maps.last).to_have_attribute("data-epoch", "20")
    expect(playground.status).to_contain_text(words)
    expect(playground.root.locator("img, i")).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_four_maps_and_their_controls_fit_a_laptop(scheme, visit):
    playground = visit(FOUR, color_scheme=scheme)
    playground.settled("discs", 20)
    expect(playground.page.locator(".dark")).to_have_count(int(scheme == "dark"))
    parts = playground.root.locator("canvas, input, select, button:visible, .status, code").all()
    assert all(map(is_on_screen, parts))
    assert playground.page.evaluate("scrollY") == 0  # only the explanations lie further down
    data = playground.root.locator(".data .square").first
    assert playground.maps.first.bounding_box()["width"] > 1.3 * data.bounding_box()["width"]
    is_cut = "all => all.some(tag => tag.scrollWidth > tag.clientWidth + 1)"
    assert not playground.root.locator(".plane > div:first-child").evaluate_all(is_cut)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_label_is_a_paler_grey_than_all_three(scheme, visit):
    playground = visit("#preset=promotion", color_scheme=scheme)
    playground.settled("promotion", 100)
    pictures = (imread(io.BytesIO(each.screenshot())) for each in playground.maps.all())
    hole, filled = (np.median(p[190:215, 190:215, :3]) for p in pictures)
    assert hole > filled + 0.1


@pytest.mark.parametrize("width", [360, 800])
def test_on_a_small_screen_the_maps_stay_in_view_beside_each_slider(width, visit):
    playground = visit(FOUR, PHONE | {"width": width}, has_touch=True)
    playground.settled("discs", 20)
    assert playground.page.evaluate("document.documentElement.scrollWidth") <= width
    for name in ("NMCB β", "noise", "epochs"):
        playground[name].scroll_into_view_if_needed()
        playground[name].tap(trial=True)  # which waits until nothing covers it
        assert all(map(is_on_screen, [playground[name], *playground.maps.all()])), name


def test_every_control_says_what_it_does_and_nothing_moves_meanwhile(visit):
    playground = visit(FOUR, LAPTOP | {"width": 1050})
    playground.settled("discs", 20)
    where = "root => root.querySelector('.layout').offsetTop"
    top = playground.root.evaluate(where)
    for control in playground.root.locator(".layout :is(input, select, button):visible").all():
        control.focus()
        expect(playground.root.locator(".help")).to_have_text(re.compile(r"\w+ \w+ .*\.$"))
        assert playground.root.evaluate(where) == top
    playground["learning rate"].hover()
    expect(playground.root.locator(".help")).to_contain_text("falls tenfold")


def test_stop_go_on_and_more_repeats_than_the_button_gives(visit):
    playground = visit("#preset=memorisation&epochs=1000")
    expect(playground.status).to_have_text(re.compile(r"Training: at epoch [1-9]"))
    playground.press("Stop")
    expect(playground.status).to_contain_text("Stopped at epoch")
    playground.press("Go on")
    expect(playground.status).to_contain_text("Training")
    playground.page.close()
    playground = visit(f"{QUICK}&repeats=6")
    playground.press("Repeat over 5 seeds")
    expect(playground.status).to_contain_text("Done: 6 of 6 seeds")


def test_a_method_that_diverges_says_so(visit):
    playground = visit("#lr=1&weight_decay=0&epochs=20&width=200")
    expect(playground.status).to_contain_text("CCMN failed or diverged")
    expect(playground.root.locator(".message").first).to_contain_text("Lower the learning rate")


def test_a_point_with_no_label_changes_no_rule_unless_the_status_says_so(visit):
    playground = visit("#epochs=20&width=8&points=25")
    playground.paint("no label")
    playground.settled("painted", 20)
    expect(playground.root.get_by_text("predicts: the top label")).to_have_count(3)
    playground.paint("no label", "ArrowUp")
    expect(playground.status).to_contain_text("each method uses its own rule")
    expect(playground.root.get_by_text("predicts: the top label")).to_have_count(0)


def test_a_point_is_kept_when_painted_on_a_map_that_is_not_drawn_yet(visit):
    playground = visit("#preset=promotion&epochs=20&width=8")
    playground.settled("epochs=20", 20)
    playground.page.evaluate("() => { window.requestAnimationFrame = () => 1; }")
    playground["method 3"].select_option("NMCB")
    expect(playground.maps).to_have_count(3)
    playground.paint("top")
    expect(playground.line).to_contain_text("painted=[[0, 0, 1]]")


def test_a_link_from_version_0_2_gives_its_picture(visit):
    playground = visit(
        "#preset=promotion&methods=an+mime+nmcb&width=16&epochs=50&seed=7&painted=0_-0.1_3"
        "&nmcb__correlation=false&epoch=20&show=probability+of+left"
    )
    playground.settled("epoch=20", 20)
    expect(playground.line).to_contain_text(
        'methods=["an", "mime", "nmcb"], width=16, epochs=50, seed=7, painted=[[0, -0.1, 3]], '
        'nmcb__correlation=False, epoch=20, show="probability of left")'
    )
    captions = playground.root.locator(".maps").inner_text()
    assert re.findall(r"accuracy ([\d.]+)", captions) == ["0.639", "0.643", "0.367"]


def test_a_preset_trains_on_painted_points_and_back_undoes_their_loss(visit):
    playground = visit("#shape=blank&methods=an+gdf&epochs=20&painted=0_0.5_1*0_-0.5_2")
    playground.settled("painted", 20)
    playground.press("Promotion")
    playground.settled('"promotion", shape="blank", painted=[[0, 0.5, 1], [0, -0.5, 2]]', 100)
    line = playground.line.inner_text()
    playground.choose_shape("discs")
    expect(playground.root.locator(".hint")).to_contain_text("Undo paint")
    playground.page.reload()
    playground.settled('("promotion")')
    playground.page.go_back()
    expect(playground.line).to_have_text(line)


def test_it_follows_the_system_from_dark_to_light(visit):
    playground = visit(QUICK, color_scheme="dark")
    expect(playground.page.locator(".dark")).to_have_count(1)
    playground.page.emulate_media(color_scheme="light")
    expect(playground.root).to_have_css("color", "rgb(0, 0, 0)")
    expect(playground.page.locator(".dark")).to_have_count(0)


def test_a_new_rule_does_not_start_a_stopped_run(visit):
    playground = visit("#epochs=1000&points=3200")
    expect(playground.status).to_have_text(re.compile(r"Training: at epoch [1-9]"))
    playground.press("Stop")
    playground["rule"].select_option("p > 0.75")
    expect(playground.line).to_contain_text("p > 0.75")
    expect(playground.status).to_contain_text("Stopped")


def test_a_phone_shows_the_spread_over_seeds_and_saves_a_picture(visit):
    playground = visit("#methods=gdf+nmcb+an&width=8&epochs=20&repeats=2", PHONE)
    playground.settled("repeats=2", 20)
    expect(playground.root.get_by_text(re.compile("2 seeds: .*±")).first).to_be_visible()
    with playground.page.expect_download() as download:
        playground.press("save as PNG")
    picture = imread(download.value.path(), format="png")[..., :3]
    coloured = np.ptp(picture, axis=2) > 0.1
    assert picture.shape[1] > 600 and coloured[: len(picture) // 4].mean() > 0.2


def test_a_saved_run_offers_only_what_works_and_its_link_keeps_the_view(visit, tmp_path):
    boundary_playground(methods=["wan", "an"], epochs=20, width=8).save(path := tmp_path / "a.html")
    first = visit(path.as_uri())
    expect(first.root.locator(".maps b")).to_have_text(["WAN", "AN"])
    assert "WAN" not in first["method 2"].inner_text()
    first["show"].select_option("probability of inner")
    first["epoch"].fill("3")
    first.press("Copy link")
    second = visit(copied(first))
    expect(second.maps.first).to_have_attribute("data-epoch", "4")
    assert [first.drawing(i) for i in (0, 1)] == [second.drawing(i) for i in (0, 1)]


def test_the_annotators_controls_change_tau_the_tags_and_the_link(visit):
    playground = visit(QUICK)
    playground.settled("epochs=50", 50)
    captions = playground.root.locator(".data")
    expect(captions).to_contain_text("τ = 0.333")

    def wrong_pseudo_labels():
        text = playground.root.locator(".maps").inner_text()
        return float(re.search(r"wrong pseudo-labels: ([\d.]+)%", text)[1])

    before = wrong_pseudo_labels()
    playground["bias"].press("End")
    playground["mistakes"].fill("3")
    playground.settled("bias=1, mistakes=0.2", 50)
    expect(captions).to_contain_text(re.compile(r"τ = 0.000, \d+ wrong"))
    assert wrong_pseudo_labels() > before + 5
    second = visit(playground.page.url)
    second.settled("bias=1, mistakes=0.2", 50)
    assert second.drawing(1) == playground.drawing(1)


def test_it_says_what_each_method_is(visit):
    lines = visit(QUICK).root.locator(".explanations")
    expect(lines.locator("b")).to_have_text(["CCMN", "GDF", "NMCB", "AN", "MIME", "Supervised"])
    expect(lines).to_contain_text("GDF with mixup")
    expect(lines.get_by_role("link")).to_have_count(0)  # a lone page has no lessons beside it


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_no_label_of_an_axis_is_cut(screen, visit):
    playground = visit("#epochs=1000&width=4&points=25", screen)
    playground.page.evaluate("""() => {
        const write = CanvasRenderingContext2D.prototype.fillText;
        window.margins = {};
        CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
            const { actualBoundingBoxLeft, actualBoundingBoxRight } = this.measureText(text);
            const right = this.canvas.clientWidth - x - actualBoundingBoxRight;
            margins[text] = Math.min(x - actualBoundingBoxLeft, right);
            write.call(this, text, x, y);
        };
    }""")
    playground["seed"].press("End")
    playground.settled("seed=19", 1000)
    margins = playground.page.evaluate("margins")
    assert "1000" in margins and min(margins.values()) >= 0


def test_without_the_rules_that_safari_15_lacks_it_looks_the_same(visit):
    playground = visit(QUICK, device_scale_factor=2)
    playground.settled("epochs=50", 50)
    before = playground.root.screenshot()
    playground.page.evaluate("""() => {
        function prune(parent) {
            for (const [i, rule] of [...[...parent.cssRules].entries()].reverse()) {
                const isNested = parent instanceof CSSStyleRule;
                if (isNested || rule instanceof CSSContainerRule) parent.deleteRule(i);
                else if (rule.cssRules) prune(rule);
            }
        }
        [...document.styleSheets].forEach(prune);
    }""")
    playground.page.wait_for_timeout(1200)  # the view looks for a new size twice a second
    assert playground.root.screenshot() == before
