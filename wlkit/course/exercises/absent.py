"""The exercises of lessons 02 to 04: labels known to be absent."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wlkit import losses, mixup
from wlkit.course.exercise import Exercise, at_large_logits, calls, differentiates, learned, number

_LOGITS = [[2.0, -1.0, 0.5, 0.2], [-0.5, 1.5, 3.0, -2.0], [0.3, 0.1, -0.7, 1.2]]
_ABSENT = torch.tensor([[0.0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
_X = torch.tensor([[1.0, 2.0], [-1.0, 0.5], [3.0, -2.0]])
_PARTNER = torch.tensor([2, 0, 1])
_TARGET = [[0.9, 0.2, 1.0, 0.6], [0.1, 1.0, 0.8, 0.7], [0.5, 0.9, 0.9, 0.3]]


def _layer(inputs: int, activation: nn.Module) -> nn.Module:
    """A small fixed network. Built on the meta device, it draws no random numbers."""
    linear = nn.Linear(inputs, 4, bias=False, device="meta")
    linear.weight = nn.Parameter(torch.arange(4.0 * inputs).cos().reshape(4, inputs))
    return nn.Sequential(linear, activation)


def _nmcb(
    f: nn.Module, c: nn.Module, x: Tensor, absent: Tensor, lam: float, partner: Tensor, psi: float,
    fault: str = "",
) -> Tensor:  # fmt: skip
    mixed_x, mixed = mixup.mix(x, absent if fault == "absent" else 1 - absent, lam, partner)
    target = {"raw": mixed, "detached": c(mixed).detach()}.get(fault, c(mixed))
    wrong_logits = {"unmixed": f(x), "logits": mixup.mix(f(x), absent, lam, partner)[0]}
    gap = losses.consistency(wrong_logits.get(fault, f(mixed_x)), target)
    return (
        losses.gdf(f(mixed_x if fault == "base" else x), absent)
        + (1 if fault == "unweighted" else psi) * gap
    )


def _faulty(fault: str) -> Any:
    return lambda *arguments: _nmcb(*arguments, fault=fault)  # type: ignore[misc]


def _changes(answers: np.ndarray, axis: int) -> int:
    return int(np.count_nonzero(np.diff(answers, axis=axis)))


EXERCISES = {
    "gdf": Exercise(
        differentiates((learned(_LOGITS), _ABSENT)),
        losses.gdf,
        {
            "Sum over the labels, and average only over the batch.": (
                lambda s, a: losses.gdf(s, a) / s.shape[1]
            ),
            "Average over the batch, or the step size will depend on the batch size.": (
                lambda s, a: losses.gdf(s, a) * len(s)
            ),
            "The targets are the wrong way round: the absent label's target is 0.": (
                lambda s, a: losses.gdf(s, 1 - a)
            ),
            "The sign is wrong: a loss is minus the log-probability.": lambda s, a: (
                -losses.gdf(s, a)
            ),
            "The sigmoid is applied twice: functions of logits apply it themselves.": (
                lambda s, a: losses.gdf(s.sigmoid(), a)
            ),
        },
        "Take the binary cross-entropy with logits against the target 1 - absent.",
        edge=at_large_logits(_ABSENT[1:2]),
        same_job=("gdf",),
    ),
    "gdf_optimum": Exercise(
        number,
        7 / 8,
        {
            "That is how often it is named as absent. Its target is 0 then, and 1 otherwise.": 1
            / 8,
            "The annotator chooses among the 8 absent labels, not all 10.": 9 / 10,
            "The annotator chooses among the 8 absent labels, not among 9.": 8 / 9,
            "That is the truth, but GDF's target for this label is usually 1.": 0,
        },
        "Cross-entropy is lowest at the mean of the targets. How often is this label's target 1?",
        tolerance=0.003,
    ),
    "mix": Exercise(
        calls((_X, 1 - _ABSENT, 0.8, _PARTNER), (_X, 1 - _ABSENT, 0.3, torch.tensor([1, 2, 0]))),
        mixup.mix,
        {
            "The example itself gets the weight lam, and its partner 1 - lam.": (
                lambda x, y, lam, p: mixup.mix(x, y, 1 - lam, p)
            ),
            "Mix the candidates too, with the same lam and the same partner.": (
                lambda x, y, lam, p: (mixup.mix(x, y, lam, p)[0], y)
            ),
            "Return two things: the mixed x and the mixed candidates.": (
                lambda x, y, lam, p: mixup.mix(x, y, lam, p)[0]
            ),
        },
        "Return the pair (mixed x, mixed candidates). x[partner] holds the rows' partners.",
        same_job=("mix",),
    ),
    "consistency": Exercise(
        differentiates((learned(_LOGITS), learned(_TARGET))),
        losses.consistency,
        {
            "Sum over the labels, and average only over the batch.": (
                lambda s, t: losses.consistency(s, t) / s.shape[1]
            ),
            "Average over the batch.": lambda s, t: losses.consistency(s, t) * len(s),
            "The target is a probability, so take the sigmoid of the logits first.": (
                lambda s, t: ((s - t) ** 2).sum(1).mean()
            ),
            "Do not detach the target: this term is all that trains the correlation layer.": (
                lambda s, t: losses.consistency(s, t.detach())
            ),
        },
        "Square the gap between sigmoid(logits) and target; sum over labels; average over rows.",
        same_job=("consistency",),
    ),
    "ramp": Exercise(
        calls((1, 100, 1.0), (30, 40, 5.0), (150, 100, 2.0)),
        mixup.ramp,
        {
            "It must stop rising at beta.": lambda t, length, beta: beta * t / length,
            "Scale the whole ramp by beta.": lambda t, length, beta: min(t / length, 1),
            "Cap the fraction at 1 first, and then multiply by beta.": (
                lambda t, length, beta: min(beta * t / length, 1)
            ),
            "It should reach beta at `length`: multiply epoch / length by beta.": (
                lambda t, length, beta: min(t / length, beta)
            ),
        },
        "A straight line from 0 to beta over `length` epochs, then flat.",
        same_job=("ramp",),
    ),
    "nmcb_loss": Exercise(
        differentiates(
            (_layer(2, nn.Tanh()), _layer(4, nn.Sigmoid()), _X, _ABSENT, 0.7, _PARTNER, 2.0)
        ),
        _nmcb,
        {
            "GDF is taken on the original examples. Only the consistency term sees mixed ones.": (
                _faulty("base")
            ),
            "The consistency term is taken on the mixed examples.": _faulty("unmixed"),
            "Mix the inputs. Mixing the logits is the same only if f is linear.": _faulty("logits"),
            "Mix the candidates, 1 - absent, and not the absent labels.": _faulty("absent"),
            "Pass the mixed candidates through c to get the target.": _faulty("raw"),
            "Do not detach the target: c is trained through it.": _faulty("detached"),
            "Weight the consistency term by psi.": _faulty("unweighted"),
        },
        "GDF on f(x), plus psi times the consistency of f(mixed x) with c(mixed candidates).",
    ),
    "absent_chances": Exercise(
        calls(
            (np.array([0.7, 0.2, 0.1]),),
            (np.array([0.0, 1.0, 0.0]),),
            (np.array([0.4, 0.3, 0.2, 0.1]),),
        ),
        lambda p: (1 - p) / (len(p) - 1),
        {
            "The probabilities must sum to 1: an absent label is one of K - 1 to choose from.": (
                lambda p: 1 - p
            ),
            "The annotator chooses among K - 1 labels, not K.": lambda p: (1 - p) / len(p),
            "Make it work for any number of labels, len(p).": lambda p: (1 - p) / 2,
        },
        "Label j must be absent, and then be chosen from among the K - 1 absent labels.",
        same_job=("choice_chances",),
    ),
    "border_count": Exercise(
        calls((np.array([[0, 0, 2, 2], [0, 1, 2, 2], [1, 1, 1, 0]]),), (np.eye(2, 4, dtype=int),)),
        lambda a: _changes(a, 0) + _changes(a, 1),
        {
            "Count the neighbours above and below too.": lambda a: _changes(a, 1),
            "Count the neighbours to the left and right too.": lambda a: _changes(a, 0),
            "Count each pair once.": lambda a: 2 * (_changes(a, 0) + _changes(a, 1)),
            "The numbers only name the labels, so a change from 0 to 2 counts once.": (
                lambda a: np.abs(np.diff(a, axis=0)).sum() + np.abs(np.diff(a, axis=1)).sum()
            ),
        },
        "Compare answers[1:] with answers[:-1], then do the same along the other axis.",
    ),
}
