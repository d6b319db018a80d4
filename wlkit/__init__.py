"""Multi-label learning from weak labels: a course, and the small library behind it.

Names are imported when first used, because importing PyTorch takes seconds.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

__all__ = [
    "AN",
    "ANLS",
    "CCMN",
    "EM",
    "EMAPL",
    "EPR",
    "FPML",
    "GDF",
    "LAGC",
    "LIFT",
    "LUW",
    "MAE",
    "METHODS",
    "MIME",
    "NMCB",
    "PARD",
    "ROLE",
    "SMILE",
    "WAN",
    "AutoLearner",
    "ComplementaryLearner",
    "LabelFrequency",
    "Learner",
    "Likelihood",
    "SinglePositiveLearner",
    "Supervised",
    "TableEncoder",
    "bottleneck",
    "check",
    "course",
    "datasets",
    "experiments",
    "extract_features",
    "labels",
    "load",
    "losses",
    "metrics",
    "mixup",
    "networks",
    "plots",
    "pseudo",
    "review",
    "theory",
    "training",
    "widgets",
]

if TYPE_CHECKING:
    from wlkit import (
        bottleneck,
        course,
        datasets,
        experiments,
        labels,
        losses,
        metrics,
        mixup,
        networks,
        plots,
        pseudo,
        review,
        theory,
        training,
        widgets,
    )
    from wlkit.auto.encoder import TableEncoder
    from wlkit.course import check
    from wlkit.methods import (
        AN,
        ANLS,
        CCMN,
        EM,
        EMAPL,
        EPR,
        FPML,
        GDF,
        LAGC,
        LIFT,
        LUW,
        MAE,
        METHODS,
        MIME,
        NMCB,
        PARD,
        ROLE,
        SMILE,
        WAN,
        AutoLearner,
        ComplementaryLearner,
        LabelFrequency,
        Likelihood,
        SinglePositiveLearner,
        Supervised,
        load,
    )
    from wlkit.training import Learner, extract_features

_HOMES = {
    "Learner": "training",
    "TableEncoder": "auto.encoder",
    "check": "course",
    "extract_features": "training",
    "load": "methods",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'wlkit' has no attribute {name!r}")
    if name in _HOMES or name[0].isupper():
        return getattr(import_module(f"wlkit.{_HOMES.get(name, 'methods')}"), name)
    return import_module(f"wlkit.{name}")


def __dir__() -> list[str]:
    return list(__all__)
