"""Tags that people gave: what do they teach, and what does an audit add?

Five splits of arxiv, each with 1,500 test rows. Another 400 rows are kept for the audits, and no
model trains on their tags. Every method sees the same sentence embeddings, and none reads the
labels' names. The column `clean` says which true labels a method was given. A finished split is
added to data/results/arxiv.csv, and is not made again. Fails outside the limits below. About 15
minutes on two cores.
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold

import wlkit
from wlkit import labels, metrics
from wlkit.datasets import Dataset
from wlkit.experiments import records

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
RESULTS, COMMAND = records.DATA / "results", "python benchmarks/arxiv.py"
SPLITS, TEST_ROWS, AUDITS = 5, 1500, (25, 100, 400)
PENALTIES = (1, 3, 10, 30, 100)  # scikit-learn's C, chosen by cross-validation
LEAST_FROM_TAGS, LEAST_CALIBRATED, LEAST_MACRO_F1, MOST_ERROR = 0.89, 0.92, 0.40, 0.06

Outcome = tuple[str, str, str, np.ndarray, np.ndarray]  # method, tags, clean, logits and answers


def calibration_error(Y: np.ndarray, probabilities: np.ndarray) -> float:
    """The gap between probability and truth in ten bins, averaged over the entries above 0.1."""
    counted = probabilities > 0.1
    p, y = probabilities[counted], Y[counted]
    gaps = np.bincount(np.minimum(10 * p, 9).astype(int), weights=p - y)
    return float(np.abs(gaps).sum() / len(p))


def tags_as_classes(X: np.ndarray, weak: pd.DataFrame, new: np.ndarray) -> np.ndarray:
    """The usual script: multinomial logistic regression. Its probabilities, as logits."""
    tag = weak.to_numpy().argmax(axis=1)
    search = GridSearchCV(
        LogisticRegression(max_iter=1000), {"C": PENALTIES}, scoring="neg_log_loss", cv=3
    )
    return logit(search.fit(X, tag).predict_proba(new))


def label_by_label(X: np.ndarray, Y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Logistic regression for each label, on true labels."""

    def logits(X: np.ndarray, Y: np.ndarray, new: np.ndarray, C: float) -> np.ndarray:
        columns = []
        for y in Y.T:
            if y.min() == y.max():
                columns.append(np.full(len(new), logit((y.sum() + 0.5) / (len(y) + 1))))
            else:
                model = LogisticRegression(C=C, max_iter=1000).fit(X, y)
                columns.append(model.decision_function(new))
        return np.stack(columns, axis=1)

    def held_out_loss(C: float) -> float:
        return sum(
            log_loss(Y[held].ravel(), expit(logits(X[kept], Y[kept], X[held], C)).ravel())
            for kept, held in KFold(3).split(X)
        )

    return logits(X, Y, new, min(PENALTIES, key=held_out_loss))


def with_matching_cut(logits: np.ndarray, cardinality: float) -> tuple[np.ndarray, np.ndarray]:
    """Answer yes above the one cut that gives `cardinality` labels a row."""
    return logits, logits > np.quantile(logits, 1 - cardinality / logits.shape[1])


