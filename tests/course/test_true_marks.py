"""A notebook that works for its student works for the marker."""

import json
import tempfile

import pandas as pd
import pytest
from submissions import handout, notebook

from wlkit.cli import main
from wlkit.course import lessons
from wlkit.course.grading import kernel

TITLE = "# 01 · Labels and metrics"
SHARE = "def share_below(s, j):\n    return (s < s[j]).sum() / (len(s) - 1)"
PRECISION = """def row_precision(y, scores):
    hits = y[(-scores).argsort()]
    return (hits.cumsum() / range(1, len(y) + 1))[hits == 1].mean()"""
OWN_LIST = 'labels = ["B", "A", "C", "D", "E"]\ncoverage_by_hand = labels.index("D") / len(labels)'
SAVED = """np.savez("example.npz", Y=data.Y.to_numpy(), ranks=[2, 4])
coverage_by_hand = (np.load("example.npz")["ranks"].max() - 1) / 5"""
ALL_RIGHT = notebook(TITLE, "from wlkit import labels", OWN_LIST, SHARE, PRECISION)
ONE_RIGHT = notebook(TITLE, "coverage_by_hand = 0.6")
FILES = {
    "again_11_101_01.ipynb": ONE_RIGHT,
    "again_11_102_01-1.ipynb": ALL_RIGHT,
    "late_12_103_01.ipynb": ONE_RIGHT,
    "late_LATE_12_104_01.ipynb": ALL_RIGHT,
    "saves_13_105_01.ipynb": handout("01", f"import numpy as np\n{SAVED}"),
    "shell_14_106_01.ipynb": notebook(
        TITLE,
        "!mkdir -p out",
        "open('out/a', 'w').write('0.6')\ncoverage_by_hand = float(open('out/a').read())",
        f"%%writefile mine.py\n{PRECISION}",
        "from mine import row_precision",
        "from helpers import share_below",
    ),
    "shell_14_107_helpers.py": SHARE.encode(),
    "shell_14_108_zmq.py": b"raise ImportError('this must not stop the kernel from starting')",
    "nosy_15_109_01.ipynb": notebook(TITLE, "from helpers import share_below"),
    "loop_16_110_01.ipynb": notebook(
        TITLE,
        "value = 0",
        SHARE + " + value",
        "wlkit.check('share_below', share_below)",
        "for value in (-1, 0, 1):\n    pass",
    ),
    "renames_18_112_01.ipynb": notebook(
        TITLE,
        "def row_precision(y, s):\n    while True: pass",
        PRECISION.replace("row_precision", "row_precision2"),
        "import wlkit\nwlkit.check('row_precision', row_precision2)",
        "coverage_by_hand = 0.8",
        "print(wlkit.check(answer={'a': 3}['a'] / 5, name='coverage_by_hand'))",
        "share_below = lambda s, j: 0",
        "wlkit.check('share_below', lambda s, j: (s < s[j]).mean())",
    ),
    "reuses_19_113_01.ipynb": notebook(
        TITLE,
        f"import numpy as np, wlkit\n{PRECISION}\nwlkit.check('row_precision', row_precision)",
        "row_precision = row_precision(np.array([1, 0]), np.array([0.2, 0.1]))",
        "coverage_by_hand = 0.6\nwlkit.check('coverage_by_hand', coverage_by_hand)",
        "coverage_by_hand *= 100",
        f"{SHARE}\nwlkit.check('share_below', share_below)",
        "share_below = lambda s, j: 0\nwlkit.check('share_below', share_below)",
    ),
    "reuses_19_text.html": b"<p>Here is my work.</p>",
    "calls_17_111_01.ipynb": notebook(
        TITLE,
        "import wlkit\nfrom wlkit.metrics import coverage as depth",
        "found = depth([[1, 0, 0, 1, 0]], [[4, 5, 3, 2, 1]])\ncoverage_by_hand = found",
        "def row_precision(y, s):\n    return wlkit.metrics.average_precision([y], [s])",
        "share_below = lambda s, j: wlkit.metrics.weak_score([1 * (s == s[j]) * "
        "(__import__('numpy').arange(len(s)) == j)], [s])",
    ),
}


def read(path):
    return pd.read_csv(path, dtype={"lesson": str}, keep_default_na=False)


@pytest.mark.slow
def test_each_submission_gets_the_mark_that_it_earned(tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    for name, content in FILES.items():
        (inbox / name).write_bytes(content)
    outputs = [f"--out={tmp_path / 'marks.csv'}", f"--gradebook={tmp_path / 'book.csv'}"]
    assert main(["grade", str(inbox), *outputs]) == 0

    book = read(tmp_path / "book.csv").set_index("student")
    totals = {"again": 3, "late": 1, "saves": 1, "shell": 3, "nosy": 0, "loop": 1, "calls": 0}
    totals |= {"renames": 2, "reuses": 2}
    assert book["total"].to_dict() == totals and (book["flags"] == "").all()
    assert "late copy of lesson 01 (3 of 3)" in book.loc["late", "notes"]
    assert book.loc["shell", "notes"] == book.loc["reuses", "notes"] == ""
    marks = read(tmp_path / "marks.csv").set_index("file")
    assert marks.loc["late_LATE_12_104_01.ipynb", "status"].startswith("late")
    assert marks.loc["calls_17_111_01.ipynb", "reasons"].count("work it out yourself") == 3
    assert "K - 1" in marks.loc["renames_18_112_01.ipynb", "reasons"]  # the hint that they saw


@pytest.mark.slow
def test_every_solved_lesson_gets_full_marks(tmp_path):
    marked = {name: each for name, each in lessons.lessons().items() if lessons.exercises_of(each)}
    for name, lesson in marked.items():
        (tmp_path / name).write_text(json.dumps(lesson))
    assert main(["grade", str(tmp_path), f"--out={tmp_path / 'marks.csv'}"]) == 0
    marks = read(tmp_path / "marks.csv")
    assert len(marks) == len(marked) == 18
    assert marks["marks"].tolist() == marks["out of"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["a long folder for scratch files", "no kernel"])
def test_one_kernels_failure_costs_nobody_else(fault, tmp_path, monkeypatch):
    (inbox := tmp_path / "inbox").mkdir()
    (inbox / "ada.ipynb").write_bytes(ONE_RIGHT)
    if fault == "no kernel":
        (inbox / "ben").mkdir()
        (inbox / "ben" / "work.ipynb").write_bytes(ONE_RIGHT)
        lay_out = kernel._lay_out
        monkeypatch.setattr(
            kernel, "_lay_out", lambda work, workspace: lay_out(work, workspace) / workspace.folder
        )
    else:
        (scratch := tmp_path / ("t" * 99)).mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert main(["grade", str(inbox), f"--out={tmp_path / 'marks.csv'}"]) == 0
    marks = read(tmp_path / "marks.csv")
    assert marks["marks"][0] == 1 and marks["status"][1:].str.contains("kernel failed").all()
    assert len(marks) == 1 + (fault == "no kernel")
