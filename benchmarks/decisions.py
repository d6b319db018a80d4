"""Does the true cardinality make the yes/no answers better? Three random 80/20 splits.

It compares the default rule, the same number of top labels for each row, and `cardinality`. Writes
data/results/decisions.csv. Fails if `cardinality` is over 0.02 below the top labels in F1, or
gives a mean number of labels that is off by over 10%. About ten minutes of one core.
"""

import sys

import pandas as pd
from joblib import Parallel, delayed

import wlkit
from wlkit import labels, metrics
from wlkit.experiments import records
from wlkit.training import decisions

SEEDS = 3
METHODS = {"MIME": (wlkit.MIME, labels.single_positive), "NMCB": (wlkit.NMCB, labels.complementary)}
CASES = [(name, "MIME") for name in ("tmc2007", "digits", "yeast", "scene")]
CASES += [(name, "NMCB") for name in ("tmc2007", "digits")]


def one_run(name: str, method: str, seed: int) -> list[dict]:
    train, test = wlkit.datasets.load(name).split(0.2, random_state=seed)
    learner, annotate = METHODS[method]
    model = learner(random_state=seed, progress=False)
    logits = model.fit(train.X, annotate(train.Y, random_state=seed)).decision_function(test.X)
    rules = {"default": model.decide(logits), "top": decisions.top(logits, train.cardinality)}
    rules["cardinality"] = model.set_params(cardinality=train.cardinality).decide(logits)
    return [
        {
            "dataset": name,
            "method": method,
            "rule": rule,
            "seed": seed,
            "micro_f1": metrics.f1(test.Y, answers, "micro"),
            "macro_f1": metrics.f1(test.Y, answers, "macro"),
            "subset_accuracy": (answers == test.Y.to_numpy()).all(axis=1).mean(),
            "share_of_cardinality": answers.sum() / len(answers) / train.cardinality,
        }
        for rule, answers in rules.items()
    ]


def main() -> int:
    jobs = [delayed(one_run)(*case, seed) for case in CASES for seed in range(SEEDS)]
    table = pd.DataFrame([row for rows in Parallel(n_jobs=-1)(jobs) for row in rows])
    path = records.DATA / "results" / "decisions.csv"
    records.write(table, path, "python benchmarks/decisions.py")
    means = table.drop(columns="seed").groupby(["rule", "dataset", "method"]).mean()
    print(means.unstack("rule").round(3).to_string())
    loss = (means.loc["top"] - means.loc["cardinality"])[["micro_f1", "macro_f1"]].max(axis=None)
    off = (means.loc["cardinality", "share_of_cardinality"] - 1).abs().max()
    return int(loss > 0.02 or off > 0.1)


if __name__ == "__main__":
    sys.exit(main())
