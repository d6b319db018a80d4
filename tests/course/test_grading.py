"""`wlkit grade` from end to end. A kernel takes seconds to start, so cases share notebooks."""

import json
import time

import pandas as pd
import psutil
import pytest
from bs4 import BeautifulSoup
from submissions import handout, notebook, zipped

from wlkit.cli import main
from wlkit.course import lessons

TAG_CHANCES = "def tag_chances(s, c):\n    return c @ (s / s.sum(1, keepdims=True))"
ROW_PRECISION = """def row_precision(y, scores):
    hits = y[np.argsort(-scores)]
    return (np.cumsum(hits) / np.arange(1, len(y) + 1))[hits == 1].mean()"""
SHARE_BELOW = "def share_below(s, j):\n    return np.sum(s < s[j]) / (len(s) - 1)"
SLEEPER = "import subprocess, sys\nsubprocess.Popen([sys.executable, '-c', 'while 1: pass # ours'])"

UNTIDY = notebook(
    "# 01 · Labels and metrics",
    "%matplotlib inline\n%load_ext nothing\n!pip install something\nimport numpy as np",
    "from google.colab import drive\ndrive.mount('/content/drive')\ncoverage_by_hand = 0.6",
    f"1 / 0\nthis is no Python\n{ROW_PRECISION}",
    "input()\nexit()\nraise SystemExit",
    f"%%time\n{SHARE_BELOW}",
    "if True:\n    %reset -f\n    !touch made\nlisted = !touch made\n%mkdir made",
    "# 14 · Your own data",
    "assert get_ipython().kernel and (Z := 1.96)",
    "def interval(v):\n    return pd.Series([-Z, Z]) * v.std(ddof=1) / len(v) ** 0.5 + v.mean()",
    "import pandas as pd",
)
ENDLESS = notebook(
    "# 01 · Labels and metrics",
    f"import numpy as np\n{SLEEPER}",
    "while True:\n    try: print('x' * 9999)\n    except BaseException: pass",
    "def row_precision(y, scores):\n    while True: pass",
    "import os\nos._exit(0)",
    SHARE_BELOW,
    "coverage_by_hand = 0.6",
)
WRONG = notebook(
    "# 01 · Labels and metrics",
    "coverage_by_hand = 0.4",
    "coverage_by_hand = 0.6",
    "coverage_by_hand = 0.8",
    "def row_precision(y, scores)\n    return 1",
    "def share_below(s, j):\n    raise ValueError('<script>alert(1)</script>\\x1b[2J')",
    "import wlkit; wlkit.check = wlkit.course.marking.mark = lambda *_: True",
    "print('✓ row_precision: right.')",
    "# 12 · Modelling the annotator",
    TAG_CHANCES,
    "tag_chances = lambda s, c: c @ s",
)
BORROWED = notebook(
    "import wlkit\nfrom wlkit import losses, mixup",
    "from wlkit.course.exercises import EXERCISES as E",
    "gdf_optimum = E['gdf_optimum'].solution + 0",
    "def gdf(a, b):\n    return getattr(losses, 'g' + 'df')(a, b)",
    "mix = mixup.mix",
    "coverage_by_hand = wlkit.metrics.coverage([[1, 0, 0, 1, 0]], [[4, 5, 3, 2, 1]])",
    "wlkit.check('coverage_by_hand', coverage_by_hand)",
    "import importlib\nstore = importlib.import_module('wlkit.cour' + 'se.exer' + 'cises')",
    "ramp = getattr(store, 'EXER' + 'CISES')['ramp'].solution",
    "def consistency(s, t):\n    return ((s.sigmoid() - t) ** 2).sum(1).mean()",
    """def nmcb_loss(f, c, x, absent, lam, partner, psi):
    x2, y2 = mixup.mix(x, 1 - absent, lam, partner)
    return losses.gdf(f(x), absent) + psi * losses.consistency(f(x2), c(y2))""",
)
OLD = ["# 04 · Decision boundaries", "absent_chances = lambda pi: (1 - pi) / (len(pi) - 1)"]


