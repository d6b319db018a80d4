"""The threshold class's simulated sample complexity at every stop of lesson 09's sliders.

Writes data/results/needs.csv. About five minutes on two cores.
"""

from itertools import product

import pandas as pd
from joblib import Parallel, delayed

from wlkit.experiments import need_study, records
from wlkit.experiments.studies import CONDITIONS, GRID


def main() -> None:
    jobs = []
    for condition, c, *rest in product(CONDITIONS, GRID["labels"], GRID["epsilon"], GRID["delta"]):
        possible = [v for v in GRID[condition] if condition == "unreliability" or v * c <= 1]
        jobs.append(delayed(need_study)(condition, possible, c, *rest))
    table = pd.concat(Parallel(n_jobs=-1)(jobs))
    records.write(table, records.DATA / "results" / "needs.csv", "python benchmarks/needs.py")


if __name__ == "__main__":
    main()
