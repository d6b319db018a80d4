"""The three sizes at which an image benchmark is run, and each method's settings at each."""

from itertools import product
from typing import Any

from wlkit.models import METHODS
from wlkit.training import Learner

Settings = dict[str, Any]

NOTES = {
    "frozen": "Frozen tier: trained on fixed ResNet-50 features at 224 px. Any published figure "
    "is from fine-tuning.",
    "small": "Small tier: ResNet-18 fine-tuned at 96 px for a few epochs, far below the papers' "
    "size.",
    "full": "Full tier: fine-tuned at 448 px.",
}
TRIALS = {"frozen": 3, "small": 1, "full": 5}
FINE_TUNED = ("small", "full")
NEED_FEATURES = ("lift", "fpml", "pard")  # the NMCB paper does not run these on photos

# Under NMCB's protocol the ceiling gets the same linear model as the methods.
LINEAR_CEILING = {"network": "linear", "lr": 0.01, "batch_size": 256, "epochs": 30}

# EM's and EM-APL's released settings: batch size, learning rate, α, β and warm-up.
ENTROPY = {
    "coco2014": (16, 1e-5, 0.1, 0.9, 0.5),
    "nuswide": (16, 1e-5, 0.1, 0.2, 0.4),
    "cub": (8, 1e-4, 0.01, 0.4, 0.3),
    "voc": (8, 1e-5, 0.2, 0.02, 0.5),
}


def runs_at(tier: str, method: str, settings: Settings) -> bool:
    return method not in NEED_FEATURES if tier in FINE_TUNED else "attention" not in settings


def settings_to_try(
    paper: str, tier: str, dataset: str, method: str, search: bool
) -> list[Settings]:
    """The settings among which a run chooses. `search` adds the paper's grid to the full tier."""
    if not issubclass(METHODS[method], Learner):
        return [{}]
    if tier == "frozen":
        return _frozen(paper, method)
    settings = _full_nmcb() if paper == "nmcb" else _full_mime(dataset, method)
    if tier == "small":
        return [settings | _small(paper, method)]
    if search and paper == "nmcb":
        return [settings | {"lr": lr} for lr in (0.1, 0.01, 0.001)]
    if search:
        grid = product((1e-2, 1e-3, 1e-4, 1e-5), (8, 16))
        return [settings | {"lr": lr, "batch_size": size} for lr, size in grid]
    return [settings]


def _frozen(paper: str, method: str) -> list[Settings]:
    shared: Settings = {"version": "confidence"} if method == "smile" else {}
    if paper == "mime":
        return [shared | {"lr": lr, "batch_size": 64} for lr in (0.001, 0.0003)]
    if method == "supervised":
        return [LINEAR_CEILING]
    return [{}] if method == "pard" else [{"lr": lr, "epochs": 100} for lr in (0.1, 0.01)]


def _full_nmcb() -> Settings:
    recipe = {"optimizer": "sgd", "lr": 0.01, "epochs": 200, "lr_drops": (0.5, 0.75)}
    size = {"network": "resnet18", "image_size": 448, "batch_size": 256, "micro_batch": 64}
    return recipe | size | {"weight_decay": 0.001}


def _full_mime(dataset: str, method: str) -> Settings:
    batch_size, lr, alpha, beta, warmup = ENTROPY.get(dataset, ENTROPY["voc"])
    shared = {"network": "resnet50", "image_size": 448, "micro_batch": 16}
    if method == "mime":
        return shared | {
            **{"attention": True, "optimizer": "adamax", "lr": 0.001},
            **{"code_size": 256, "beta": 0.0001, "draws": 10, "promotion_threshold": 0.95},
            "batch_size": 16 if dataset in ("nuswide", "cub") else 32,
            "warmup_epochs": 5 if dataset == "cub" else 2,
        }
    if method == "lagc":
        recipe = {"lr": 0.0001, "backbone_rate": 1.0, "batch_size": 32, "epochs": 40}
        return shared | recipe | {"attention": True, "micro_batch": 8}
    own: dict[str, Settings] = {
        "em": {"alpha": alpha},
        "em-apl": {"alpha": alpha, "beta": beta, "warmup": warmup},
    }
    recipe = {"lr": lr, "backbone_rate": 1.0, "batch_size": batch_size}
    return shared | recipe | {"freeze": "nothing"} | own.get(method, {})


def _small(paper: str, method: str) -> Settings:
    size = {"network": "resnet18", "image_size": 96, "batch_size": 32, "micro_batch": None}
    if paper == "nmcb":
        return size | {"epochs": 4}
    faster = {"lr": 0.001, "backbone_rate": 0.1, "freeze": "early"}
    own: dict[str, Settings] = {
        "mime": {"warmup_epochs": 1},
        "lagc": {"lr": 0.0003, "backbone_rate": 0.3},
    }
    return size | faster | {"epochs": 2} | own.get(method, {})