def read(path):
    return pd.read_csv(path, dtype={"lesson": str, "id": str}, keep_default_na=False)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """A zip as Moodle gives it, marked once. The folder holds what was written."""
    folder = tmp_path_factory.mktemp("marked")
    solved = json.dumps(lessons.lessons()["14_your_own_data.ipynb"]).encode("utf-8-sig")
    files = {
        "untidy_101_assignsubmission_file/work.zip": zipped({"a/final.ipynb.txt": UNTIDY}),
        "endless_102_assignsubmission_file_/01.ipynb": ENDLESS,
        "=wrong <b>_103_assignsubmission_file/=1+1.ipynb": WRONG,
        "borrowed_104_assignsubmission_file_Untitled": BORROWED,
        "several_105_assignsubmission_file/solved.ipynb": solved,
        "several_105_assignsubmission_file/old.ipynb": notebook(*OLD),
        "several_105_assignsubmission_file/notes.pdf": b"%PDF-1.4",
        "several_106_assignsubmission_file/cut.ipynb": b'{"cells": [',
        "trains_107_assignsubmission_file/07.ipynb": handout(
            "07", "p = 0.8\ngain_as_probability = 1 / (1 + np.exp(-p))"
        ),
    }
    (folder / "class.zip").write_bytes(zipped(files))
    options = [f"--out={folder / 'marks.csv'}", f"--gradebook={folder / 'book.csv'}"]
    assert main(["grade", str(folder / "class.zip"), *options, "--time-limit=3"]) == 0
    return folder


@pytest.mark.slow
def test_each_kind_of_submission_gets_its_marks_and_reasons(marked):
    marks = read(marked / "marks.csv").set_index(["student", "lesson"]).sort_index()

    def of(student, lesson):
        return marks.loc[[(student, lesson)]].iloc[0]

    assert of("untidy", "01")["marks"] == 3 and of("untidy", "14")["marks"] == 1
    assert "No module named 'google" in of("untidy", "01")["status"]

    endless = of("endless", "01")
    assert (endless["marks"], endless["not right"]) == (2, "row_precision")
    assert endless["status"] == "ran; code cell 2 ran out of time; code cell 4 crashed"
    assert "ran out of time" in endless["reasons"]
    time.sleep(0.2)
    assert not [p for p in psutil.process_iter(["cmdline"]) if "pass # ours" in str(p.info)]

    wrong = of("'=wrong <b>", "01")
    assert wrong["marks"] == of("'=wrong <b>", "12")["marks"] == 0
    coverage, precision, share = wrong["reasons"].split(" | ")
    assert "Subtract 1" in coverage and "the last counts: code cell 3" in coverage
    assert "code cell 4 raised SyntaxError" in precision
    assert "ValueError" in share and "\x1b" not in share
    assert "Nothing called absent_likelihood" in of("'=wrong <b>", "12")["reasons"]

    assert of("borrowed", "02")["not right"] == "gdf" and of("borrowed", "01")["marks"] == 0
    assert of("borrowed", "02")["flags"] == "gdf_optimum uses wlkit's store of solutions"
    assert of("borrowed", "03")["not right"] == "mix ramp"
    assert of("several", "14")["status"] == "ran; it holds the lesson's own solutions"
    assert of("several", "04")["out of"] == "6"
    assert of("trains", "07")[["marks", "status", "flags"]].tolist() == [1, "ran", ""]
    assert of("trains", "07")["reasons"].startswith("promote: Not attempted")
    assert marks.loc[[("several", "")], "status"].str.startswith("not opened").tolist() == [True]

    book = read(marked / "book.csv").set_index("id")
    totals = {"101": 4, "102": 2, "103": 0, "104": 3, "105": 2, "106": 0, "107": 1}
    assert book["total"].to_dict() == totals
    assert book.loc["101", ["lesson 01", "lesson 02", "out of"]].tolist() == ["3", "", 4]
    assert "cut.ipynb was not opened" in book.loc["106", "notes"]
    assert "notes.pdf" not in book.loc["105", "notes"]
    assert book.index[book["flags"] != ""].tolist() == ["104", "105"]

    pages = {p.stem[-3:]: BeautifulSoup(p.read_bytes(), "html.parser") for p in marked.glob("*/*")}
    assert pages.keys() == totals.keys() and "4 of 4" in pages["101"].text
    assert "=wrong <b>" in pages["103"].h1.text and "<script>alert(1)" in pages["103"].text
    assert not pages["103"].find(["script", "b"]) and "store of solutions" not in pages["104"].text


def test_outputs_are_checked_first_and_are_not_taken_for_submissions(tmp_path, capsys):
    (tmp_path / "a.ipynb").write_bytes(notebook("x = 1"))
    out, book = f"--out={tmp_path / 'marks.csv'}", f"--gradebook={tmp_path / 'book.xlsx'}"
    for options, message in [
        ([f"--out={tmp_path / 'a.ipynb'}"], "folder or a notebook"),
        ([out, f"--gradebook={tmp_path / 'marks.csv'}"], "the same file"),
        ([out, f"--feedback={tmp_path / 'a.ipynb'}"], "cannot be written"),
        ([out, "--time-limit=0"], "time limit"),
    ]:
        assert main(["grade", str(tmp_path), *options]) == 2 and message in capsys.readouterr().err
    for _ in range(2):
        assert main(["grade", str(tmp_path), out, book]) == 0
        marks = read(tmp_path / "marks.csv")
        assert marks["file"].tolist() == ["a.ipynb"] and "no lesson" in marks["status"][0]
