"""The exercises of lesson 04 that predict, break and repair a boundary, and add a loss."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import torch

from wlkit.course.exercise import (
    Exercise,
    NotAttemptedError,
    Probe,
    WrongFormError,
    differentiates,
    learned,
    number,
)

LEAST_ACCURACY = 0.55
MOST_WORK = 600 * 100**2  # epochs × width², so that a check takes seconds
_LOGITS = [[0.5, -1.0, 2.0], [1.5, 0.3, -0.7]]
_ABSENT = torch.tensor([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]])


def _trains(preset: str, allowed: tuple[str, ...], shortest: float, longest: float) -> Probe:
    """The answer is changes to a preset. Does GDF then learn, with a boundary of this length?"""

    def probe(answer: Any) -> list[Any]:
        if answer is ...:
            raise NotAttemptedError
        if not isinstance(answer, Mapping) or not set(answer) <= set(allowed):
            raise WrongFormError(f"Give a dict whose keys are among {', '.join(allowed)}.")
        accuracy, length = _gdf_after(preset, tuple(sorted(answer.items())))
        has_learned = accuracy >= LEAST_ACCURACY
        return [has_learned, has_learned and shortest <= length <= longest]

    return probe


@lru_cache(maxsize=64)
def _gdf_after(preset: str, changes: tuple[tuple[str, Any], ...]) -> tuple[float, float]:
    from wlkit.experiments.boundaries.engine import BoundaryRun  # no other exercise needs these
    from wlkit.experiments.boundaries.settings import PRESETS

    settings = PRESETS[preset].changed(methods=("gdf", "frequency"), **dict(changes))
    if settings.epochs * settings.width**2 > MOST_WORK:
        raise WrongFormError("That would take too long to check. Use fewer epochs, or less width.")
    run = BoundaryRun(settings).train()
    return (0, 0) if run.traces["gdf"].error else run.series("gdf")[-1]


EXERCISES = {
    "overlap_chance": Exercise(
        number,
        1 / 3,
        {
            "That is right for two discs. Here three labels share the one tag.": 1 / 2,
            "That is the truth. AN learns how often the label is the one observed.": 1,
        },
        "AN's best probability is the share of such points at which this label is the tag.",
        tolerance=0.004,
    ),
    "breaking": Exercise(
        _trains("paper", ("optimizer", "lr", "weight_decay", "width", "epochs"), 12, math.inf),
        {"optimizer": "adam", "lr": 0.01, "weight_decay": 0.0, "width": 64, "epochs": 600},
        {
            "GDF's boundary is still shorter than 12. Let it fit harder, or for longer.": {},
            "GDF learned too little, or diverged. It must learn the rings first.": {"epochs": 1},
        },
        "Try the settings on the sliders first.",
    ),
    "repairing": Exercise(
        _trains("memorisation", ("lr", "weight_decay", "width"), 0, 11),
        {"weight_decay": 0.003},
        {
            "GDF's boundary is still longer than 11. Hold the network back more.": {},
            "That holds it back so much that it does not learn the rings.": {"weight_decay": 1.0},
        },
        "Try the settings on the sliders first.",
    ),
    "squared_gdf": Exercise(
        differentiates((learned(_LOGITS), _ABSENT)),
        lambda s, absent: ((s.sigmoid() - (1 - absent)) ** 2).sum(1).mean(),
        {
            "The target is 1 for a candidate, and 0 for the absent label.": (
                lambda s, absent: ((s.sigmoid() - absent) ** 2).sum(1).mean()
            ),
            "Compare probabilities with the target: take the sigmoid first.": (
                lambda s, absent: ((s - (1 - absent)) ** 2).sum(1).mean()
            ),
            "Sum over the labels, and average only over the batch.": (
                lambda s, absent: ((s.sigmoid() - (1 - absent)) ** 2).mean()
            ),
        },
        "Square the gap between sigmoid(logits) and 1 - absent; sum each row; take the mean.",
    ),
}
