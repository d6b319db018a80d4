"""A platform's own file comes back with the marks in it, and nothing else to change."""

import csv
import io
import re

import pytest
from submissions import notebook, zipped

from wlkit.cli import main
from wlkit.course.grading import reports, rosters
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
        totals = reports.totals(marked, lessons or reports.common_lessons(marked))
        said = "\n".join(rosters.fill(roster, totals))
        rosters.write_roster(roster, tmp_path / "out.csv")
        written = (tmp_path / "out.csv").read_bytes().decode()
        before, after = cells(text), cells(written)
        columns = [before[0].index(name) for name in after[0]]
        assert "Section" in text or after[0] == before[0]
        pairs = {
            (i, j): (old[j], new[k])
            for i, (old, new) in enumerate(zip(before, after, strict=True))
            for k, j in enumerate(columns)
        }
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
    assert "Nothing was handed in by: '=No Show" in said and "matches: 'Group 4'" in said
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


def worksheet(*people, after=("Feedback comments",), text=""):
    """Moodle's. Each person is a group or None, then a status, and whether it can be graded."""
    header = ["Identifier", "Full name", "Status", "Group", "Grade", "Maximum Grade"]
    header += ["Grade can be changed", "Last modified (submission)", "Online text"]
    rows = [[*header, "Last modified (grade)", *after]]
    for i, (group, status, can_change) in enumerate(people, 1):
        ends = [
            "Skill 1.10: No outcome" if name.startswith(("Out", "Lern")) else "" for name in after
        ]
        start = [f"Participant {i}", f"Person {'ABCD'[i - 1]}", status, group, "", "30.00"]
        rows.append([*start, can_change, "Monday, 2 March 2026, 9:05 AM", text, "-", *ends])
    if people[0][0] is None:
        rows = [row[:3] + row[4:] for row in rows]
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


ALONE = (None, "Submitted for grading", "Yes")
FIRST = {Student("Person A", "1"): [result(2)]}


@pytest.mark.parametrize(
    ("group", "folder"),
    [
        ("Tue 10:00", "Tue 1000"),
        ("Lab A/1", "Lab A1"),
        ("Ada's team", "Adas team"),
        ("R&D", "Ramp;D"),
        ("Team 1.1", "Team 1.1"),
    ],
)
def test_a_group_is_found_without_what_moodle_deletes_from_its_name(group, folder, fill):
    text = worksheet(*((name, "Submitted", "Yes") for name in (group, group, "Team 11")))
    changed = fill(text, {Student(folder, "3"): [result(2)]})[0]
    assert {i: cell for (i, j), cell in changed.items() if j == 4} == {1: "20.00", 2: "20.00"}


def test_older_moodle_has_a_folder_for_each_member(fill):
    text = worksheet(*((name, "Submitted", "Yes") for name in ("Red", "Red", "Tue 10:00", "Blue")))
    marked = {
        Student("Red-Person A", "1"): [result(2)],
        Student("Red-Participant", "2"): [result(2)],  # when marking is blind
        Student("Tue 1000-Person C", "3"): [result(1)],
        Student("Person 4", "4"): [result(3)],  # a group that is not in the worksheet
    }
    grades = {i: cell for (i, j), cell in fill(text, marked)[0].items() if j == 4}
    assert grades == {1: "20.00", 2: "20.00", 3: "10.00"}


def test_work_that_could_be_anothers_or_is_nobodys_is_an_error(fill):
    alike = worksheet(("Lab A/1", "", "Yes"), ("Lab A1", "", "Yes"))
    for text, students, message in [
        (alike, [Student("Lab A1", "5")], "any of the groups"),
        (worksheet(("Red", "", "Yes")), [Student("Red", "5"), Student("Red", "6")], "of both"),
        (worksheet(ALONE), [Student("Someone", "9")], "None of 'Someone' is in the roster"),
        (CANVAS.replace("Quiz (70)", "Notes"), [Student("x", "99")], "None of 'x'"),
        (CANVAS.partition('"')[0], [Student("x", "99")], "lists no students"),
    ]:
        with pytest.raises(ValueError, match=message):
            fill(text, {student: [result(3)] for student in students})


@pytest.mark.parametrize(
    ("after", "has_comments"),
    [
        (["Feedback comments", "Outcomes"], True),
        (["Feedback als Kommentar", "Lernziele"], True),
        (["Feedback als Kommentar"], True),
        (["Outcomes"], False),
        (["Lernziele"], False),
        ([], False),
    ],
)
def test_the_reasons_go_into_the_comments_and_never_into_the_outcomes(after, has_comments, fill):
    changed, said = fill(worksheet(ALONE, after=after), FIRST)
    assert list(changed) == ([(1, 3), (1, 9)] if has_comments else [(1, 3)])
    assert ("no column for comments" in said) != has_comments


@pytest.mark.parametrize("text", ["a" * 140_000, "<p>At 10:30,\n</p>" * 20_000], ids=len)
def test_a_long_online_text_is_kept(text, fill):
    assert list(fill(worksheet(ALONE, text=text), FIRST)[0]) == [(1, 3), (1, 9)]


