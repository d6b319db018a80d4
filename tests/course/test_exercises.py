from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
import torch

import wlkit
from wlkit.course.exercises import EXERCISES


@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_passes_and_each_usual_mistake_gets_its_own_hint(name, capsys):
    exercise = EXERCISES[name]
    assert wlkit.check(name, exercise.solution) and "✓" in capsys.readouterr().out
    assert len(exercise.mistakes) >= 2
    for hint, mistake in exercise.mistakes.items():
        mark = wlkit.check(name, mistake)
        assert not mark and mark.message.endswith(hint)


@pytest.mark.parametrize("name", EXERCISES)
def test_no_answer_makes_it_raise(name):
    for answer in (
        ...,
        None,
        "text",
        -123.0,
        [1, [2]],
        lambda *_: ...,
        lambda *_: 1 / 0,
        lambda: 0,
    ):
        assert not wlkit.check(name, answer)


def test_hints_for_faults_of_any_exercise():
    def through_probabilities(logits, absent):
        p = logits.sigmoid()
        return -((1 - absent) * p.log() + absent * (1 - p).log()).sum(1).mean()

    for answer, hint in [
        (lambda s, a: ..., "not attempted"),
        (lambda s, a: None, "`return`"),
        (lambda s, a: s.nope, "raised AttributeError"),
        (lambda s, a: wlkit.losses.gdf(s, a).item(), "No gradient"),
        (lambda s, a: s * a, "should have a single number"),
        (through_probabilities, "logsigmoid"),
    ]:
        assert hint in wlkit.check("gdf", answer).message
    with pytest.raises(ValueError, match="Did you mean 'gdf'"):
        wlkit.check("gfd", None)


def test_other_right_answers_pass():
    assert wlkit.check("an_optimum", 0.33) and wlkit.check("gdf_optimum", torch.tensor(0.875))
    assert wlkit.check("promote", lambda y, s, t: y.logical_or_(s.sigmoid() > t).float())


def test_the_textbook_cross_entropy_passes_and_a_sum_over_rows_does_not():
    def textbook(s, t):
        return (s.clamp(min=0) - s * t + torch.log1p(torch.exp(-s.abs()))).mean()

    def summed(s, y, mean, std, beta):
        return textbook(s, y) + beta * wlkit.bottleneck.gaussian_kl(mean, std).sum(0).mean()

    assert wlkit.check("assume_negative", textbook)
    assert not wlkit.check("bottleneck_loss", summed)


@pytest.mark.parametrize(
    "pack",
    [
        list,
        np.array,
        torch.tensor,
        iter,
        lambda pair: pd.Series(pair, ["low", "high"]),
        lambda pair: pd.DataFrame([pair]),
        lambda pair: pd.Interval(*pair),
        lambda pair: dict(zip(["low", "high"], pair, strict=True)),
    ],
)
def test_a_pair_passes_in_any_container_but_only_in_its_order(pack):
    right = EXERCISES["interval"].solution
    assert wlkit.check("interval", lambda values: pack(right(values)))
    assert not wlkit.check("interval", lambda values: pack([v + 0.1 for v in right(values)]))
    assert not wlkit.check("interval", lambda values: np.array(right(values))[::-1])


@pytest.mark.parametrize("name", EXERCISES)
def test_a_right_answer_passes_in_other_types(name):
    right = EXERCISES[name].solution
    if isinstance(right, int | float):
        forms = [Fraction(right), Decimal(right), np.float32(right), [right], pd.Series([right])]
        assert all(wlkit.check(name, form) for form in forms)
    elif isinstance(right, dict):
        assert wlkit.check(name, MappingProxyType(right))
    else:

        def as_lists(*arguments):
            value = right(*arguments)
            if getattr(value, "requires_grad", False):
                return value.double()
            return list(value) if isinstance(value, tuple) else np.asarray(value).tolist()

        assert wlkit.check(name, as_lists)
