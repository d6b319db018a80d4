"""The studies of the lessons: small experiments that each measure one mechanism."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import special
from scipy.special import expit
from torch import Tensor

from wlkit import labels, losses, metrics, theory
from wlkit._util.checks import check_choice, check_number
from wlkit.bottleneck import gaussian_kl
from wlkit.datasets import Dataset
from wlkit.experiments.methods import seeded
from wlkit.methods.mime import MIME
from wlkit.theory.bounds import CLIP
from wlkit.theory.thresholds import VALUES
from wlkit.training import Learner
from wlkit.training.loop import progress_bar

# Following MIME's pseudo-labels against the truth, which MIME itself never sees.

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


# Measuring stability: replace one training example, train again, and watch the loss.


def stability_study(
    models: Mapping[str, Learner],
    data: Dataset,
    sizes: Iterable[int],
    seeds: Iterable[int] = range(3),
    replacements: int = 3,
) -> pd.DataFrame:
    """A lower estimate of each model's `stability`, and its `gap`, for each size `n` and seed.

    The models learn from one absent label a row, hold nothing out, and keep their seed when an
    example is replaced. The loss is GDF's, clipped as in the NMCB paper, for every model: NMCB's
    consistency term is no function of one example.

    `stability` is the largest change in that loss over the `replacements` tried, every row of
    `data` and every label that could be named absent. The true ξ is a maximum over all samples,
    so it is at least this. `gap` is the mean loss on unseen rows, minus that on the sample.
    """
    sizes, rows = list(sizes), []
    check_number("replacements", replacements, at_least=1, whole=True)
    for n in sizes:
        check_number(
            "Each size", n, at_least=replacements, below=len(data) - replacements, whole=True
        )
    for seed in seeds:
        weak = labels.complementary(data.Y, random_state=seed).to_numpy()
        order = np.random.default_rng([seed, 1]).permutation(np.flatnonzero(weak.any(axis=1)))
        for n in sizes:
            sample, unseen = order[:n], order[n:]
            for name, model in models.items():
                model = seeded(model, seed).set_params(validation_fraction=0)
                loss, changes = _losses(model, data, weak, sample), []
                for i in range(replacements):
                    neighbour = np.where(np.arange(n) == i, unseen[i], sample)
                    changes.append(np.abs(_losses(model, data, weak, neighbour) - loss).max())
                own = loss[np.arange(len(weak)), weak.argmin(axis=1)]
                rows.append((name, seed, n, max(changes), own[unseen].mean() - own[sample].mean()))
    return pd.DataFrame(rows, columns=["method", "seed", "n", "stability", "gap"])


def _losses(model: Learner, data: Dataset, weak: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Train on `sample`. Entry (i, j) is then the loss of row i, if j were its absent label."""
    logits = model.fit(data.take(sample).X, weak[sample]).decision_function(data.X)
    p = expit(logits.astype(float)).clip(CLIP, 1 - CLIP)
    return -np.log(p).sum(axis=1, keepdims=True) + np.log(p) - np.log1p(-p)


# How many examples the threshold class really needs, beside what the bounds ask for.

# The settings at which the need has been recorded, and so the stops of lesson 09's sliders.
GRID: dict[str, tuple[Any, ...]] = {
    "unreliability": (0.0, 0.1, 0.2, 0.3, 0.4, 0.45, 0.48, 0.5, 0.6, 0.8, 1.0),
    "sampling_floor": (0.0, 0.01, 0.03, 0.1, 0.2, 1 / 3, 0.5, 1.0),
    "labels": (2, 3, 5, 10),
    "epsilon": (0.02, 0.05, 0.1),
    "delta": (0.01, 0.05, 0.2),
}
CONDITIONS = ("unreliability", "sampling_floor")


def size_bounds(
    condition: str, value: float, labels: int, dimension: int, epsilon: float, delta: float
) -> tuple[float, float]:
    """The paper's n0, and our bound for the threshold class with this many labels."""
    shared: dict[str, Any] = {condition: value, "epsilon": epsilon, "delta": delta}
    n0 = theory.sample_complexity(labels=labels, dimension=dimension, **shared)
    if condition == "unreliability":
        return n0, theory.our_erm_size(hypotheses=(VALUES + 1) ** labels, **shared)
    return n0, theory.our_covering_size(hypotheses=(VALUES + 1) ** labels, labels=labels, **shared)


def need_study(
    condition: str,
    values: Iterable[float],
    labels: int = 3,
    epsilon: float = 0.05,
    delta: float = 0.05,
    seeds: Iterable[int] = range(3),
) -> pd.DataFrame:
    """The simulated `need` at each value of "unreliability" or "sampling_floor", for each seed.

    The true thresholds are evenly spaced: from 10 to 40 under noise, and from 0 to 30 under single
    positives, where the first label must always be present.
    """
    check_choice("condition", condition, CONDITIONS)
    first = 10 if condition == "unreliability" else 0
    truth = np.linspace(first, first + 30, labels).round().astype(int).tolist()
    setting: dict[str, Any] = {"epsilon": epsilon, "delta": delta}
    rows, seeds = [], list(seeds)
    for value in values:
        for seed in seeds:
            need = theory.observed_sample_complexity(
                truth, random_state=seed, **setting, **{condition: value}
            )
            about = {"condition": condition, "value": value, "labels": labels, **setting}
            rows.append(about | {"seed": seed, "need": need})
    return pd.DataFrame(rows)


