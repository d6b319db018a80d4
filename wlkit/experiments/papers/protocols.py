"""The papers' protocols: their data, splits and searches, and what each table compares."""

import warnings
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from wlkit import datasets
from wlkit.datasets import Dataset
from wlkit.datasets.image_benchmarks import IMAGE_BENCHMARKS
from wlkit.encoders.extraction import extract_features, items_at_once
from wlkit.experiments.papers import tiers
from wlkit.experiments.papers.user_inputs import OwnData, OwnMethod
from wlkit.methods.mime import MIME
from wlkit.methods.references import Supervised
from wlkit.training import Estimator, Learner

RANKING: tuple[str, ...] = ("average_precision", "ranking_loss", "one_error", "coverage")
REFERENCES = ("frequency", "supervised")
MIME_IMAGES = ("voc2012", "coco2014", "nuswide", "cub")
RCV1 = tuple(f"rcv1subset{i}" for i in range(1, 6))


@dataclass(frozen=True)
class Variant:
    """One column of a table: a key of `METHODS`, and changes to its defaults.

    A method of the user's `own` is given the protocol's settings for that key.
    """

    method: str
    settings: dict[str, Any] = field(default_factory=dict)
    own: OwnMethod | None = None


@dataclass(frozen=True)
class PaperTable:
    title: str
    variants: dict[str, Variant]
    datasets: tuple[str, ...]  # by default
    metrics: tuple[str, ...] = RANKING
    test: str | None = None  # of each variant against the paper's own method: "t" or "wilcoxon"
    search: bool = False  # whether the learning rate is searched


def _methods(*keys: str) -> dict[str, Variant]:
    return {key: Variant(key) for key in (*keys, *REFERENCES)}


def _sweep(method: str, setting: str, values: tuple[Any, ...], **shared: Any) -> dict[str, Variant]:
    return {f"{setting}={value}": Variant(method, {setting: value, **shared}) for value in values}


def _nmcb_study(title: str, variants: dict[str, Variant], test: str | None = None) -> PaperTable:
    return PaperTable(
        title, {"nmcb": Variant("nmcb"), **variants}, ("delicious", "tmc2007"), test=test
    )


def _mime_table(metric: str) -> PaperTable:
    variants = _methods("an", "an-ls", "wan", "epr", "role", "em", "em-apl", "smile", "mime")
    return PaperTable(
        "Comparison", variants, ("scene", "yeast", "rcv1subset1"), (metric,), "t", True
    )


def _mime_study(
    title: str, variants: dict[str, Variant], metric: str = "average_precision"
) -> PaperTable:
    return PaperTable(title, variants, ("scene", "yeast"), (metric,))


TABLES: dict[str, dict[str, PaperTable]] = {
    "nmcb": {
        "2": PaperTable(
            "Comparison",
            _methods("lift", "ccmn", "fpml", "pard", "l-uw", "mae", "gdf", "nmcb"),
            ("tmc2007", "delicious", *RCV1),
            test="t",
        ),
        "3": _nmcb_study(
            "Ablation", _sweep("nmcb", "correlation", (False,)) | {"gdf": Variant("gdf")}
        ),
        "4": _nmcb_study(
            "Other base losses",
            _sweep("nmcb", "base_loss", ("l-uw", "mae"))
            | {
                f"{loss}+mixup": Variant("nmcb", {"base_loss": loss, "correlation": False})
                for loss in ("l-uw", "mae")
            },
        ),
        "5": _nmcb_study(
            "A fixed β", _sweep("nmcb", "beta", (0.1, 0.3, 0.5, 0.8, 1.0), ramp=0), "wilcoxon"
        ),
        "6": _nmcb_study("Mixing level", _sweep("nmcb", "alpha", (0.2, 0.4, 0.6, 1.0))),
        "7": _nmcb_study(
            "Depth of the correlation layer", _sweep("nmcb", "correlation_depth", (2, 3))
        ),
        "8": _nmcb_study("Consistency terms", _sweep("nmcb", "consistency", ("mae", "kl"))),
    },
    "mime": {
        "1": PaperTable(
            "Comparison on images",
            {"mime": Variant("mime"), "an+attention": Variant("an", {"attention": True})}
            | _methods("an", "an-ls", "wan", "epr", "role", "em", "em-apl", "smile", "lagc"),
            MIME_IMAGES,
            ("mean_average_precision", "average_precision"),
            "t",
        ),
        "2": _mime_table("average_precision"),
        "3": _mime_table("ranking_loss"),
        "4": _mime_table("one_error"),
        "7": _mime_table("hamming_loss"),
        "8": _mime_table("coverage"),
        "1a": _mime_study(
            "Sensitivity to β", _sweep("mime", "beta", (0.1, 0.01, 0.001, 0.0001, 0.00001))
        ),
        "1b": _mime_study(
            "Sensitivity to k", _sweep("mime", "code_size", (64, 128, 256, 512, 1024))
        ),
        "1c": _mime_study(
            "Sensitivity to the threshold",
            _sweep("mime", "promotion_threshold", (0.9, 0.85, 0.8, 0.75, 0.7)),
        ),
        "1d": _mime_study("Wrong pseudo-labels", _sweep("mime", "epochs", (20,)), "mislabelled"),
    },
}
MAIN_TABLES = {"nmcb": ("2",), "mime": ("2", "3", "4", "7", "8")}
KINDS = {"nmcb": "absent", "mime": "present"}
CLEAN_CHOICE = {
    "nmcb": "the epoch that is best on the test rows: an optimistic bound, not a result",
    "mime": "the epoch and settings that are best on a fully labelled validation set",
}


