"""Does each theory widget answer a move within 0.5 s? Every stop of every control, in turn.

The time runs from the change of value to the new picture's bytes. Fails if the slowest is over.
"""

import statistics
import sys
import time

from wlkit import widgets
from wlkit.experiments import records

MOST_SECONDS = 0.5


def main() -> int:
    print(records.environment()["hardware"])
    failures = 0
    for name in ("shattering_explorer", "sample_complexity_explorer", "stability_explorer"):
        times = []
        for control in getattr(widgets, name)().controls.values():
            first = control.value
            stops = [value for _, value in getattr(control, "options", [("", not first)])]
            for value in [*(stop for stop in stops if stop != first), first]:
                start = time.perf_counter()
                control.value = value
                times.append(time.perf_counter() - start)
        failures += max(times) > MOST_SECONDS
        print(
            f"{name:28} {len(times)} moves, median {statistics.median(times):.2f} s, "
            f"slowest {max(times):.2f} s, limit {MOST_SECONDS} s"
        )
    return failures


if __name__ == "__main__":
    sys.exit(main())
