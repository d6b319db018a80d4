"""The parts of marking that need no kernel: finding files, their owners, and what to run."""

import json
import re

import pytest
from submissions import notebook, zipped

from wlkit.course import lessons
from wlkit.course.grading import inbox, reports
from wlkit.course.grading.results import Result, read
from wlkit.course.grading.students import Student, students_of
from wlkit.course.judging import Verdict

WORK = notebook("# 01 · Labels and metrics", "coverage_by_hand = 0.6")


def problems(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return {file.path: file.problem for file in inbox.files_in(folder)}


def test_every_file_is_opened_or_named_with_the_reason(tmp_path):
    locked = bytearray(zipped({"a.ipynb": WORK}))
    locked[locked.rindex(b"PK\x01\x02") + 8] |= 1
    inner = {"x.ipynb": WORK, "__MACOSX/._x.ipynb": b"", ".ipynb_checkpoints/x.ipynb": WORK}
    found = problems(
        tmp_path,
        {
            "renamed.json": WORK.decode().encode("utf-16"),
            "zip.ipynb": zipped({"in\\again.ZIP": zipped(inner), "folder/": b""}),
            "empty.ipynb": b"",
            "list.ipynb": b'{"cells": [3]}',
            "script.py": b"x = {}",
            "work.rar": b"Rar!",
            "report.docx": zipped({"word/document.xml": b""}),
            "cut.zip": zipped(inner)[:80],
            "nothing.zip": zipped({}),
            "locked.zip": bytes(locked),
            "long.ipynb": notebook("x = 1\n" * 200_000),
        },
    )
    reasons = {
        "empty.ipynb": "damaged",
        "list.ipynb": "damaged",
        "script.py": "a script",
        "work.rar": "only zips",
        "report.docx": "a document",
        "cut.zip": "damaged",
        "nothing.zip": "empty",
        "locked.zip/a.ipynb": "password",
        "long.ipynb": "1 MB of code",
    }
    assert all(words in found.pop(path) for path, words in reasons.items())
    assert found == {"renamed.json": "", "zip.ipynb/in/again.ZIP/x.ipynb": ""}


def test_nbgraders_own_copies_are_no_submissions(tmp_path):
    names = ["release/ps1/a.ipynb", "source/ps1/a.ipynb", "submitted/ada/ps1/a.ipynb"]
    assert list(problems(tmp_path, {"c.zip": zipped(dict.fromkeys(names, WORK))})) == [
        "c.zip/submitted/ada/ps1/a.ipynb"
    ]


def test_a_zip_writes_nothing_and_one_that_is_too_large_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(inbox, "MB", 1000)
    deep = zipped({"a.ipynb": WORK})
    for _ in range(4):
        deep = zipped({"z.zip": deep})
    files = {
        "../../out.ipynb": WORK,
        f"{tmp_path}/root.ipynb": WORK,
        "large.zip": zipped({"zeros": bytes(200_001)}),
        "sum.zip": zipped({f"{i}.zip": zipped({"zeros": bytes(150_000)}) for i in range(2)}),
        "many.zip": zipped({str(i): b"" for i in range(2001)}),
        "deep.zip": deep,
        "last.zip": zipped({"a.ipynb": WORK}),
    }
    (folder := tmp_path / "a" / "b").mkdir(parents=True)
    found = problems(folder, {"c.zip": zipped(files)})
    assert found["c.zip/out.ipynb"] == found["c.zip/last.zip/a.ipynb"] == ""
    assert all("over 200 MB" in found[f"c.zip/{n}.zip"] for n in ("large", "sum.zip/1", "many"))
    assert "within 4 others" in found["c.zip/deep.zip/z.zip/z.zip/z.zip"]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["c.zip"]


@pytest.mark.parametrize(
    "owners",
    [
        {
            "c.zip/Zoë O'A_102_assignsubmission_file/01.ipynb": ("Zoë O'A", "102"),
            "c.zip/Zoë O'A_103_assignsubmission_file_/w.zip/a/01.ipynb": ("Zoë O'A", "103"),
            "c.zip/B B_7_assignsubmission_file_01_labels.ipynb": ("B B", "7"),
            "c.zip/Default group_assignsubmission_file/a.ipynb": ("Default group", ""),
        },
        {
            "submissions.zip/aa_123_4567_01_labels-1.ipynb": ("aa", "123"),
            "submissions.zip/aa_LATE_123_4568_w.zip/02.ipynb": ("aa", "123"),
            "submissions.zip/b--b-late_5_6_x.ipynb": ("b--b", "5"),
            "submissions.zip/c_c_late_77_888_x.ipynb": ("c_c", "77"),
            "submissions.zip/c_c_77_text.html": ("c_c", "77"),
            "submissions.zip/student2_9_10_x.ipynb": ("student2", "9"),
            "submissions.zip/LATE_anon_x7Qp2_456_x.ipynb": ("anon", "x7Qp2"),
        },
        {
            "c.zip/week 1/aa/01_labels.ipynb": ("aa", ""),
            "c.zip/week 1/aa/copy_2026_12_29.ipynb": ("aa", ""),
            "c.zip/week 1/b.b/w.zip/deep/01.ipynb": ("b.b", ""),
            "c.zip/week 1/cc.zip/01.ipynb": ("cc", ""),
        },
        {
            "all/aa_01_labels_and_metrics.ipynb": ("aa", ""),
            "all/aa lesson 2.ipynb": ("aa", ""),
            "all/student_07.ipynb": ("student_07", ""),
            "all/student_08.ipynb.txt": ("student_08", ""),
            "all/s2601001.ipynb": ("s2601001", ""),
            "all/01_labels.ipynb": ("01_labels", ""),
        },
        {"aa/01_labels.ipynb": ("aa", ""), "aa/02_complementary.ipynb": ("aa", "")},
        {
            "cc/lesson_10_20250301_v2.ipynb": ("cc", ""),
            "dd/stability_10_20250302_final.ipynb": ("dd", ""),
            "aa_01.ipynb": ("aa", ""),
            "aa_10.ipynb": ("aa", ""),
            "Copy of 10_stability - Ee.ipynb": ("Ee", ""),
            "hw_10_ff (1).ipynb": ("ff", ""),
            "week10/gg/10_stability.ipynb": ("gg", ""),
            "week1/gg/01.ipynb": ("gg", ""),
            "submissions (1).zip/hh_12_345_01.ipynb": ("hh", "12"),
        },
        {"c.zip/10_stability_aa.ipynb": ("aa", ""), "c.zip/10_stability_bb.ipynb": ("bb", "")},
        {
            "course/submitted/ada/ps1/01.ipynb": ("ada", ""),
            "course/submitted/ben/ps1/01.ipynb": ("ben", ""),
        },
        {
            "g.zip/Lab 0_ab123_attempt_2026-02-03-10-11-12_01_labels.ipynb": ("ab123", "ab123"),
            "g.zip/Lab 0_ab123_attempt_2026-02-04-09-00-00_01_labels.ipynb": ("ab123", "ab123"),
            "g.zip/Lab_0_cd456_attempt_2026-02-04-09-00-00.txt": ("cd456", "cd456"),
        },
        {"hw1_4480_90220_a.ipynb": ("hw1", "4480"), "hw1_4480_90221_b.ipynb": ("hw1", "4480")},
        {"aa/work.ipynb": ("aa", "")},
        {"aa/work.zip/01.ipynb": ("aa", "")},
    ],
)
def test_whose_each_file_is(owners):
    named = {path: re.findall(r"(?<!\d)(0[127]|10)(?!\d)", path) for path in owners}
    assert students_of({path: numbers or ["02"] for path, numbers in named.items()}) == owners


def steps(*cells):
    file = inbox.File("x", tuple(inbox.NotebookCell(True, cell) for cell in cells))
    return list(dict.fromkeys(s.code for s in read(file)[1].steps if hasattr(s, "code")))


def test_a_comment_adds_no_lesson_and_a_deleted_exercise_still_counts():
    def held(*cells):
        return read(inbox.File("x", tuple(inbox.NotebookCell(True, cell) for cell in cells)))[0]

    assert list(held("# 10 · Stability", "x = 1  # wlkit.check('gdf', gdf)")) == ["10"]
    assert len(held("# 04 · Decision boundaries", "absent_chances = 1")["04"]) == 6


@pytest.mark.parametrize(
    "paths",
    [
        ["Monday/Kim/01.ipynb", "Monday/Lev/01.ipynb", "Friday/Mia/01.ipynb"],
        ["Monday/kim_01.ipynb", "Monday/lev_01.ipynb", "Friday/mia_01.ipynb"],
        ["c.zip/Group 1.zip/Kim/01.ipynb", "c.zip/Group 1.zip/Lev/02.ipynb", "c.zip/Mia/01.ipynb"],
        ["Autumn/Monday/Kim.zip/01.ipynb", "Autumn/Monday/lev_01.ipynb", "Spring/Mia/01.ipynb"],
    ],
)
def test_a_folder_that_may_be_a_groups_is_refused(paths):
    with pytest.raises(ValueError, match=r"(?i)kim.*lev.*move its students'"):
        students_of({path: re.findall(r"0[12]", path) for path in paths})


@pytest.mark.parametrize(
    "own",
    [
        {"01_v1.ipynb": "01", "01_v2.ipynb": "01"},
        {"first.ipynb": "01", "second.ipynb": "02"},
        {"01_labels.ipynb": "01", "old/01_labels.ipynb": "01", "kim_01.ipynb": "01"},
        {"lesson 1/a.ipynb": "01", "02_complementary_labels/b.ipynb": "02"},
        {"work/01.ipynb": "01", "work/01_fixed.ipynb": "01"},
    ],
)
def test_one_students_untidy_folder_is_not_refused(own):
    held = {f"Kim/{path}": [number] for path, number in own.items()} | {"Lev/01.ipynb": ["01"]}
    assert set(students_of(held).values()) == {Student("Kim"), Student("Lev")}


@pytest.mark.parametrize(
    ("line", "is_ours"), [("#@title Solution", True), ("# @title Solution 1, my own", False)]
)
def test_a_solution_cell_is_known_by_its_whole_title(line, is_ours):
    assert inbox._notebook("a", notebook(f"{line}\nx = 1")).cells[0].is_solution == is_ours


@pytest.mark.parametrize(
    "name", [k for k, v in lessons.lessons().items() if lessons.exercises_of(v)]
)
def test_a_solved_lesson_is_marked_with_none_of_its_training(name):
    content = json.dumps(lesson := lessons.lessons()[name]).encode()
    held, plan = read(inbox._notebook(name, content))
    assert held == {name[:2]: lessons.exercises_of(lesson)}
    run = [step for step in plan.steps if hasattr(step, "code") and not step.imports]
    assert all(step.binds & {*plan.tries} for step in run)


def test_the_best_copy_counts_whatever_its_flags_and_every_student_gets_a_page(tmp_path):
    right, wrong, copied = Verdict(True), Verdict(False, "No."), Verdict(True, flag="is copied")
    copies = [(right, wrong), (copied, copied), (wrong, wrong)]
    results = [Result(f"{i}", "ran", "01", {"a": a, "b": b}) for i, (a, b) in enumerate(copies)]
    marked = {Student("../A"): results, Student("a"): results[1:], Student("x" * 300): results[2:]}
    book = reports.gradebook(reports.totals(marked))
    assert (
        book["total"].tolist() == [2, 2, 0]
        and "0 also holds lesson 01 (1 of 2)" in book.notes.iloc[0]
    )
    reports.write_feedback(reports.totals(marked), tmp_path / "pages")
    assert len({path.name.lower() for path in tmp_path.glob("pages/*.html")}) == 3
