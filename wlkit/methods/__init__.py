"""The methods, each a scikit-learn estimator."""

from wlkit.methods.assume_negative import AN, ANLS, WAN
from wlkit.methods.auto import AutoLearner
from wlkit.methods.ccmn import CCMN
from wlkit.methods.entropy import EM, EMAPL
from wlkit.methods.expected_positives import EPR, ROLE
from wlkit.methods.families import ComplementaryLearner, SinglePositiveLearner
from wlkit.methods.fpml import FPML
from wlkit.methods.gdf import GDF
from wlkit.methods.lagc import LAGC
from wlkit.methods.lift import LIFT
from wlkit.methods.likelihood import Likelihood
from wlkit.methods.luw import LUW
from wlkit.methods.mae import MAE
from wlkit.methods.mime import MIME
from wlkit.methods.nmcb import NMCB
from wlkit.methods.pard import PARD
from wlkit.methods.references import LabelFrequency, Supervised
from wlkit.methods.smile import SMILE
from wlkit.training import Estimator
from wlkit.training.storage import load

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
    "Likelihood",
    "SinglePositiveLearner",
    "Supervised",
    "load",
]

METHODS: dict[str, type[Estimator]] = {
    "nmcb": NMCB,
    "gdf": GDF,
    "mae": MAE,
    "l-uw": LUW,
    "ccmn": CCMN,
    "lift": LIFT,
    "fpml": FPML,
    "pard": PARD,
    "mime": MIME,
    "an": AN,
    "an-ls": ANLS,
    "wan": WAN,
    "epr": EPR,
    "role": ROLE,
    "em": EM,
    "em-apl": EMAPL,
    "smile": SMILE,
    "lagc": LAGC,
    "likelihood": Likelihood,
    "auto": AutoLearner,
    "frequency": LabelFrequency,
    "supervised": Supervised,
}
