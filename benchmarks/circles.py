"""The playground's presets on the circles, and three variants, over ten seeds, for lesson 04.

Writes data/results/circles.csv. About three minutes on two cores.
"""

from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from wlkit.experiments import boundary_study, records, summary

PRESETS = ("paper", "memorisation", "repair", "failure")
# Each changes one thing in the memorisation preset.
VARIANTS: dict[str, dict[str, Any]] = {
    "fixed target": {"nmcb__correlation": False},
    "beta 5": {"nmcb__beta": 5.0},
    "weight decay": {"weight_decay": 0.003},
}


def one_seed(name: str, seed: int) -> pd.DataFrame:
    preset, changes = ("memorisation", VARIANTS[name]) if name in VARIANTS else (name, {})
    return boundary_study(preset, [seed], test_points=2000, **changes).assign(preset=name)


def main() -> None:
    table = pd.concat(
        Parallel(-1)(
            delayed(one_seed)(p, seed) for p in [*PRESETS, *VARIANTS] for seed in range(10)
        )
    )
    records.write(table, records.DATA / "results" / "circles.csv", "python benchmarks/circles.py")
    last = table[table["epoch"] == table.groupby("preset")["epoch"].transform("max")]
    print(summary(last, "accuracy", "length", by=["preset", "method"]))


if __name__ == "__main__":
    main()
