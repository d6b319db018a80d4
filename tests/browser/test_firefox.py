"""The playground's page in Firefox, which lays out some boxes differently from Chromium."""

from itertools import combinations

import pytest
from lab import PATIENCE
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from wlkit.cli import main

# Each part's words and edges, with half a pixel left for rounding.
PARTS = """
const parts = ".square, .curves canvas, .plane b, .figures, .heading, .status, .legend > *, " +
    ".controls label > span, .annotator label > span, input[type=range], select, button, code, p";
return [...document.querySelectorAll(parts)]
    .map((part) => [part.className || part.textContent, part.getBoundingClientRect()])
    .filter(([, box]) => box.width && box.height)
    .map(([name, box]) => [name, box.left + 0.5, box.top + 0.5, box.right - 0.5, box.bottom - 0.5]);
"""


@pytest.fixture(scope="module")
def firefox(firefox_paths):
    options = webdriver.FirefoxOptions()
    options.binary_location, driver = firefox_paths
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1500, 1000)
        yield browser


def overlap(first, second):
    (_, left, top, right, bottom), (_, left2, top2, right2, bottom2) = first, second
    return left < right2 and left2 < right and top < bottom2 and top2 < bottom


@pytest.mark.parametrize("width", [1366, 1024, 360])
@pytest.mark.parametrize(
    "address", ["preset=neglect", "methods=gdf+nmcb+an+mime&width=8&epochs=20"]
)
def test_it_trains_and_no_parts_overlap(address, width, firefox, tmp_path):
    assert main(["playground", str(tmp_path / "playground.html")]) == 0
    (frame := tmp_path / "frame.html").write_text(  # a window cannot be as narrow as a phone
        f'<iframe src="playground.html#{address}" width="{width}" height="768"></iframe>'
    )
    firefox.get(frame.as_uri())
    firefox.switch_to.frame(0)
    WebDriverWait(firefox, PATIENCE / 1000).until(
        lambda _: firefox.find_element("class name", "status").text.startswith("Done")
    )
    assert "accuracy 0." in firefox.find_element("class name", "maps").text
    parts = firefox.execute_script(PARTS)
    assert [pair for pair in combinations(parts, 2) if overlap(*pair)] == []
    assert len(parts) > 50 and all(left >= 0 and right <= width for _, left, _, right, _ in parts)