def test_late_and_locked_students_are_listed(fill):
    text = worksheet(
        (None, "Submitted for grading - 2 days 3 hours late", "Yes"),
        (None, "Submitted for grading - 5 secs late - Graded", "No"),
        (None, "Submitted for grading - Extension granted until: 9 March 2026, 9:00 AM", "No"),
    )
    marked = {Student(f"Person {name}", str(i)): [result(3)] for i, name in enumerate("ABC", 1)}
    late, locked = fill(text, marked)[1].splitlines()
    assert "late" in late and re.findall(r"Person (.)", late) == ["A", "B"]
    assert "cannot be changed" in locked and re.findall(r"Person (.)", locked) == ["B", "C"]
    assert "late and locked rows yourself" in fill(GERMAN, {Student("Team 1", "9"): [result(1)]})[1]


@pytest.mark.parametrize("student", [Student("oazoe", "11"), Student("Zoë O'A")])
@pytest.mark.parametrize("names", ["Student", "LastName,FirstName"])
def test_canvas_gets_only_its_students_and_this_assignment(names, student, fill, tmp_path):
    name, gap = ('"O\'A, Zoë"', "") if names == "Student" else ("O'A,Zoë", ",")
    text = (
        f"{names},ID,SIS User ID,SIS Login ID,Section,Notes,Quiz (70),Lab 1 (71),Current Score\n"
        f"    Points Possible{gap},,,,,,5.00,6.00,(read only)\n{name},11,007,zo,One,Hi,4.50,,90\n"
    )
    fill(text, {student: [result(2)]}, "Lab 1")
    assert (tmp_path / "out.csv").read_text("utf-8") == (
        f"{names},ID,SIS User ID,SIS Login ID,Section,Lab 1 (71)\n"
        f"    Points Possible{gap},,,,,6.00\n{name},11,007,zo,One,4.00\n"
    )


def test_the_page_the_gradebook_and_the_upload_have_one_total_and_its_reasons(fill, tmp_path):
    marked = {
        Student("Person A", "1"): [result(3)],
        Student("Person B", "2"): [result(3), result(3, "14")],
        Student("Person C", "3"): [result(0, "00")],
        Student("Person D", "4"): [Result("a.pdf", "not opened: it is a document")],
    }
    changed = fill(worksheet(*[ALONE] * 4), marked, lessons=["01", "10"])[0]
    assert {i: cell for (i, j), cell in changed.items() if j == 3} == {1: "18.00", 2: "18.00"}
    totals = reports.totals(marked, ["01", "10"])
    reports.write_feedback(totals, tmp_path)
    book = reports.gradebook(totals)
    assert book["total"].tolist() == [3, 3, 0, 0] and set(book["out of"]) == {5}
    reasons = ["lesson 10 was not handed in", "14, which is not in", "00, which is not", "document"]
    for i, (reason, page) in enumerate(zip(reasons, sorted(tmp_path.glob("*.html")), strict=True)):
        shown = page.read_text("utf-8"), changed[i + 1, 9]
        assert all(reason in text for text in (*shown, book["notes"].iloc[i]))
        assert all(("3 of 5" if i < 2 else "could be marked") in text for text in shown)
    assert (
        "handed in lesson 01"
        in reports.totals(marked | {Student("E"): [result(1)]})[Student("Person C", "3")].notes[0]
    )


@pytest.mark.slow
def test_from_the_zip_to_the_upload(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    work = notebook("# 10 · Stability", "critical_rate = 0.5")
    files = {
        "Zoë O'A_101_assignsubmission_file/a.ipynb": work,
        "Zoë O'A_101_assignsubmission_onlinetext/onlinetext.html": b"<p>Here it is.</p>",
        "A Twin_102_assignsubmission_file/a.pdf": b"%PDF-1.4",
    }
    (tmp_path / "c.zip").write_bytes(zipped(files))
    (tmp_path / "r.csv").write_text(MOODLE, "utf-8-sig")
    (tmp_path / "other.csv").write_text(MOODLE.replace(" 10", " 20"), "utf-8")
    (tmp_path / "mine.csv").write_text("a,b,c\n1,2,3\n")
    grade = ["grade", "c.zip", "--out=marks.csv"]
    for options, message in [
        (["--roster=r.csv"], "needs a --gradebook"),
        (["--roster=r.csv", "--gradebook=r.csv"], "is an input"),
        (["--roster=r.csv", "--gradebook=mine.csv"], "a copy of the roster"),
        (["--roster=mine.csv", "--gradebook=up.csv"], "neither Moodle's"),
        (["--roster=other.csv", "--gradebook=up.csv"], "is in the roster"),
    ]:
        assert main([*grade, *options]) == 2 and message in capsys.readouterr().err
    assert main([*grade, "--roster=r.csv", "--gradebook=up.csv"]) == 0
    rows = cells((tmp_path / "up.csv").read_text("utf-8"))
    assert [row[4] for row in rows] == ["Grade", "50.00", "", "", "40.00"]
    assert [".ipynb file" in row[-1] for row in rows[1:3]] == [False, True]