def outcomes(train: Dataset, pool: Dataset, test: Dataset, seed: int) -> Iterator[Outcome]:
    X, pooled, new = (
        wlkit.extract_features(part.X["text"], BACKBONE, progress=False)
        for part in (train, pool, test)
    )

    def tested(model: Any, X: Any) -> tuple[np.ndarray, np.ndarray]:
        logits = model.decision_function(X)
        return logits, model.decide(logits)

    reader: dict[str, Any] = {"backbone": BACKBONE, "descriptions": False, "random_state": seed}
    simulated = labels.single_positive(train.Y, random_state=seed)
    for tags, weak in (("simulated", simulated), ("real", train.weak)):
        yield "floor", tags, "none", *tested(wlkit.LabelFrequency().fit(X, weak), new)
        for name, method in (("AN", wlkit.AN), ("MIME", wlkit.MIME)):
            learner = method(random_state=seed, progress=False).fit(X, weak)
            yield name, tags, "none", *tested(learner, new)
        model = wlkit.AutoLearner(**reader).fit(train.X, weak)
        yield "AutoLearner", tags, "none", *tested(model, test.X)

    for size in AUDITS:  # `model` is now the one from real tags
        audit, clean = pool.take(np.arange(size)), f"{size} rows"
        calibrated = wlkit.calibrate(model, audit.X, audit.Y)
        yield "calibrated", "real", clean, *tested(calibrated, test.X)
        alone = label_by_label(pooled[:size], audit.Y.to_numpy(), new)
        yield "audit alone", "none", clean, *with_matching_cut(alone, audit.cardinality)

    count = train.cardinality
    told = wlkit.AutoLearner(cardinality=count, **reader)
    yield "AutoLearner", "real", "cardinality", *tested(told.fit(train.X, train.weak), test.X)
    usual = tags_as_classes(X, train.weak, new)
    yield "logistic regression", "real", "cardinality", *with_matching_cut(usual, count)
    full = label_by_label(X, train.Y.to_numpy(), new)
    yield "full labels", "none", "every row", *with_matching_cut(full, count)


def one_split(seed: int) -> pd.DataFrame:
    warnings.filterwarnings("ignore", "The audit never shows")
    rest, test = wlkit.datasets.load("arxiv").split(TEST_ROWS, random_state=seed)
    order = np.random.default_rng(seed).permutation(len(rest.Y))
    pool, train = rest.take(order[: max(AUDITS)]), rest.take(order[max(AUDITS) :])
    rows = []
    for method, tags, clean, logits, answers in outcomes(train, pool, test, seed):
        about = {"method": method, "tags": tags, "clean": clean, "seed": seed}
        figures = {
            "average_precision": metrics.average_precision(test.Y, logits),
            "mean_average_precision": metrics.mean_average_precision(test.Y, logits),
            "micro_f1": metrics.f1(test.Y, answers, "micro"),
            "macro_f1": metrics.f1(test.Y, answers, "macro"),
            "calibration_error": calibration_error(test.Y.to_numpy(), expit(logits)),
            "labels_a_row": answers.sum() / len(answers),
            "recall_of_ai": metrics.by_label(test.Y, logits, answers).loc["cs.AI", "recall"],
        }
        rows.append(about | figures)
    return pd.DataFrame(rows)


def mentions(data: Dataset) -> pd.DataFrame:
    """How often each label is true, and how often it is then the tag."""
    assert data.weak is not None
    true = data.Y.sum()
    by_chance = data.Y.div(data.Y.sum(axis=1), axis=0).sum()
    table = {"true": true / len(data.Y), "real": data.weak.sum() / true}
    return pd.DataFrame(table | {"simulated": by_chance / true}).reset_index(names="label")


def main() -> int:
    data, path = wlkit.datasets.load("arxiv"), RESULTS / "arxiv.csv"
    records.write(mentions(data), RESULTS / "arxiv-mentions.csv", COMMAND)
    wlkit.extract_features(data.X["text"], BACKBONE)  # into the cache, for every split
    table = records.read(path) if path.exists() else pd.DataFrame({"seed": []}, dtype=int)
    jobs = [delayed(one_split)(seed) for seed in range(SPLITS) if seed not in set(table["seed"])]
    for rows in Parallel(n_jobs=-1, return_as="generator")(jobs):
        table = pd.concat([table, rows]) if len(table) else rows
        records.write(table, path, COMMAND)

    means = table.groupby(["method", "tags", "clean"], sort=False).mean().drop(columns="seed")
    print(means.round(3).to_string())
    usual = means.loc["logistic regression", "real", "cardinality"]["average_precision"]
    ours = means.loc["AutoLearner", "real", "none"]["average_precision"]
    calibrated = means.loc["calibrated", "real", "100 rows"]
    return int(
        ours < max(LEAST_FROM_TAGS, usual)
        or calibrated["average_precision"] < LEAST_CALIBRATED
        or calibrated["macro_f1"] < LEAST_MACRO_F1
        or calibrated["calibration_error"] > MOST_ERROR
    )


if __name__ == "__main__":
    sys.exit(main())
