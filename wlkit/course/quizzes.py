"""The questions that end each lesson. They are in questions.toml, so no handout holds an answer."""

import tomllib
from dataclasses import dataclass
from html import escape
from pathlib import Path

from wlkit._util.checks import check_choice

QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text(encoding="utf-8"))
LETTERS = "abcd"
CHOICE = "margin: 4px 0; padding: 6px 10px; border: 1px solid #8C8C8C; border-radius: 6px"


@dataclass(frozen=True)
class Quiz:
    """In a notebook or a page, a click on a choice unfolds its verdict, with no script."""

    lesson: str
    answers: str = ""

    def __repr__(self) -> str:
        lines = []
        for number, question in enumerate(QUESTIONS[self.lesson]):
            lines.append(f"{number + 1}. {question['ask']}")
            for letter, (choice, why) in zip(LETTERS, question["choices"], strict=False):
                lines.append(f"   ({letter}) {choice}")
                if self.answers[number : number + 1] == letter:
                    lines.append(f"       {_verdict(question, letter)} {why}")
        example = LETTERS[0] * len(QUESTIONS[self.lesson])
        how = f'To answer, give a letter for each: wlkit.course.quiz("{self.lesson}", "{example}")'
        return "\n".join(lines if self.answers else [*lines, how])

    def _repr_html_(self) -> str:
        parts = ["<p>Decide, and then click your choice.</p>"]
        for number, question in enumerate(QUESTIONS[self.lesson]):
            parts.append(f"<p><strong>{number + 1}. {escape(question['ask'])}</strong></p>")
            for letter, (choice, why) in zip(LETTERS, question["choices"], strict=False):
                state = "open" if self.answers[number : number + 1] == letter else ""
                parts.append(
                    f'<details {state} style="{CHOICE}">'
                    f"<summary>({letter}) {escape(choice)}</summary>"
                    f"<strong>{_verdict(question, letter)}</strong> {escape(why)}</details>"
                )
        look = "max-width: 50em; text-align: left"
        return f'<div class="wlkit-quiz" style="{look}">{"".join(parts)}</div>'


def quiz(lesson: str, answers: str = "") -> Quiz:
    """The closing questions of a lesson such as "02", with the reason for each choice.

    Click a choice, or give `answers` a letter for each question, such as "bca". They earn no marks.
    """
    lesson, answers = str(lesson).zfill(2), "".join(filter(str.isalnum, answers.lower()))
    check_choice("The lesson's number", lesson, QUESTIONS)
    offered = [LETTERS[: len(question["choices"])] for question in QUESTIONS[lesson]]
    if len(answers) > len(offered) or any(a not in offered[i] for i, a in enumerate(answers)):
        raise ValueError(f"Give one of the offered letters for each of {len(offered)} questions.")
    return Quiz(lesson, answers)


def _verdict(question: dict, letter: str) -> str:
    return "✓ Right." if letter == question["right"] else "✗ No."
