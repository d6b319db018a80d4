"""The three sizes at which an image benchmark is run, and each method's settings at each.

docs/full-runs.md says where each recipe of the full tier comes from.
"""

from itertools import product
from typing import Any

from wlkit._util.checks import height_and_width
from wlkit.registry import METHODS
from wlkit.training import Learner

Parameters = dict[str, Any]

NOTES = {
    "frozen": "Frozen tier: trained on fixed ResNet-50 features at 224 px. Any published figure "
    "is from fine-tuning.",
    "small": "Small tier: ResNet-18 fine-tuned at 96 px for a few epochs, far below the papers' "
    "size.",
    "full": "Full tier: fine-tuned at 448 px.",
    "rehearsal": "A DRY RUN on a few synthetic images: the scores are meaningless.",
}
TRIALS = {"frozen": 3, "small": 1, "full": 5}
FINE_TUNED = ("small", "full")
NEED_FEATURES = ("lift", "fpml", "pard")  # the NMCB paper does not run these on images

# Under NMCB's protocol the ceiling gets the same linear model as the methods.
LINEAR_CEILING = {"network": "linear", "lr": 0.01, "batch_size": 256, "epochs": 30}

# torchvision's V1 weights, for which the published rates were chosen. The weights that a bare
# "resnet50" gives are about ten times as large, so the same step of Adam hardly moves them.
RESNET18, RESNET50 = "resnet18.tv_in1k", "resnet50.tv_in1k"
# A plain program trains the whole network at one rate, batch normalisation included.
WHOLE_NETWORK = {"freeze": "not-even-norms", "backbone_rate": 1.0}
# The papers' attention starts from random weights, and their rates are already low enough for it.
PAPERS_ATTENTION = {"attention_init": "random", "attention_rate": 1.0}

# EM's and EM-APL's released settings: batch size, learning rate, α, β and warm-up.
ENTROPY = {
    "coco2014": (16, 1e-5, 0.1, 0.9, 0.5),
    "nuswide": (16, 1e-5, 0.1, 0.2, 0.4),
    "cub": (8, 1e-4, 0.01, 0.4, 0.3),
    "voc": (8, 1e-5, 0.2, 0.02, 0.5),
}
# Cole et al. fix no rate for these methods; their program tries four. AN and the ceiling are also
# in EM's program, and have its rate.
SEARCHED_BY_COLE = ("an-ls", "wan", "epr", "role")
COLE_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
PATIENCE = {"lagc": 8}  # its last stage ends after this many epochs without a better one

# GR released its settings for VOC alone. On the other sets these are those of Tran et al. 2025.
STEEPER: Parameters = {"slope": (0.0, 10.0), "shift": (-2.0, -8.0)}
GR_BEYOND_VOC = {"coco2014": STEEPER, "nuswide": STEEPER, "cub": STEEPER | {"q3": 1.5}}


def runs_at(tier: str, method: str, settings: Parameters) -> bool:
    return method not in NEED_FEATURES if tier in FINE_TUNED else "attention" not in settings


def settings_to_try(
    paper: str, tier: str, dataset: str, method: str, search: bool, attention: bool = False
) -> list[Parameters]:
    """The settings among which a run chooses. `search` adds the paper's grid to the full tier.

    `attention` marks a baseline that is given MIME's network.
    """
    if not issubclass(METHODS[method], Learner):
        return [{}]
    if tier == "frozen":
        return _frozen(paper, method)
    if tier == "small":
        return [_small(paper, dataset, method, attention)]
    if paper == "nmcb":
        settings = _nmcb_recipe() | WHOLE_NETWORK
        return [settings | {"lr": lr} for lr in ((0.1, 0.01, 0.001) if search else (0.01,))]

    settings = _with_attention(dataset) if attention else _mime_recipe(dataset, method)
    if search:
        grid = product(COLE_RATES, (8, 16))
        return [settings | {"lr": lr, "batch_size": size} for lr, size in grid]
    if method in SEARCHED_BY_COLE:
        return [settings | {"lr": lr} for lr in COLE_RATES]
    return [settings]


