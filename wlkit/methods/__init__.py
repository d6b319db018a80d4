"""The methods, each a scikit-learn estimator."""

from wlkit.methods.assume_negative import AN, ANLS, WAN
from wlkit.methods.ccmn import CCMN
from wlkit.methods.families import ComplementaryLearner, SinglePositiveLearner
from wlkit.methods.gdf import GDF
from wlkit.methods.mime import MIME
from wlkit.methods.nmcb import NMCB
from wlkit.methods.references import LabelFrequency, Supervised
from wlkit.training import Estimator
from wlkit.training.storage import load

__all__ = [
    "AN",
    "ANLS",
    "CCMN",
    "GDF",
    "METHODS",
    "MIME",
    "NMCB",
    "WAN",
    "ComplementaryLearner",
    "LabelFrequency",
    "SinglePositiveLearner",
    "Supervised",
    "load",
]

METHODS: dict[str, type[Estimator]] = {
    "nmcb": NMCB,
    "gdf": GDF,
    "ccmn": CCMN,
    "mime": MIME,
    "an": AN,
    "an-ls": ANLS,
    "wan": WAN,
    "frequency": LabelFrequency,
    "supervised": Supervised,
}