def clean_choice(paper: str, dataset: str, is_own: bool = False) -> str:
    """What the clean choice means, in words. On VOC2007, with no validation set, it is NMCB's."""
    return CLEAN_CHOICE["nmcb" if dataset == "voc2007" and not is_own else paper]


def split_count(paper: str, quick: bool, tier: str = "") -> int:
    if tier:
        return tiers.TRIALS[tier]
    return 3 if quick else {"nmcb": 10, "mime": 5}[paper]


@lru_cache(maxsize=2)
def prepared(
    paper: str, name: str | OwnData, quick: bool, tier: str = "", **extraction: Any
) -> Dataset:
    """The data as the paper has it. A quick run takes at most 1,000 of its rows, or 100 images.

    `extraction` goes to `extract_features`, in the frozen tier.
    """
    data = name.data if isinstance(name, OwnData) else datasets.load(name)
    if paper == "nmcb" and data.Y.shape[1] > 100:
        data = data.most_frequent(15)
    data = data.take(data.Y.to_numpy().any(axis=1))
    if quick:
        data = data.take(np.random.default_rng(0).permutation(len(data))[: 100 if tier else 1000])
    if tier == "frozen":
        features = extract_features(data.X, batch_size=items_at_once(), **extraction)
        return replace(data, X=features)
    return data


def is_a_part(name: str) -> bool:
    """Whether this computer's copy of an image benchmark is not the size of the papers'."""
    with warnings.catch_warnings(action="ignore"):  # `prepared` has said so
        return len(datasets.load(name)) != sum(IMAGE_BENCHMARKS[name].sizes)


def clean_share(paper: str, dataset: str, is_own: bool = False) -> float:
    """The share of an image set's training images that becomes a fully labelled validation set."""
    return 0.2 if paper == "mime" and (is_own or dataset in MIME_IMAGES) else 0


def split(
    paper: str, data: Dataset, number: int, is_own: bool = False
) -> tuple[Dataset, Dataset, Dataset]:
    """The training rows, the clean rows that may choose the epoch, and the test rows.

    NMCB has ten shuffled folds, and its released code chooses on the test fold itself. MIME has
    a fresh 80/10/10 split in each trial. An image set has its own test rows, and MIME's four
    give up a fifth of their training rows. So does a set of the user's that comes divided.
    """
    if data.in_test is not None and (not is_own or 0 < data.in_test.mean() < 1):
        train, test = data.split()
        if share := clean_share(paper, data.name, is_own):
            return *train.split(share, random_state=number), test
        return train, test, test
    if paper == "nmcb":
        folds = np.array_split(data.shuffled_rows(0), 10)
        test = data.take(folds.pop(number))
        return data.take(np.concatenate(folds)), test, test
    first, second, *rest = np.array_split(data.shuffled_rows(number), 10)
    return data.take(np.concatenate(rest)), data.take(second), data.take(first)


def settings_to_try(
    paper: str, table: PaperTable, dataset: str | None, model: Estimator, full_search: bool
) -> list[dict[str, Any]]:
    """The settings among which a run chooses. `dataset` is None for the user's own."""
    if not isinstance(model, Learner):
        return [{}]
    if paper == "nmcb":
        if isinstance(model, Supervised):
            return [tiers.LINEAR_CEILING]
        if full_search or (dataset is None and model.optimizer == "sgd"):  # no rate was released
            return [{"lr": lr} for lr in (0.1, 0.01, 0.001)]
        released = 0.01 if dataset in ("tmc2007", "scene") else 0.1
        return [{"lr": released} if model.optimizer == "sgd" else {}]

    steps = (0.01, 0.001, 0.0001)
    grid: dict[str, tuple[Any, ...]] = {"lr": steps} if table.search else {}
    if table.search and full_search:
        grid |= {"batch_size": (8, 16), "weight_decay": steps}
        grid |= {"beta": steps} if isinstance(model, MIME) else {}
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
