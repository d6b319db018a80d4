"""Every method, by its short key."""

from wlkit.auto.auto_learner import AutoLearner
from wlkit.methods.assume_negative import AN, ANLS, WAN
from wlkit.methods.candidates import GDF, LUW, MAE
from wlkit.methods.ccmn import CCMN
from wlkit.methods.comrank import ComRank
from wlkit.methods.entropy import EM, EMAPL
from wlkit.methods.expected_positives import EPR, ROLE
from wlkit.methods.fpml import FPML
from wlkit.methods.lagc import LAGC
from wlkit.methods.large_loss import LLR, LLCp, LLCt
from wlkit.methods.lift import LIFT
from wlkit.methods.likelihood import Likelihood
from wlkit.methods.mime import MIME
from wlkit.methods.nmcb import NMCB
from wlkit.methods.pard import PARD
from wlkit.methods.references import LabelFrequency, Supervised
from wlkit.methods.robust import GR
from wlkit.methods.smile import SMILE
from wlkit.training import Estimator

FROM_ABSENT_LABELS = (CCMN, ComRank, FPML, GDF, LIFT, LUW, MAE, NMCB, PARD)
FROM_PRESENT_LABELS = (AN, ANLS, EM, EMAPL, EPR, GR, LAGC, LLCp, LLCt, LLR, MIME, ROLE, SMILE, WAN)
FROM_EITHER = (AutoLearner, LabelFrequency, Likelihood, Supervised)

METHODS: dict[str, type[Estimator]] = {
    str(method.short_name): method
    for method in (*FROM_ABSENT_LABELS, *FROM_PRESENT_LABELS, *FROM_EITHER)
}
