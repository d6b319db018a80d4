"""Does each lesson run offline within two minutes and 2 GB? Give numbers to run only those.

Each runs in a fresh kernel, without the benchmarks. Fails outside the limits below.
With --frozen it times lesson 13 on VOC2007 instead, which must be in WLKIT_DATA.
"""

import runpy
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from wlkit.experiments import records

MOST_SECONDS, MOST_GIGABYTES, MOST_FROZEN_SECONDS = 120, 2, 180
PEAK = "from wlkit.experiments.papers.dry_run import peak_bytes; print(peak_bytes() / 1e9)"


BUILD = runpy.run_path(str(Path(__file__).parents[1] / "notebooks" / "build.py"))


def cost(source: Path, data: str = "drawings", **environment: str) -> tuple[float, float]:
    """Seconds and gigabytes, from an empty cache."""
    lesson, start = BUILD["convert"](source), time.perf_counter()
    for cell in lesson.cells:
        cell.source = cell.source.replace('DATA = "drawings"', f'DATA = "{data}"')
    lesson.cells.append(nbformat.v4.new_code_cell(PEAK))
    with tempfile.TemporaryDirectory() as cache:
        BUILD["execute"](lesson, WLKIT_OFFLINE="1", WLKIT_CACHE=cache, **environment)
    seconds, memory = time.perf_counter() - start, float(lesson.cells[-1].outputs[0].text)
    print(f"{source.stem:32} {seconds:4.0f} s {memory:4.1f} GB", flush=True)
    return seconds, memory


def main(numbers: list[str]) -> int:
    print(records.environment()["hardware"])
    if numbers == ["--frozen"]:
        return int(cost(BUILD["SOURCES"][13], "voc2007")[0] > MOST_FROZEN_SECONDS)
    chosen = [s for s in BUILD["SOURCES"] if not numbers or s.name[:2] in numbers]
    costs = [cost(source, WLKIT_DATA="") for source in chosen]
    return sum(seconds > MOST_SECONDS or memory > MOST_GIGABYTES for seconds, memory in costs)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
