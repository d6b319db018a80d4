"""When does each paper's method beat its baseline? One setting of the playground at a time.

    python benchmarks/regimes.py choose     seeds 0 to 3, on which the claims were chosen
    python benchmarks/regimes.py            seeds 100 to 109, which confirm them

NMCB starts from the preset `repair`, and MIME from `promotion`. Each figure is test accuracy at the
last epoch. It resumes from its recorded file. About a minute and a half for each seed.
"""

import sys
from collections.abc import Iterator
from typing import Any

import pandas as pd

from wlkit.experiments import records
from wlkit.experiments.boundaries.engine import BoundaryRun
from wlkit.experiments.boundaries.settings import PRESETS

PATH, COMMAND = records.DATA / "results" / "regimes.csv", "python benchmarks/regimes.py"
SEEDS = {"choose": range(4), "confirm": range(100, 110)}
SETTINGS: dict[str, dict[str, list[Any]]] = {
    "nmcb": {
        "points": [50, 400, 800],
        "width": [8, 64],
        "epochs": [50, 200, 600],
        "shape": ["circles", "discs"],
        "noise": [0.05, 0.2, 0.4],
    },
    "mime": {
        "points": [50, 400, 1600],
        "width": [4, 32, 100],
        "epochs": [20, 100, 400],
        "shape": ["circles", "discs"],
        "noise": [0.0, 0.1, 0.3],
    },
}
# For each line of a map: its preset, its decision rule, and the baseline.
LINES = {
    "nmcb": {
        "NMCB": ("memorisation", "default", "gdf"),
        "NMCB, fixed target and β = 5": ("repair", "default", "gdf"),
    },
    "mime": {
        "MIME, default rule": ("promotion", "default", "an"),
        "MIME, p > 0.5": ("promotion", "p > 0.5", "an"),
    },
}


def rows_of(seed: int) -> Iterator[dict[str, Any]]:
    memory: dict[Any, Any] = {}  # so that a run which two cells share is made once
    for paper, settings in SETTINGS.items():
        for setting, value in ((name, v) for name, values in settings.items() for v in values):
            for line, (preset, rule, baseline) in LINES[paper].items():
                chosen = PRESETS[preset].changed(seed=seed, rule=rule, **{setting: value})
                run = BoundaryRun(chosen, memory).train()
                yield {
                    "paper": paper,
                    "method": line,
                    "setting": setting,
                    "value": str(value),
                    "seed": seed,
                    "accuracy": run.series(paper)[-1].accuracy,
                    "baseline": run.series(baseline)[-1].accuracy,
                }


def main(stage: str = "confirm") -> None:
    table = records.read(PATH) if PATH.exists() else pd.DataFrame(columns=["seed"])
    for seed in SEEDS[stage]:
        if seed not in set(table["seed"]):
            found = (row | {"stage": stage} for row in rows_of(seed))
            table = pd.DataFrame([*table.to_dict("records"), *found])
            records.write(table, PATH, COMMAND)
    table = table[table["stage"] == stage].assign(gain=lambda t: t["accuracy"] - t["baseline"])
    cells = table.groupby(["method", "setting", "value"], sort=False)["gain"]
    print(cells.agg(["mean", "sem"]).round(3).sort_index().to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
