"""The exercises of lessons 05 to 07: labels known to be present."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from wlkit import losses
from wlkit.bottleneck import gaussian_kl
from wlkit.course.exercise import Exercise, at_large_logits, calls, differentiates, learned, number

_LOGITS = [[2.0, -1.0, 0.5, 0.2], [-0.5, 1.5, 3.0, -2.0], [0.3, 0.9, -0.7, 1.2]]
_PRESENT = torch.tensor([[1.0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0]])
_MEAN, _STD = [[0.5, -2.0], [0.0, 1.5]], [[0.3, 1.0], [2.0, 0.7]]
_SCORED = differentiates((learned(_LOGITS), _PRESENT))
_MEAN_OF_ALL = "Average over the labels as well as over the batch."


def _weighted(logits: Tensor, present: Tensor, positive: float, unknown: float) -> Tensor:
    weight = present * positive + (1 - present) * unknown
    return F.binary_cross_entropy_with_logits(logits, present, weight)


def _objective(logits: Tensor, labels: Tensor, mean: Tensor, std: Tensor, beta: float) -> Tensor:
    return losses.assume_negative(logits, labels) + beta * gaussian_kl(mean, std).mean()


EXERCISES = {
    "assume_negative": Exercise(
        _SCORED,
        losses.assume_negative,
        {
            _MEAN_OF_ALL: lambda s, y: losses.assume_negative(s, y) * s.shape[1],
            "Average over all entries; you have their sum.": (
                lambda s, y: losses.assume_negative(s, y) * s.numel()
            ),
            "The unknown labels need a term too, or nothing stops every output going to 1.": (
                lambda s, y: _weighted(s, y, 1, 0)
            ),
            "The sigmoid is applied twice: functions of logits apply it themselves.": (
                lambda s, y: losses.assume_negative(s.sigmoid(), y)
            ),
        },
        "Take the binary cross-entropy with logits against `present`, averaged over all entries.",
        edge=at_large_logits(_PRESENT[2:]),
        same_job=("assume_negative",),
    ),
    "an_optimum": Exercise(
        number,
        1 / 3,
        {
            "That is the truth, but AN's target is 1 only when this label is the observed one.": 1,
            "The annotator chooses among the 3 present labels, not among all 10.": 1 / 10,
            "That is how often its target is 0.": 2 / 3,
        },
        "Cross-entropy is lowest at the mean of the targets. How often is this label's target 1?",
        tolerance=0.004,
    ),
    "smoothed_an": Exercise(
        differentiates((learned(_LOGITS), _PRESENT, 0.1), (learned(_LOGITS), _PRESENT, 0.3)),
        losses.smoothed_assume_negative,
        {
            "That is the other convention, with half the smoothing on each side.": (
                lambda s, y, e: losses.smoothed_assume_negative(s, y, e / 2)
            ),
            "Soften the observed label's target as well.": (
                lambda s, y, e: losses.assume_negative(s, y.clamp(min=e))
            ),
            "Soften the unknown labels' targets as well.": (
                lambda s, y, e: losses.assume_negative(s, y * (1 - e))
            ),
            _MEAN_OF_ALL: lambda s, y, e: losses.smoothed_assume_negative(s, y, e) * s.shape[1],
        },
        "Use the target 1 - smoothing where present is 1, and smoothing elsewhere.",
        same_job=("smoothed_assume_negative",),
    ),
    "weak_an": Exercise(
        _SCORED,
        losses.weak_assume_negative,
        {
            "There are K - 1 unknown labels, not K.": lambda s, y: _weighted(
                s, y, 1, 1 / s.shape[1]
            ),
            "Lower the weight of the unknown labels; leave the observed one at 1.": (
                lambda s, y: _weighted(s, y, s.shape[1] - 1, 1)
            ),
            "That is plain AN. Weight each unknown label by 1 / (K - 1).": losses.assume_negative,
            _MEAN_OF_ALL: lambda s, y: losses.weak_assume_negative(s, y) * s.shape[1],
        },
        "As AN, with weight 1 on the observed label and 1 / (K - 1) on each of the others.",
        edge=at_large_logits(_PRESENT[2:]),
        same_job=("weak_assume_negative",),
    ),
    "draw_code": Exercise(
        differentiates((learned(_MEAN), learned(_STD), torch.tensor([[0.4, -1.2], [1.0, 0.1]]))),
        lambda mean, std, noise: mean + std * noise,
        {
            "Scale the noise by the standard deviation, not by the variance.": (
                lambda mean, std, noise: mean + std**2 * noise
            ),
            "`std` is the standard deviation already; it needs no square root.": (
                lambda mean, std, noise: mean + std.sqrt() * noise
            ),
            "Scale the noise by std.": lambda mean, std, noise: mean + noise,
        },
        "Shift and scale the noise that you are given. Draw none of your own.",
    ),
    "gaussian_kl": Exercise(
        differentiates((learned(_MEAN), learned(_STD))),
        gaussian_kl,
        {
            "The sign is wrong: a KL divergence is never negative.": lambda m, s: (
                -gaussian_kl(m, s)
            ),
            "The factor ½ is missing.": lambda m, s: 2 * gaussian_kl(m, s),
            "The logarithm is of the variance: 2 ln σ inside the bracket.": (
                lambda m, s: (m**2 + s**2 - 1 - s.log()) / 2
            ),
            "`std` is σ, so the variance is std ** 2.": lambda m, s: gaussian_kl(m, s.sqrt()),
        },
        "Return ½(μ² + σ² − 1 − 2 ln σ) for each entry, with no sum or mean.",
        same_job=("gaussian_kl",),
    ),
    "bottleneck_loss": Exercise(
        differentiates(
            (
                learned(_LOGITS),
                _PRESENT,
                learned([_MEAN * 2] * 3),
                learned([_STD * 2] * 3),
                0.3,
            )
        ),
        _objective,
        {
            "The KL term is a cost, so add it.": lambda s, y, m, d, b: _objective(s, y, m, d, -b),
            "Weight the KL term by beta.": lambda s, y, m, d, b: _objective(s, y, m, d, 1),
            "Average the KL over the code's dimensions too.": (
                lambda s, y, m, d, b: _objective(s, y, m, d, b * m.shape[2])
            ),
            "Average the KL over all its entries; you have their sum.": (
                lambda s, y, m, d, b: _objective(s, y, m, d, b * m.numel())
            ),
        },
        "The assume-negative loss, plus beta times the mean of the KL over all its entries.",
    ),
    "promote": Exercise(
        calls(
            (_PRESENT.bool(), torch.tensor(_LOGITS), 0.8),
            (_PRESENT.bool(), torch.tensor(_LOGITS), 0.55),
        ),
        lambda labels, logits, threshold: labels | (logits.sigmoid() > threshold),
        {
            "Keep the labels that are there already: a label is never taken back.": (
                lambda labels, logits, threshold: logits.sigmoid() > threshold
            ),
            "The threshold is a probability, so take the sigmoid of the logits.": (
                lambda labels, logits, threshold: labels | (logits > threshold)
            ),
            "A label stays if it was there or is confident now: use |, not &.": (
                lambda labels, logits, threshold: labels & (logits.sigmoid() > threshold)
            ),
        },
        "A label is on if it was on before, or if its probability is above the threshold.",
        same_job=("update",),
    ),
    "gain_as_probability": Exercise(
        number,
        1 / (1 + math.exp(-0.8)),
        {
            "The gain is a logit, so 0.8 is not yet a probability.": 0.8,
            "That is the logit of probability 0.8. Go the other way.": math.log(4),
            "That is the sigmoid of -0.8.": 1 / (1 + math.exp(0.8)),
        },
        "The gain is the logit, so take the sigmoid of the threshold.",
        tolerance=0.004,
    ),
}
