"""The playground's presets on the discs, under two decision rules, for lessons 04 and 07.

The presets' settings were chosen on seeds 0 to 9, so these are seeds 10 to 59. Writes
data/results/discs.csv, and fails unless under `promotion` MIME leads AN by 0.05 as a mean over
every five of them. About three minutes on two cores.
"""

import sys
from itertools import product

import pandas as pd
from joblib import Parallel, delayed

from wlkit.experiments import boundary_study, records, summary

SEEDS, LEAST_LEAD = range(10, 60), 0.05
RULES = ("p > 0.5", "upper half of the range")  # the presets', and both methods' default


def one_run(preset: str, rule: str, seed: int) -> pd.DataFrame:
    curves = boundary_study(preset, [seed], rule=rule)
    return curves[curves["epoch"] == curves["epoch"].max()].assign(preset=preset, rule=rule)


def main() -> int:
    runs = product(("promotion", "runaway"), RULES, SEEDS)
    table = pd.concat(Parallel(-1)(delayed(one_run)(*run) for run in runs))
    records.write(table, records.DATA / "results" / "discs.csv", "python benchmarks/discs.py")
    print(summary(table, "accuracy", by=["preset", "rule", "method"]))
    shown = table[(table["preset"] == "promotion") & (table["rule"] == RULES[0])]
    accuracy = shown.pivot(index="seed", columns="method", values="accuracy")
    worst = (accuracy["mime"] - accuracy["an"]).nsmallest(5)
    print(f"MIME's lead at its worst five seeds: mean {worst.mean():.3f}, least {worst.min():.3f}")
    return int(worst.mean() < LEAST_LEAD)


if __name__ == "__main__":
    sys.exit(main())
