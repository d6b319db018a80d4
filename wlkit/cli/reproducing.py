"""`wlkit reproduce`."""

import sys
import warnings
from pathlib import Path
from typing import Any

from wlkit import experiments


def reproduce(**options: Any) -> int:
    options["out"] = options["out"] or f"wlkit-results/{options['paper']}"
    options["settings"] = dict(options["settings"] or ())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ of \d+ runs failed")  # each is listed below
        results = experiments.reproduce(**options)
    if len(results):
        for number in results["table"].unique():
            shown = experiments.results_table(results, number)
            print(f"\n{shown.attrs['caption']}\n\n{shown.to_string(index=False)}")
    for failure in results.attrs["failures"]:
        print(f"FAILED: {failure}", file=sys.stderr)
    folder = Path(options["out"], "rehearsal") if options["rehearse"] else options["out"]
    print(f"\nThe results are in {folder}")
    return int(bool(results.attrs["failures"]))