# Looking inside the bottleneck: a code of two dimensions, which can be drawn.

ROWS = 500


@dataclass(frozen=True)
class Codes:
    """What a trained bottleneck makes of the test rows."""

    beta: float
    X: np.ndarray
    truth: pd.DataFrame
    mean: np.ndarray  # (rows, labels, 2)
    std: np.ndarray
    weight: np.ndarray  # (labels, 2): the decoder
    bias: np.ndarray
    nats: float  # the KL of one label's whole code, averaged over rows and labels
    mean_precision: float  # average precision from the code's mean, as in prediction


def code_study(data: Dataset, beta: float, seed: int = 0) -> Codes:
    """Train a small MIME with a two-dimensional code and no promotion, from single positives."""
    train, test = data.split(0.2, random_state=seed)
    model = MIME(
        code_size=2,
        beta=beta,
        promotion_threshold=None,
        hidden=(128,),
        batch_size=64,
        lr=0.003,
        validation_fraction=0,
    )
    model = seeded(model, seed).fit(train.X, labels.single_positive(train.Y, random_state=seed))
    with torch.no_grad():
        x = torch.from_numpy(model.scaler_.transform(test.X))
        encoding = model.bottleneck_(model.network_(x))
    mean, std = encoding.mean.numpy(), encoding.std.numpy()
    weight, bias = (p.detach().numpy() for p in (model.bottleneck_.weight, model.bottleneck_.bias))
    return Codes(
        beta,
        np.asarray(test.X),
        test.Y,
        mean,
        std,
        weight,
        bias,
        nats=float(gaussian_kl(encoding.mean, encoding.std).sum(2).mean()),
        mean_precision=metrics.average_precision(test.Y, encoding.logits),
    )


def code_information(codes: Codes, label: int, draws: int = 2) -> dict[str, float]:
    """I(z; l) and its `lower` bound, and I(z; x) and its `upper` bound, for one label, in nats.

    The input is one of the first 500 test rows, each as likely as the others, and l is 1 if the
    label is that row's tag. So P(z) is a finite mixture, and only the mean over z is estimated.
    """
    mean, std = codes.mean[:ROWS, label], codes.std[:ROWS, label]
    is_the_tag = theory.choice_chances(codes.truth[:ROWS])[:, label]  # P(l = 1 | x)
    z = np.random.default_rng(0).normal(mean, std, (draws, *mean.shape)).reshape(-1, 2)

    log_clouds = -np.log(std).sum(axis=1)  # ln e(z | x) for each z and x, but for a constant
    for k in range(2):
        log_clouds = log_clouds - ((z[:, k, None] - mean[:, k]) / std[:, k]) ** 2 / 2
    x_given_z = special.softmax(log_clouds, axis=1)
    on = (x_given_z @ is_the_tag).clip(0, 1)  # P(l = 1 | z)

    label_entropy = theory.entropy([on.mean(), 1 - on.mean()])
    logits = z @ codes.weight[label] + codes.bias[label]
    cross_entropy = -on * special.log_expit(logits) - (1 - on) * special.log_expit(-logits)
    return {
        "about_label": label_entropy - np.mean(special.entr(on) + special.entr(1 - on)),
        "lower": label_entropy - cross_entropy.mean(),
        "about_input": np.log(len(mean)) - special.entr(x_given_z).sum(axis=1).mean(),
        "upper": float(gaussian_kl(torch.tensor(mean), torch.tensor(std)).sum(1).mean()),
    }


# What each loss does to one logit, found by differentiating the library's own losses.

LOGITS = np.linspace(-7, 7, 281)


def single_positive_gradients(n_labels: int, smoothing: float) -> pd.DataFrame:
    """The slope of each loss in one label's logit, when that label is `observed` or `unknown`.

    The slopes are those of one entry, before the loss is averaged over rows and labels.
    """
    functions: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
        "AN": losses.assume_negative,
        "AN-LS": partial(losses.smoothed_assume_negative, smoothing=smoothing),
        "WAN": losses.weak_assume_negative,
    }
    present = torch.zeros(len(LOGITS), n_labels)
    present[:, 0] = 1
    tables = []
    for name, loss in functions.items():
        logits = torch.tensor(LOGITS)[:, None].repeat(1, n_labels).requires_grad_()
        (slope,) = torch.autograd.grad(loss(logits, present) * logits.numel(), logits)
        columns = {"observed": slope[:, 0].numpy(), "unknown": slope[:, 1].numpy()}
        tables.append(pd.DataFrame({"method": name, "logit": LOGITS, **columns}))
    return pd.concat(tables, ignore_index=True)
