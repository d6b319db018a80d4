"""Measured stability and generalisation gap, with and without mixup, for lesson 10.

Five seeds and three replacements each, on the circles. Writes data/results/stability.csv. About
ten minutes on two cores.
"""

from typing import Any

import pandas as pd
from joblib import Parallel, delayed

import wlkit
from wlkit.experiments import records, stability_study, summary
from wlkit.experiments.boundaries.settings import PRESETS

SIZES = (100, 200, 400, 800)


def one_seed(regime: str, seed: int) -> pd.DataFrame:
    models: dict[str, Any] = {"GDF": wlkit.GDF(scale=False), "NMCB": wlkit.NMCB(scale=False)}
    if regime != "linear":
        models = {name: PRESETS[regime].model(name.lower()) for name in models}
    if regime == "memorisation":
        models["NMCB, fixed target"] = PRESETS["repair"].model("nmcb")
    data = wlkit.datasets.circles(5000, random_state=seed)
    return stability_study(models, data, SIZES, [seed]).assign(regime=regime)


def main() -> None:
    jobs = [
        delayed(one_seed)(r, seed) for r in ("linear", "paper", "memorisation") for seed in range(5)
    ]
    table = pd.concat(Parallel(n_jobs=-1)(jobs))
    records.write(
        table, records.DATA / "results" / "stability.csv", "python benchmarks/stability.py"
    )
    print(summary(table, "stability", "gap", by=["regime", "n", "method"]).to_string())


if __name__ == "__main__":
    main()
