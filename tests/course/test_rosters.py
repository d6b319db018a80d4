"""A platform's own file comes back with the marks in it, and nothing else changed."""

import csv
import io

import pytest
from submissions import notebook, zipped

from wlkit.cli import main
from wlkit.course.grading import rosters
from wlkit.course.grading.results import Result
from wlkit.course.grading.students import Student
from wlkit.course.judging import Verdict

MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 101,Zoë O'A,z@example.org,Submitted,,100.00,Yes,"Monday, 2 March 2026, 9:05 AM",-,
Participant 102,A Twin,a@example.org,Submitted,,100.00,Yes,"Monday, 2 March 2026, 9:06 AM",-,Good
Participant 103,A Twin,b@example.org,Submitted,,100.00,Yes,"Monday, 2 March 2026, 9:07 AM",-,
Participant 104,=No Show,n@example.org,No submission,40.00,100.00,Yes,-,-,Excused
"""
GERMAN = """\
ID;Vollständiger Name;Status;Gruppe;Bewertung;Bestwertung;Bewertung kann geändert werden;\
Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung)\r
Teilnehmer/in7;Jörg A;Abgegeben;Team_1;;10,00;Ja;-;-\r
Teilnehmer/in8;Ülla B;Abgegeben;Team_1;;10,00;Ja;-;-\r
Teilnehmer/in9;Cem C;Abgegeben;Team_2;;10,00;Ja;-;-\r
"""
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Lab 1 (71),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,6.00,(read only)
"O'A, Zoë",11,007,zo,One,4.50,,90.00
"Twin, A",12,008,at1,One,,,
"Twin, A",13,009,at2,Two,EX,,
"Show, No",14,010,ns,Two,1.00,3.00,20.00
"""


def result(marks, lesson="01", **more):
    verdicts = {f"q{i}": Verdict(i < marks, "" if i < marks else "x <b>") for i in range(3)}
    return Result("work.ipynb", "ran", lesson, verdicts, **more)


def cells(text):
    return list(csv.reader(io.StringIO(text), delimiter=";" if text[2] == ";" else ","))


@pytest.fixture
def fill(tmp_path):
    def fill(text, marked, assignment=None, lessons=None):
        """The cells that changed, by row and column, and what the lecturer is told."""
        (tmp_path / "in.csv").write_bytes(text.encode("utf-8-sig"))
        roster = rosters.read_roster(tmp_path / "in.csv", assignment)
        said = "\n".join(rosters.fill(roster, marked, lessons))
        rosters.write_roster(roster, tmp_path / "out.csv")
        written = (tmp_path / "out.csv").read_bytes().decode()
        assert written.partition("\n")[0] == text.partition("\n")[0]
        rows = enumerate(zip(cells(text), cells(written), strict=True))
        pairs = {(i, j): p for i, row in rows for j, p in enumerate(zip(*row, strict=True))}
        return {place: new for place, (old, new) in pairs.items() if new != old}, said

    return fill


def test_moodles_worksheet(fill):
    marked = {
        Student("Zoe OA", "101"): [result(3)],
        Student("A Twin", "102"): [result(2)],
        Student("A Twin", "103"): [result(0)],
        Student("Group 4", "104"): [result(3)],
    }
    changed, said = fill(MOODLE, marked)
    assert {i: cell for (i, j), cell in changed.items() if j == 4} == {
        1: "100.00",
        2: "66.67",
        3: "0.00",
    }
    assert changed.keys() == {(i, j) for i in (1, 2, 3) for j in (4, 9)}
    assert changed[2, 9] == "Good<p>Marked by wlkit: 2 of 3.</p><p>q2: x &lt;b&gt;</p>"
    assert "Nothing was handed in by: '=No Show" in said and "matches: 'work.ipynb'" in said
    assert fill(MOODLE.replace("Good", changed[2, 9]), marked)[0].get((2, 9)) is None


def test_group_work_is_joined_on_the_group_and_never_on_its_number(fill):
    marked = {Student("Team 1", "9"): [result(1)], Student("Team 2", "7"): [result(3)]}
    assert fill(GERMAN, marked)[0] == {(1, 4): "3,33", (2, 4): "3,33", (3, 4): "10,00"}


def test_canvas_gradebook(fill):
    marked = {
        Student("oazoë", "11"): [result(1), result(3, is_late=True)],
        Student("twina", "12"): [result(3)],
        Student("twina", "13"): [result(0)],
        Student("ns"): [Result("a.pdf", "not opened")],
    }
    changed, said = fill(CANVAS, marked, "lab 1")
    assert changed == {(3, 6): "2.00", (4, 6): "6.00", (5, 6): "0.00"}
    assert "late from: \"O'A, Zoë" in said and "could be marked for: 'Show, No" in said
    with pytest.raises(ValueError, match=r"'Quiz \(70\)', 'Lab 1 \(71\)'.*--assignment"):
        fill(CANVAS, marked)


def test_everyone_is_marked_out_of_the_same_lessons(fill):
    marked = {Student("a", "11"): [result(3), result(2, "02")], Student("b", "12"): [result(3)]}
    assert fill(CANVAS, marked, "Lab 1")[0] == {(3, 6): "6.00", (4, 6): "3.60"}
    assert fill(CANVAS, marked, "Lab 1", ["01"])[0] == {(3, 6): "6.00", (4, 6): "6.00"}


def test_from_the_zip_to_the_upload(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    work = notebook("# 10 · Stability", "critical_rate = 0.5")
    (tmp_path / "c.zip").write_bytes(zipped({"Zoë O'A_101_assignsubmission_file/a.ipynb": work}))
    (tmp_path / "r.csv").write_text(MOODLE, "utf-8-sig")
    (tmp_path / "mine.csv").write_text("a,b,c\n1,2,3\n")
    grade = ["grade", "c.zip", "--out=marks.csv"]
    for options, message in [
        (["--roster=r.csv"], "needs a --gradebook"),
        (["--roster=r.csv", "--gradebook=r.csv"], "is an input"),
        (["--roster=r.csv", "--gradebook=mine.csv"], "a copy of the roster"),
        (["--roster=mine.csv", "--gradebook=up.csv"], "neither Moodle's"),
    ]:
        assert main([*grade, *options]) == 2 and message in capsys.readouterr().err
    assert main([*grade, "--roster=r.csv", "--gradebook=up.csv"]) == 0
    grades = [row[4] for row in cells((tmp_path / "up.csv").read_text("utf-8"))]
    assert grades == ["Grade", "50.00", "", "", "40.00"]