def with_safe_norms(settings: Parameters) -> Parameters:
    """Fix batch normalisation if smaller images leave it too few values to be trained on."""
    if settings.get("freeze") != "not-even-norms":
        return settings
    height, width = height_and_width(settings["image_size"])
    return settings | {"freeze": "nothing"} if height * width < 448**2 else settings


def _frozen(paper: str, method: str) -> list[Parameters]:
    shared: Parameters = {"version": "confidence"} if method == "smile" else {}
    if paper == "mime":
        return [shared | {"lr": lr, "batch_size": 64} for lr in (0.001, 0.0003)]
    if method == "supervised":
        return [LINEAR_CEILING]
    return [{}] if method == "pard" else [{"lr": lr, "epochs": 100} for lr in (0.1, 0.01)]


def _nmcb_recipe() -> Parameters:
    recipe = {"optimizer": "sgd", "lr": 0.01, "epochs": 200, "lr_drops": (0.5, 0.75)}
    size = {"network": RESNET18, "image_size": 448, "batch_size": 256, "micro_batch": 64}
    return recipe | size | {"weight_decay": 0.001}


def _with_attention(dataset: str) -> Parameters:
    """MIME's network and optimiser, with fixed norms.

    Its program has this rate for the backbone, and ten times as much for the rest. With that, our
    encoder gives every image the same answer within a few steps; see benchmarks/collapse.py.
    """
    size = {"network": RESNET50, "image_size": 448, "micro_batch": 16, "attention": True}
    batch_size = 16 if dataset in ("nuswide", "cub") else 32
    return size | {
        "optimizer": "adamax",
        "lr": 0.0001,
        "backbone_rate": 1.0,
        "batch_size": batch_size,
    }


def _mime_recipe(dataset: str, method: str) -> Parameters:
    size = {"network": RESNET50, "image_size": 448, "micro_batch": 16}
    if method == "mime":
        code = {"code_size": 256, "beta": 0.0001, "draws": 10}
        promotion = {"promotion_threshold": 0.95, "warmup_epochs": 5 if dataset == "cub" else 2}
        return _with_attention(dataset) | code | promotion
    if method == "lagc":
        recipe = {"lr": 0.0001, "backbone_rate": 1.0, "batch_size": 32, "epochs": 40}
        return size | recipe | {"attention": True, "micro_batch": 8}
    head_faster = WHOLE_NETWORK | {"lr": 0.0001, "backbone_rate": 0.1}
    if method in ("ll-r", "ll-ct", "ll-cp"):
        return size | head_faster | {"batch_size": 16}
    if method == "gr":
        return size | head_faster | {"batch_size": 8, "epochs": 8} | GR_BEYOND_VOC.get(dataset, {})
    batch_size, lr, alpha, beta, warmup = ENTROPY.get(dataset, ENTROPY["voc"])
    own: dict[str, Parameters] = {
        "em": {"alpha": alpha},
        "em-apl": {"alpha": alpha, "beta": beta, "warmup": warmup},
    }
    return size | WHOLE_NETWORK | {"lr": lr, "batch_size": batch_size} | own.get(method, {})


def _small(paper: str, dataset: str, method: str, attention: bool) -> Parameters:
    size = {"network": "resnet18", "image_size": 96, "batch_size": 32, "micro_batch": None}
    if paper == "nmcb":
        return _nmcb_recipe() | size | {"epochs": 4}
    faster = {"lr": 0.001, "backbone_rate": 0.1, "freeze": "early", "epochs": 2}
    if attention or method == "mime":
        faster |= {"attention_rate": 0.1, "attention_init": "pooling"}
    own: dict[str, Parameters] = {
        "mime": {"warmup_epochs": 1},
        "lagc": {"lr": 0.0003, "backbone_rate": 0.3},
    }
    return _mime_recipe(dataset, method) | size | faster | own.get(method, {})
