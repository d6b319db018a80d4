"""Do the defaults work on real data, with no clean label? Ten random 90/10 splits.

Writes data/results/defaults.csv, and fails under the limits below. About ten minutes on two cores.
"""

import sys

import pandas as pd
from joblib import Parallel, delayed

import wlkit
from wlkit.experiments import compare, records

LIMITS = {("tmc2007", "NMCB"): 0.64, ("scene", "MIME"): 0.83}


def one_split(name: str, seed: int) -> pd.DataFrame:
    if name == "tmc2007":
        ceiling = wlkit.Supervised(network="linear", batch_size=256, lr=0.01)
        kind, models = "absent", {"GDF": wlkit.GDF(), "NMCB": wlkit.NMCB()}
    else:
        ceiling = wlkit.Supervised()
        kind, models = "present", {"AN": wlkit.AN(), "MIME": wlkit.MIME()}
    everyone = {"LabelFrequency": wlkit.LabelFrequency(), **models, "Supervised": ceiling}
    table = compare(everyone, wlkit.datasets.load(name), kind, [seed], test_size=0.1)
    table.insert(0, "dataset", name)
    return table


def main() -> int:
    jobs = [delayed(one_split)(name, seed) for name, _ in LIMITS for seed in range(10)]
    table = pd.concat(Parallel(n_jobs=-1)(jobs))
    records.write(table, records.DATA / "results" / "defaults.csv", "python benchmarks/defaults.py")
    summary = table.groupby(["dataset", "method"])["average_precision"].agg(["mean", "std"])
    print(summary.round(3))
    failures = [key for key, limit in LIMITS.items() if summary.loc[key, "mean"] < limit]
    print(f"Too low: {failures}" if failures else "Both are above their limits.")
    return len(failures)


if __name__ == "__main__":
    sys.exit(main())
