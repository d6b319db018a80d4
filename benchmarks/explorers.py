"""Does each explorer of the built lessons draw a move within 50 ms, in Chromium?

Every stop of every slider in turn, timed from the input event to the end of the frame that shows
it. Fails if the slowest is over, or if a notebook's file is over 1.5 MB.
"""

import shutil
import statistics
import sys

from playwright.sync_api import sync_playwright

from wlkit.course import lessons
from wlkit.experiments import records

MOST_MILLISECONDS, MOST_BYTES = 50, 1_500_000
TIMES = """async (sliders) => {
  const times = [];
  for (const slider of sliders) {
    for (let position = 0; position <= slider.max; position++) {
      await new Promise(requestAnimationFrame);
      const start = performance.now();
      slider.value = position;
      slider.dispatchEvent(new Event("input"));
      await new Promise((done) => setTimeout(done));  // which comes after this frame is painted
      times.push(performance.now() - start);
    }
  }
  return times;
}"""


def main() -> int:
    print(records.environment()["hardware"])
    slowest = 0.0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        for lesson in lessons.lessons().values():
            for cell in lesson["cells"]:
                if cell["cell_type"] == "code" and "_explorer(" in lessons.text_of(cell):
                    page.set_content("".join(cell["outputs"][0]["data"]["text/html"]))
                    times = page.locator("input").evaluate_all(TIMES)
                    slowest = max(slowest, *times)
                    print(
                        f"{cell['source'][-1]:48} median {statistics.median(times):4.1f} ms, "
                        f"slowest {max(times):4.1f} ms"
                    )
    largest = max(path.stat().st_size for path in lessons.FOLDER.glob("*.ipynb"))
    print(f"The largest notebook has {largest / 1e6:.2f} MB.")
    return int(slowest > MOST_MILLISECONDS or largest > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main())
