"""The papers' theorems as things to compute. Logarithms are natural, and risk is Hamming loss.

Both papers use ξ, for different things: here MIME's is `unreliability` and NMCB's is `stability`.
"""

from wlkit.theory.bounds import (
    log_failure_bound,
    loss_bound,
    our_consistent_size,
    our_covering_size,
    our_erm_size,
    sample_complexity,
    smallest_sample_size,
    stability_bound,
    theta1,
    theta2,
)
from wlkit.theory.conditions import (
    choice_chances,
    observed_error_rate,
    sampling_floor,
    unreliability,
)
from wlkit.theory.information import entropy, mutual_information, score_gain
from wlkit.theory.natarajan import (
    Witness,
    growth_function,
    hypothesis_class,
    mixtures,
    natarajan_dimension,
    natarajan_lemma,
)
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
