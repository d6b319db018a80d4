"""The playground's presets over ten seeds, for lesson 04.

Writes data/results/circles.csv. About a minute on two cores.
"""

import pandas as pd
from joblib import Parallel, delayed

from wlkit.experiments import boundary_study, records, summary
from wlkit.experiments.boundaries import PRESETS


def one_seed(preset: str, seed: int) -> pd.DataFrame:
    return boundary_study(preset, [seed], test_points=2000).assign(preset=preset)


def main() -> None:
    table = pd.concat(
        Parallel(-1)(delayed(one_seed)(p, seed) for p in PRESETS for seed in range(10))
    )
    records.write(table, records.DATA / "results" / "circles.csv", "python benchmarks/circles.py")
    last = table[table["epoch"] == table.groupby("preset")["epoch"].transform("max")]
    print(summary(last, "accuracy", "length", by=["preset", "method"]))


if __name__ == "__main__":
    main()
