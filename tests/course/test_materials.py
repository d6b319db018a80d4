"""What every lesson has besides its code: diagrams, questions, guides, reading and made data."""

import numpy as np
import pytest
from bs4 import BeautifulSoup

from wlkit import course, datasets
from wlkit.course import lessons
from wlkit.course.diagrams import DIAGRAMS
from wlkit.course.lessons import tagged, text_of
from wlkit.course.quizzes import QUESTIONS

COURSE, HANDOUTS = lessons.lessons(), lessons.prepared(student=True)


def whole_text(lesson):
    return "\n".join(map(text_of, lesson["cells"]))


@pytest.mark.parametrize("name", COURSE)
def test_a_handout_holds_no_line_of_a_solution(name):
    handout = whole_text(HANDOUTS[name])
    for cell in COURSE[name]["cells"]:
        for line in text_of(cell).splitlines() if tagged(cell, "solution") else ():
            code = line.strip().removeprefix("return ")
            assert code.startswith("def ") or len(code) < 20 or code not in handout


@pytest.mark.slow
@pytest.mark.parametrize("name", DIAGRAMS)
def test_a_diagrams_words_fit_their_boxes(name):
    figure = course.diagram(name)
    figure.canvas.draw()
    (ax,) = figure.axes
    for box, words in zip(ax.patches, ax.texts, strict=False):
        assert words.get_window_extent().width < box.get_window_extent().width, words
        assert words.get_text().replace("\n", " ") in repr(figure)


@pytest.mark.parametrize("lesson", QUESTIONS)
def test_each_question_has_one_right_choice_and_a_reason_for_all(lesson):
    page = BeautifulSoup(course.quiz(lesson)._repr_html_(), "html.parser")
    verdicts = [choice.strong for choice in page.select("details")]
    assert sum("Right" in verdict.text for verdict in verdicts) == len(QUESTIONS[lesson]) >= 2
    assert all(len(verdict.next_sibling) > 5 for verdict in verdicts)
    assert not page.select("[open]") and "Right" not in repr(course.quiz(lesson))
    key = "".join(question["right"] for question in QUESTIONS[lesson])
    assert repr(course.quiz(lesson, key.upper())).count("✓") == len(key)


@pytest.mark.parametrize("arguments", [("99",), ("02", "z"), ("02", "aaaa")])
def test_a_quiz_refuses_what_it_does_not_offer(arguments):
    with pytest.raises(ValueError, match=r"number|letters"):
        course.quiz(*arguments)


def test_the_made_data_is_the_same_each_time_and_hides_labels():
    for name in ("pages", "drawings"):
        first, second = datasets.load(name), datasets.load(name)
        assert first.Y.equals(second.Y) and first.Y.any(axis=1).all() and first.cardinality > 1.5
    assert np.array_equal(first.X[7], second.X[7])
    assert first.Y["person"][first.Y["horse"] == 1].mean() > 0.6


def test_photos_are_not_fetched_when_told_not_to(monkeypatch, capsys):
    monkeypatch.setenv("WLKIT_DATA", "")
    with pytest.raises(datasets.DataUnavailableError, match="download=False"):
        datasets.load("voc2007", download=False)
    assert datasets.load("voc2007", fallback="drawings", download=False).name == "drawings"
    assert "stands in" in capsys.readouterr().out
    with pytest.raises(ValueError, match="for image sets"):
        datasets.load("scene", download=False)
