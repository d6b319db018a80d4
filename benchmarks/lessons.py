"""Does each lesson run offline within two minutes and 2 GB? Give numbers to run only those.

Each runs in a fresh kernel, without the benchmarks. Fails outside the limits below.
"""

import runpy
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from wlkit.reproduction import records

MOST_SECONDS, MOST_GIGABYTES = 120, 2
PEAK = "from wlkit._memory import peak_bytes; print(peak_bytes() / 1e9)"


def main(numbers: list[str]) -> int:
    build = runpy.run_path(str(Path(__file__).parents[1] / "notebooks" / "build.py"))
    print(records.environment()["hardware"])
    failures = 0
    for source in (s for s in build["SOURCES"] if not numbers or s.name[:2] in numbers):
        lesson, start = build["convert"](source), time.perf_counter()
        lesson.cells.append(nbformat.v4.new_code_cell(PEAK))
        with tempfile.TemporaryDirectory() as cache:
            build["execute"](lesson, WLKIT_OFFLINE="1", WLKIT_DATA="", WLKIT_CACHE=cache)
        seconds, memory = time.perf_counter() - start, float(lesson.cells[-1].outputs[0].text)
        print(f"{source.stem:32} {seconds:4.0f} s {memory:4.1f} GB", flush=True)
        failures += seconds > MOST_SECONDS or memory > MOST_GIGABYTES
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
