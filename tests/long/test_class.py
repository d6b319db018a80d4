"""The whole course, handed out, run and marked."""

import pandas as pd
import pytest
from lab import open_lab, run_and_save

from wlkit.cli import main
from wlkit.course.lessons import exercises_of, lessons

COURSE = lessons()


@pytest.mark.parametrize("name", COURSE)
def test_run_all_survives_the_untouched_student_version(name, tmp_path, chromium, monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "ignore:This copy of")  # a part of VOC will do
    assert main(["course", str(tmp_path), "--student"]) == 0
    with open_lab(tmp_path, name, chromium) as page:
        saved = run_and_save(page, tmp_path / name)
    assert str(saved).count("not attempted yet") == len(exercises_of(COURSE[name]))


@pytest.mark.parametrize("options", [[], ["--student"]], ids=["solved", "untouched"])
def test_the_solved_course_gets_full_marks_and_the_untouched_one_none(options, tmp_path):
    assert main(["course", str(tmp_path), *options]) == 0
    assert main(["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv")]) == 0
    marks = pd.read_csv(tmp_path / "marks.csv")
    marked = [name for name, lesson in COURSE.items() if exercises_of(lesson)]
    assert marks["file"].tolist() == list(COURSE)
    marks = marks[marks["file"].isin(marked)]
    assert marks["status"].str.startswith("ran").all()
    assert (marks["marks"] == (0 if options else marks["out of"])).all()
