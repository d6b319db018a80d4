"""What are the labels' names worth, as the weak labels grow?

`AutoLearner` is told the true cardinality, and has its default settings throughout. Images are
VOC2007's, trainval to test, read by SigLIP under VOC's own spellings such as "tvmonitor". Texts are
a random 2,000 of arxiv, half of them for testing, read by MiniLM with the set's descriptions.

Give `voc2007` or `arxiv` to run only one. Each finished run is added to data/results/names.csv, and
is not made again. A smaller copy of VOC2007 is run too, but only printed. Fails outside the limits
below. About 20 minutes on two cores, after the 20 that the images' features take once.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from arxiv import BACKBONE as MINILM
from arxiv import label_by_label

import wlkit
from wlkit import metrics
from wlkit.datasets import Dataset
from wlkit.experiments import records
from wlkit.experiments.trial import simulate_quietly

SIGLIP = "google/siglip-base-patch16-224"
PATH, COMMAND = records.DATA / "results" / "names.csv", "python benchmarks/names.py"
SEEDS, SIZES, WHOLE = range(3), (30, 100, 300, 1000), 5011
KEY = ["dataset", "kind", "rows", "seed"]
MEASURES = ["average_precision", "mean_average_precision"]
LIMITS = {  # the least of each measure on VOC2007, by the kind and number of weak labels
    ("absent", 1000): (0.89, 0.84),
    ("present", 100): (0.92, 0.86),
    ("present", 1000): (0.955, 0.90),
    ("absent", WHOLE): (0.92, 0),
    ("present", WHOLE): (0, 0.92),
}
MOST_HARM = 0.01  # of shuffled names, from 1,000 absent labels or 100 present ones


def parts(name: str) -> tuple[Dataset, Dataset]:
    data = wlkit.datasets.load(name)
    if name == "arxiv":
        return data.take(data.shuffled_rows(0)[:2000]).split(1000, random_state=0)
    return data.split()


def scores_of(
    pool: Dataset, test: Dataset, kind: str, rows: int, seed: int
) -> Iterator[tuple[str, np.ndarray]]:
    backbone, rng = MINILM if pool.name == "arxiv" else SIGLIP, np.random.default_rng(seed)
    if kind == "full":
        X, new = (wlkit.extract_features(part.X, backbone) for part in (pool, test))
        yield "full labels", label_by_label(X, pool.Y.to_numpy(), new)
        return
    train = pool.take(rng.permutation(len(pool))[:rows])
    weak = train.weak if kind == "real tags" else simulate_quietly(train.Y, kind, seed)
    assert weak is not None
    model = wlkit.AutoLearner(backbone=backbone, cardinality=train.cardinality, random_state=seed)

    yield (
        "floor",
        wlkit.LabelFrequency()
        .fit(np.ones((rows, 1)), weak)
        .decision_function(np.ones((len(test), 1))),
    )
    model.set_params(descriptions=False).fit(train.X, weak)
    yield "labels alone", model.decision_function(test.X)
    model.set_params(descriptions=train.descriptions).fit(train.X, weak)
    yield "names alone", model.names_alone(test.X)
    yield "both", model.decision_function(test.X)
    model.fit(train.X, weak.set_axis(rng.permutation(weak.columns), axis=1))
    yield "shuffled names", model.decision_function(test.X)


def run(name: str, table: pd.DataFrame) -> pd.DataFrame:
    pool, test = parts(name)
    is_kept = name == "arxiv" or len(pool) == WHOLE
    table = table if is_kept else table[:0]
    kinds = ["absent", "real tags" if name == "arxiv" else "present"]
    wanted = [(k, n, s) for n in sorted({*SIZES, len(pool)}) for k in kinds for s in SEEDS]
    for kind, rows, seed in [*wanted, ("full", len(pool), 0)]:
        about = dict(zip(KEY, (name, kind, rows, seed), strict=True))
        if (table[KEY] == pd.Series(about)).all(axis=1).any():
            continue
        found = [
            about | {"method": method} | {m: getattr(metrics, m)(test.Y, scores) for m in MEASURES}
            for method, scores in scores_of(pool, test, kind, rows, seed)
        ]
        table = pd.DataFrame([*table.to_dict("records"), *found])
        if is_kept:
            records.write(table, PATH, COMMAND)
    return table[table["dataset"] == name]


def failures_in(table: pd.DataFrame) -> int:
    means, failures = table.groupby(["kind", "rows", "method"])[MEASURES].mean(), 0
    for (kind, rows), least in LIMITS.items():
        if (kind, rows) in means.index:
            here = means.loc[kind, rows]
            precision = here["average_precision"]
            failures += any(here.loc["both"].to_numpy() < least)
            failures += precision["both"] <= precision[["names alone", "labels alone"]].max()
            failures += precision["shuffled names"] < precision["labels alone"] - MOST_HARM
    return failures


def main(names: list[str]) -> int:
    warnings.simplefilter("ignore", UserWarning)
    failures = 0
    for name in names:
        table = run(name, records.read(PATH) if PATH.exists() else pd.DataFrame(columns=KEY))
        print(table.pivot_table(MEASURES, ["kind", "rows"], "method").round(3).T.to_string())
        failures += failures_in(table) if name == "voc2007" else 0
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["voc2007", "arxiv"]))
