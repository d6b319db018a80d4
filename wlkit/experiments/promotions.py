"""Following MIME's pseudo-labels against the truth, which MIME itself never sees."""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import expit

from wlkit import labels, metrics, theory
from wlkit._util.checks import check_number
from wlkit.datasets import Dataset
from wlkit.experiments.methods import seeded
from wlkit.methods.mime import MIME
from wlkit.training.loop import progress_bar

GROUPS = ("waiting", "rightly", "absent", "wrongly")


def promotion_study(
    model: MIME,
    data: Dataset,
    thresholds: Iterable[float | None],
    seeds: Iterable[int] = range(3),
    test_size: float = 0.2,
    bins: int = 0,
) -> pd.DataFrame:
    """Train `model` at each promotion threshold (None is off), with a row for every epoch.

    Of the training rows: `hidden` true labels were not observed; `promoted` labels have been
    added, a share `precision` of them true; `mislabelled` is the share of all pseudo-labels that
    are wrong (the paper's Figure 1d), and `mislabelled_positives` that share among the true
    labels; `hidden_recall` is the share of the hidden labels that the model now gives a
    probability above 0.5. `test_recall` is the same for the test set's labels. `kept` marks the
    epoch that the model kept.

    With `bins`, it also has histograms of the unobserved labels' probabilities. `waiting_0`,
    `waiting_1` and so on count the hidden labels that are not promoted, and `rightly_…` those that
    are. `absent_…` and `wrongly_…` are the same for the absent labels.
    """
    check_number("bins", bins, at_least=0, at_most=100, whole=True)
    if bins and model.promotion_rule != "probability":
        raise ValueError(
            "The bins are of probabilities, so they need promotion_rule='probability'."
        )
    tables, trials = [], list(itertools.product(seeds, thresholds))
    for seed, threshold in progress_bar(trials, unit="model", delay=1):
        train, test = data.split(test_size, random_state=seed)
        weak = labels.single_positive(train.Y, random_state=seed)
        mime = seeded(model, seed).set_params(promotion_threshold=threshold)
        table = pd.DataFrame(
            _against_truth(mime, train, weak, test, bins) for _ in mime.fit_epochs(train.X, weak)
        )
        name = "off" if threshold is None else f"{threshold:g}"
        tables.append(table.assign(threshold=name, seed=seed, kept=table.epoch == mime.epoch_))
    return pd.concat(tables, ignore_index=True)


def _against_truth(
    mime: MIME, train: Dataset, weak: pd.DataFrame, test: Dataset, bins: int
) -> dict[str, float]:
    truth, observed = train.Y.to_numpy() == 1, weak.to_numpy() == 1
    pseudo, scores = mime.pseudo_labels_.to_numpy() == 1, mime.decision_function(test.X)
    hidden, promoted = truth & ~observed, pseudo & ~observed
    logits = mime.decision_function(train.X)
    row = {
        "epoch": mime.epoch_,
        "hidden": hidden.sum(),
        "promoted": promoted.sum(),
        "precision": _share(truth[promoted]),
        "mislabelled": theory.observed_error_rate(truth, pseudo),
        "mislabelled_positives": _share(~pseudo[truth]),
        "hidden_recall": _share(logits[hidden] > 0),
        "test_recall": _share(scores[test.Y.to_numpy() == 1] > 0),
        "average_precision": metrics.average_precision(test.Y, scores),
    }
    if bins:
        masks = (hidden & ~pseudo, hidden & pseudo, ~truth & ~pseudo, ~truth & pseudo)
        for group, mask in zip(GROUPS, masks, strict=True):
            counts, _ = np.histogram(expit(logits[mask]), bins, range=(0, 1))
            row |= {f"{group}_{i}": count for i, count in enumerate(counts)}
    return row


def _share(flags: np.ndarray) -> float:
    return float(flags.mean()) if flags.size else float("nan")
