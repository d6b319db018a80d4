import io
import re
import sys
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
import torch
from IPython.core.interactiveshell import InteractiveShell

import wlkit
from wlkit.course.exercises import EXERCISES
from wlkit.course.marking import hint_on


@pytest.mark.slow
@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_passes_and_each_usual_mistake_gets_its_own_hint(name):
    exercise = EXERCISES[name]
    assert not hint_on(exercise, exercise.solution)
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

        assert not hint_on(EXERCISES[name], as_lists)


def test_a_call_of_the_librarys_function_for_the_same_job_is_not_an_answer():
    losses = wlkit.losses
    for answer in (losses.gdf, lambda s, absent: losses.gdf(s, absent)):
        assert "work it out yourself" in wlkit.check("gdf", answer).message
    assert wlkit.check("gdf", lambda s, absent: 4 * losses.assume_negative(s, 1 - absent))


def test_nor_is_a_value_that_it_worked_out(monkeypatch):
    shell = InteractiveShell(user_ns={"wlkit": wlkit})
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    call = "wlkit.metrics.coverage([[1, 0, 0, 1, 0]], [[4, 5, 3, 2, 1]])"
    for cell, passes in [
        (f"x = {call}\nwlkit.check('coverage_by_hand', x)", False),
        ("x = 3 / 5\nwlkit.check('coverage_by_hand', x)", True),
        (f"wlkit.check('coverage_by_hand', {call})", False),
    ]:
        shell.history_manager.input_hist_parsed.append(cell)
        assert bool(wlkit.check("coverage_by_hand", 0.6)) == passes


@pytest.mark.parametrize(
    ("name", "digits"), [("row_precision", 3), ("row_precision", 2), ("interval", 2)]
)
def test_a_rounded_answer_gets_a_hint_about_rounding(name, digits):
    right = EXERCISES[name].solution
    assert "rounded" in wlkit.check(name, lambda *given: np.round(right(*given), digits)).message


def test_another_wrong_answer_is_shown_its_result_beside_the_right_one():
    message = wlkit.check("row_precision", lambda y, s: 0.25).message
    assert re.search(r"Given \[.*\], yours gives 0\.25, and should give 0\.\d{4}", message)


def test_the_verdict_prints_in_any_encoding(monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert wlkit.check("critical_rate", 0.5)
    stream.seek(0)
    assert "critical_rate: right" in stream.read()
