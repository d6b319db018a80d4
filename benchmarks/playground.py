"""How quickly does the playground answer? Timed inside the page, in JupyterLab and Chromium.

A picture counts when every method's map has been drawn for the new setting. Straight training is
the same run without slices or a widget, in the same kernel: `experiments.boundary_study`. The time
of the three plain `fit`s, which map no epoch and draw no curve, is printed beside it.
Fails if a median is outside the limits below. About two minutes.
"""

import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from wlkit.experiments import records

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT / "tests" / "support"), str(ROOT / "notebooks")]
import lab  # noqa: E402

# On two cores the browser's drawing competes with the kernel, which costs about half as much again.
LIMITS = {
    "first picture, s": 0.35,
    "first picture while training, s": 0.35,
    "finished, times straight": 1.7,
    "Stop at the maxima, s": 0.5,
    "scrub with the kernel busy, s": 0.1,
}
CELL = """import time, wlkit
playground = wlkit.widgets.boundary_playground()
settings, problem, straight, fits = playground.run.settings, playground.run.problem, [], []
for seed in range(5):
    start = time.perf_counter()
    wlkit.experiments.boundary_study("paper", [seed])
    straight.append(time.perf_counter() - start)
    for method in settings.methods:
        model = settings.model(method).set_params(progress=False)
        model.fit(problem.train.X, problem.weak["absent"])
    fits.append(time.perf_counter() - start - straight[-1])
print("straight", sorted(straight)[2], sorted(fits)[2])
playground"""

# Each of these gives seconds from the user's action to the first screen that shows its effect.
UNTIL = """const until = async (test) => {
    while (!test()) await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
};
const move = (name, value) => {
    const input = root.querySelector(`input[aria-label="${name}"]`);
    input.value = value;
    input.dispatchEvent(new Event("input"));
};
const text = (selector) => root.querySelector(selector).textContent;
const maps = [...root.querySelectorAll(".maps .square canvas")];
const start = performance.now();"""
MOVE = """for (const map of maps) map.dataset.epoch = "old";
move("seed", value);
await until(() => text("code").includes(`seed=${value}`));
await new Promise(requestAnimationFrame);
const first = await until(() => maps.every((map) => Number(map.dataset.epoch) > 0));
if (!wait) return [first];
// Asking at every screen would itself keep the browser busy, on cores that the kernel needs.
while (!text(".status").startsWith("Done")) await new Promise((go) => setTimeout(go, 20));
return [first, await until(() => maps.every((map) => map.dataset.epoch === "200"))];"""
STOP = """[...root.querySelectorAll("button")].find((b) => b.textContent === "Stop").click();
return until(() => text(".status").startsWith("Stopped"));"""
SCRUB = """const before = maps[0].dataset.epoch;
move("epoch", value);
return until(() => maps[0].dataset.epoch !== before);"""


def measure(page: Any) -> list[list[float]]:
    def timed(code: str, value: int = 0, wait: bool = False) -> Any:
        page.wait_for_timeout(rng.uniform(100, 1200))  # as a person would, at any moment
        return root.evaluate(f"async (root, [value, wait]) => {{ {UNTIL} {code} }}", [value, wait])

    rng, root = random.Random(0), page.locator(".wlkit-playground")
    lab.run_all(page)
    lab.expect(root.locator(".status")).to_contain_text("Done")
    root.scroll_into_view_if_needed()
    printed = page.locator(".jp-OutputArea pre", has_text="straight").inner_text()
    straight, fits = map(float, printed.split()[1:])
    first, whole = zip(*(timed(MOVE, seed, wait=True) for seed in range(1, 8)), strict=True)
    print(f"live {statistics.median(whole):.2f} s, straight {straight:.2f} s, fits {fits:.2f} s")
    busy = [timed(MOVE, seed)[0] for seed in range(8, 15)]

    stops = []
    root.get_by_label("method 4").select_option(label="MIME")
    for name in ("points", "test points", "width", "epochs"):
        root.get_by_label(name, exact=True).press("End")
    for seed in range(1, 8):
        timed(MOVE, seed)
        stops.append(timed(STOP))

    root.get_by_text("NMCB's paper").click()
    lab.expect(root.locator(".status")).to_contain_text("Done")
    lab.run_cell(page, "time.sleep(30)")
    root.scroll_into_view_if_needed()
    scrubs = [timed(SCRUB, index) for index in range(7)]
    return [list(first), busy, [seconds / straight for seconds in whole], stops, scrubs]


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        notebook = lab.write_notebook(Path(name, "timing.ipynb"), CELL)
        with lab.open_lab(Path(name), notebook, shutil.which("chromium")) as page:
            measured = measure(page)
    print(records.environment()["hardware"])
    failures = 0
    for (name, limit), values in zip(LIMITS.items(), measured, strict=True):
        median = statistics.median(values)
        failures += median > limit
        print(f"{name:32} median {median:.2f}, most {max(values):.2f}, limit {limit}")
    return failures


if __name__ == "__main__":
    sys.exit(main())
