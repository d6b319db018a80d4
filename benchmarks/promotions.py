"""Does MIME's updater work? Default settings on `digits`, with and without promotion, five seeds.

Writes data/results/promotions.csv, and fails unless at every seed most promoted labels are true
and more of the hidden labels are recalled than with promotion off. About a minute on two cores.
"""

import sys

import pandas as pd
from joblib import Parallel, delayed

import wlkit
from wlkit.experiments import promotion_study, records, summary


def main() -> int:
    data, study = wlkit.datasets.digits(), delayed(promotion_study)
    jobs = [study(wlkit.MIME(), data, [None, 0.8, 0.6], [seed]) for seed in range(5)]
    kept = pd.concat(Parallel(n_jobs=-1)(jobs)).query("kept").drop(columns="kept")
    records.write(
        kept, records.DATA / "results" / "promotions.csv", "python benchmarks/promotions.py"
    )
    shown = ["hidden", "promoted", "precision", "hidden_recall", "test_recall", "average_precision"]
    print(summary(kept, *shown, by="threshold").to_string())

    on, off = (kept[kept["threshold"] == name].set_index("seed") for name in ("0.8", "off"))
    works = (on["precision"] > 0.5).all() and (on["hidden_recall"] > off["hidden_recall"]).all()
    print("The updater works at every seed." if works else "It fails at some seed.")
    return int(not works)


if __name__ == "__main__":
    sys.exit(main())
