"""How quick is the playground's page, which trains in the browser? Timed inside it, in Chromium.

A picture counts when every method's map has been drawn for the new setting. Python's time is
that of `experiments.boundary_study` on the same preset, with no widget. Fails if a median is
outside the limits below. About a minute.
"""

import shutil
import statistics
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from wlkit.cli import main as wlkit
from wlkit.experiments import boundary_study, records
from wlkit.experiments.boundaries.settings import PRESETS

# Python multiplies matrices with the processor's vector instructions, which plain JavaScript
# cannot use. So the page is slower, and more so on "paper", whose network is three times as wide.
# The ratios differ by half between processors, and the limits allow for that.
LIMITS = {
    "first picture after opening, s": 1,
    "first picture after a move, s": 0.3,
    "longest time that input is blocked, s": 0.1,
    "paper, times Python's time": 3,
    "promotion, times Python's time": 2,
    "size, kB": 300,
}
WATCH = """window.longest = 0;
new PerformanceObserver((tasks) => {
    for (const task of tasks.getEntries()) longest = Math.max(longest, task.duration);
}).observe({ type: "longtask", buffered: true });
window.maps = () => [...document.querySelectorAll(".maps .square canvas")];
window.drawn = async (start, last) => {
    const isThere = ({ dataset }) => (last ? dataset.epoch === last : Number(dataset.epoch) > 0);
    while (!maps().length || !maps().every(isThere)) await new Promise((go) => setTimeout(go, 5));
    return (performance.now() - start) / 1000;
};
window.opened = drawn(0);"""
MOVE = """([seed, last]) => {
    const [start, input] = [performance.now(), document.querySelector('[aria-label="seed"]')];
    for (const map of maps()) map.dataset.epoch = "old";
    input.value = seed;
    input.dispatchEvent(new Event("input"));
    return drawn(start, last);
}"""


def measure(browser: Any, path: Path) -> list[list[float]]:
    opened, moved, blocked, ratios = [], [], [], []
    for _ in range(5):
        page = browser.new_page(viewport={"width": 1366, "height": 768}, offline=True)
        page.add_init_script(WATCH)
        page.goto(path.as_uri())
        opened.append(page.evaluate("opened"))
        for seed in range(1, 5):
            page.wait_for_timeout(700)  # while it is still training
            moved.append(page.evaluate(MOVE, [seed, None]))
        blocked.append(page.evaluate("longest") / 1000)
        page.close()
    for preset in ("paper", "promotion"):
        kernel = min(timeit.repeat(partial(boundary_study, preset, [0]), number=1, repeat=4))
        page = browser.new_page(viewport={"width": 1366, "height": 768}, offline=True)
        page.add_init_script(WATCH)
        page.goto(f"{path.as_uri()}#preset={preset}")
        page.get_by_text("Done.").wait_for()
        last = str(PRESETS[preset].epochs)
        ratios.append([page.evaluate(MOVE, [seed, last]) / kernel for seed in range(1, 6)])
        page.close()
    return [opened, moved, blocked, *ratios, [path.stat().st_size / 1000]]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        wlkit(["playground", str(path := Path(folder, "playground.html"))])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        measured = measure(browser, path)
    print(records.environment()["hardware"])
    failures = 0
    for (name, limit), values in zip(LIMITS.items(), measured, strict=True):
        failures += (median := statistics.median(values)) > limit
        print(f"{name:40} median {median:.2f}, most {max(values):.2f}, limit {limit}")
    return failures


if __name__ == "__main__":
    sys.exit(main())
