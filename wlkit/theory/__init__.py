"""The papers' theorems as things to compute. Logarithms are natural, and risk is Hamming loss.

Both papers use ξ, for different things: here MIME's is `unreliability` and NMCB's is `stability`.
"""

from wlkit.theory.classes import hypothesis_class
from wlkit.theory.conditions import (
    choice_chances,
    observed_error_rate,
    sampling_floor,
    unreliability,
)
from wlkit.theory.corrected import our_consistent_size, our_covering_size, our_erm_size
from wlkit.theory.information import entropy, mutual_information, score_gain
from wlkit.theory.learnability import (
    log_failure_bound,
    sample_complexity,
    smallest_sample_size,
    theta1,
    theta2,
)
from wlkit.theory.natarajan import (
    Witness,
    growth_function,
    mixtures,
    natarajan_dimension,
    natarajan_lemma,
)
from wlkit.theory.stability import loss_bound, stability_bound
from wlkit.theory.thresholds import observed_sample_complexity, threshold_erm, threshold_risks

__all__ = [
    "Witness",
    "choice_chances",
    "entropy",
    "growth_function",
    "hypothesis_class",
    "log_failure_bound",
    "loss_bound",
    "mixtures",
    "mutual_information",
    "natarajan_dimension",
    "natarajan_lemma",
    "observed_error_rate",
    "observed_sample_complexity",
    "our_consistent_size",
    "our_covering_size",
    "our_erm_size",
    "sample_complexity",
    "sampling_floor",
    "score_gain",
    "smallest_sample_size",
    "stability_bound",
    "theta1",
    "theta2",
    "threshold_erm",
    "threshold_risks",
    "unreliability",
]
