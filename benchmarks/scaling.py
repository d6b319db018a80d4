"""Do the weak labels choose the better scaling: a unit for each column, or one for all?

Test average precision of GDF and AN over four seeds. Writes data/results/scaling.csv. Fails if the
default is more than 0.03 below the better scaling, or if a factor from 0.001 to 1,000 for each
column costs more than 0.02 on scene, yeast or digits. About 15 minutes of one core.
"""

import math
import sys
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import wlkit
from wlkit import labels, metrics
from wlkit.experiments import records
from wlkit.training import scaling

SEEDS, MOST_ROWS = 4, 2500
METHODS = {"GDF": (wlkit.GDF, labels.complementary), "AN": (wlkit.AN, labels.single_positive)}
PLAIN = ("scene", "yeast", "digits")


def tables() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    rng, found = np.random.default_rng(0), {}
    for name in PLAIN:
        data = wlkit.datasets.load(name)
        X, Y = np.asarray(data.X)[:MOST_ROWS], data.Y.to_numpy()[:MOST_ROWS]
        found[name] = X, Y
        found[f"{name}, in other units"] = X * 10 ** rng.uniform(-3, 3, X.shape[1]), Y

    X, Y = found["scene"]
    found["scene, 100 components"] = PCA(100, random_state=0).fit_transform(X), Y
    found["scene, all components"] = PCA().fit_transform(X), Y
    X, Y = found["digits"]
    bordered = np.hstack([X, np.zeros((len(X), 400))])
    found["digits, 400 dark pixels"] = bordered + rng.normal(0, 0.004, bordered.shape), Y

    arxiv = wlkit.datasets.load("arxiv")
    words = TfidfVectorizer(min_df=2).fit_transform(arxiv.X["text"])
    topics = TruncatedSVD(200, random_state=0).fit_transform(words)
    found["arxiv, 200 LSA components"] = topics[:MOST_ROWS], arxiv.Y.to_numpy()[:MOST_ROWS]

    useful = rng.normal(size=(MOST_ROWS, 20))
    scores = useful @ rng.normal(size=(20, 6))
    Y = (scores == scores.max(axis=1, keepdims=True)) | (scores > np.sort(scores)[:, :1].clip(4))
    constant = 1 + rng.normal(0, 1e-6, (MOST_ROWS, 200))
    found["200 nearly constant columns"] = np.hstack([useful, constant]), Y.astype(int)
    return found


def one_run(name: str, X: np.ndarray, Y: np.ndarray, method: str, seed: int) -> dict:
    test, train = np.split(np.random.default_rng(seed).permutation(len(X)), [len(X) // 5])
    learner, annotate = METHODS[method]
    weak = np.asarray(annotate(Y[train], random_state=seed))
    row = {"table": name, "method": method, "seed": seed}
    for kind, margin in (("each", math.inf), ("shared", -math.inf)):
        with mock.patch.object(scaling, "MARGIN", margin):
            model = learner(random_state=seed, progress=False).fit(X[train], weak)
        row[kind] = metrics.average_precision(Y[test], model.decision_function(X[test]))
    chosen = "shared" if scaling.Scaler.fit(X[train], weak).is_shared else "each"
    return row | {"default": row[chosen]}


def main() -> int:
    jobs = [
        delayed(one_run)(name, X, Y, method, seed)
        for name, (X, Y) in tables().items()
        for method in METHODS
        for seed in range(SEEDS)
    ]
    table = pd.DataFrame(Parallel(n_jobs=-1)(jobs))
    records.write(table, records.DATA / "results" / "scaling.csv", "python benchmarks/scaling.py")
    means = table.drop(columns="seed").groupby(["table", "method"]).mean()
    print(means.round(3).to_string())
    default = means["default"]
    behind = (means[["each", "shared"]].max(axis=1) - default).max()
    changed = max(
        (default[name] - default[f"{name}, in other units"]).abs().max() for name in PLAIN
    )
    print(f"At most {behind:.3f} behind the better scaling. Other units change {changed:.3f}.")
    return int(behind > 0.03 or changed > 0.02)


if __name__ == "__main__":
    sys.exit(main())
