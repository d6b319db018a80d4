"""Are sixty submissions of lesson 03, some of them broken, marked within ten minutes?

They come as Moodle's zip, and every setting is the default. Fails if it takes longer, or if any
student's total is not the one that their notebook was written to earn.
"""

import copy
import json
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import pandas as pd

from wlkit.cli import main as wlkit
from wlkit.course import lessons
from wlkit.experiments import records

MOST_SECONDS = 600
check = "wlkit.check('{0}', {0})".format
# How many students hand in each kind, a cell that they add at the end, and the total that is due.
KINDS = {
    "right": (30, "", 4),
    "magic and Drive": (6, "%matplotlib inline\nfrom google.colab import drive", 4),
    "wrong at the last": (6, f"ramp = lambda epoch, length, beta: 0\n{check('ramp')}", 3),
    "syntax error": (4, "def mix(x, candidates, lam, partner)\n    return x", 4),
    "endless cell": (4, "while True:\n    print('more')", 4),
    "endless answer": (3, f"def consistency(*_):\n    while True: pass\n{check('consistency')}", 3),
    "crash": (3, "import os\nos._exit(1)", 4),
    "more training": (2, "wlkit.NMCB(epochs=10**6).fit(train.X, weak)", 4),
    "cut short": (2, "", 0),
}


def answered() -> lessons.Notebook:
    """The whole lesson, training included, with its solutions typed in as the student's own."""
    lesson = lessons.lessons()["03_mixup_and_nmcb.ipynb"]
    for cell in lesson["cells"]:
        if lessons.tagged(cell, "solution"):
            cell.update(metadata={}, source=lessons.text_of(cell).partition("\n")[2])
    return lesson


def main() -> int:
    lesson, due = answered(), list[int]()
    with tempfile.TemporaryDirectory() as name:
        inbox, marks, book = (f"{name}/{file}" for file in ("class.zip", "marks.csv", "book.csv"))
        with zipfile.ZipFile(inbox, "w") as archive:
            for kind, (count, code, total) in KINDS.items():
                work = copy.deepcopy(lesson)
                work["cells"].append({"cell_type": "code", "source": code})
                text = json.dumps(work)[: 5000 if kind == "cut short" else None]
                for _ in range(count):
                    archive.writestr(f"{kind}_{len(due)}_assignsubmission_file/03.ipynb", text)
                    due.append(total)
        start = time.perf_counter()
        wlkit(["grade", inbox, "--out", marks, "--gradebook", book])
        seconds = time.perf_counter() - start
        totals = pd.read_csv(Path(book)).sort_values("id")["total"]
    right = int((totals == due).sum())
    print(records.environment()["hardware"])
    print(f"{len(due)} submissions in {seconds:.0f} s; {right} totals are as due")
    return int(seconds > MOST_SECONDS or right < len(due))


if __name__ == "__main__":
    sys.exit(main())
