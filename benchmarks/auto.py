"""AutoLearner under the papers' splits and weak labels, with no clean label and no tuning.

It is told the training rows' true cardinality, and on the small sets also half of it, twice it
and nothing. Each run is added to data/results/auto.csv at once, and is not made again; delete
that file to start afresh. Fails outside the limits below. About half an hour on two cores.
"""

import sys
import time
import warnings

import pandas as pd
from joblib import Parallel, delayed

import wlkit
from wlkit.experiments import records
from wlkit.experiments.papers import protocols
from wlkit.experiments.trial import simulate_quietly

PATH = records.DATA / "results" / "auto.csv"
LIMITS = {
    "nmcb": {
        "scene": 0.83,
        "yeast": 0.72,
        "voc2007": 0.83,
        "rcv1": 0.59,
        "delicious": 0.61,
        "tmc2007": 0.76,
    },
    # On yeast, clean labels give MIME's network only 0.762, and the papers' methods reach 0.74.
    "mime": {"scene": 0.89, "yeast": 0.735, "voc2007": 0.88, "rcv1subset1": 0.61},
}
TOLD = {"true": 1.0, "half": 0.5, "twice": 2.0, "nothing": None}
WRONGLY_TOLD, THEIR_SPLITS = ("scene", "yeast"), 3
REFUSED = ("mime", "scene", "half")  # fewer labels than the rows have tags
KEY = ["paper", "dataset", "split", "told"]


def one_run(paper: str, name: str, split: int, told: str) -> dict:
    warnings.simplefilter("ignore", UserWarning)  # of rcv1's known faults
    data = protocols.prepared(paper, name, False, "frozen" if name == "voc2007" else "")
    train, _, test = protocols.split(paper, data, split)
    weak = simulate_quietly(train.Y, protocols.KINDS[paper], split)
    factor, start = TOLD[told], time.process_time()
    model = wlkit.AutoLearner(cardinality=factor and factor * train.cardinality, random_state=split)
    scores = model.fit(train.X, weak).decision_function(test.X)
    if factor:
        model.set_params(decision_threshold=0.5)  # the best cut for Hamming loss
    figures = wlkit.metrics.report(test.Y, scores, model.decide(scores)).to_dict()
    about = dict(zip(KEY, (paper, name, split, told), strict=True))
    no_label = {"hamming_loss_of_no_label": test.Y.to_numpy().mean()}
    return about | figures | no_label | {"cpu_seconds": round(time.process_time() - start, 1)}


def wanted() -> list[tuple[str, str, int, str]]:
    runs = []
    for paper, limits in reversed(LIMITS.items()):
        for family in limits:
            for name in protocols.RCV1 if family == "rcv1" else [family]:
                count = protocols.split_count(paper, False, "frozen" if name == "voc2007" else "")
                runs += [(paper, name, split, "true") for split in range(count)]
                if name in WRONGLY_TOLD:
                    runs += [(paper, name, s, t) for s in range(THEIR_SPLITS) for t in [*TOLD][1:]]
    return [run for run in runs if run[:2] + run[3:] != REFUSED]


def main() -> int:
    rows = records.read(PATH).to_dict("records") if PATH.exists() else []
    done = {tuple(row[name] for name in KEY) for row in rows}
    jobs = [delayed(one_run)(*run) for run in wanted() if run not in done]
    for row in Parallel(n_jobs=-1, return_as="generator_unordered")(jobs):
        rows.append(row)
        records.write(pd.DataFrame(rows).sort_values(KEY), PATH, "python benchmarks/auto.py")

    table, failures = pd.DataFrame(rows), 0
    true = table[table["told"] == "true"]
    for paper, limits in LIMITS.items():
        for name, limit in limits.items():
            runs = true[(true["paper"] == paper) & true["dataset"].str.startswith(name)]
            by_label = (paper, name) == ("mime", "voc2007")
            got = runs["mean_average_precision" if by_label else "average_precision"]
            hamming, none = runs["hamming_loss"].mean(), runs["hamming_loss_of_no_label"].mean()
            failures += int(got.mean() < limit)
            print(
                f"{protocols.KINDS[paper]:8} {name:12} {got.mean():.3f} ± {got.std():.3f} (limit "
                f"{limit}); Hamming loss {hamming:.4f}, and with no label {none:.4f}"
            )
    paired = table[table["dataset"].isin(WRONGLY_TOLD) & (table["split"] < THEIR_SPLITS)]
    by_told = paired.pivot_table(["average_precision", "hamming_loss"], KEY[:2], "told")
    print(by_told.round(3).to_string())
    return failures


if __name__ == "__main__":
    sys.exit(main())
