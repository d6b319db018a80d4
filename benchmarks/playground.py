"""How quickly does the playground answer? The paper's settings and width 100, once warm.

Each time is the median of seven moves of the noise slider, which retrains all three methods. It
runs from the change of the slider's value to the new picture's bytes, so it leaves out the
browser. Fails outside the limits below.
"""

import statistics
import sys
import time
from typing import Any

import wlkit
from wlkit.reproduction import records

LIMITS = {"first new picture": 0.3, "three methods finished": 3.0, "scrub step": 0.1}


def main() -> int:
    playground = wlkit.widgets.boundary_playground()
    drawn: list[float] = []
    playground.picture.observe(lambda _: drawn.append(time.perf_counter()), "value")

    def move(control: Any, value: float) -> tuple[float, float]:
        drawn.clear()
        start = time.perf_counter()
        control.value = value
        return drawn[0] - start, time.perf_counter() - start

    moves = [move(playground.controls["noise"], v) for v in (0.05, 0.1, 0.15, 0.25, 0.3, 0.4, 0.5)]
    scrubs = [move(playground.scrubber, frame)[1] for frame in range(playground.scrubber.max)]
    measured = [[first for first, _ in moves], [last for _, last in moves], scrubs]

    print(records.environment()["hardware"])
    failures = 0
    for (name, limit), times in zip(LIMITS.items(), measured, strict=True):
        median = statistics.median(times)
        failures += median > limit
        print(f"{name:24} median {median:.3f} s, slowest {max(times):.3f} s, limit {limit} s")
    return failures


if __name__ == "__main__":
    sys.exit(main())
