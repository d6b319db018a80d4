"""Write the samples of the first release. It refuses to run with any other wlkit.

git worktree add ../first deb7693
cd tests && PYTHONPATH=../../first python -m released.write
"""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pandas as pd
import torch
from scipy import sparse

import wlkit
from released import cases, interface
from released.cases import SAMPLES
from wlkit.cli import main


def check_the_release_is_imported():
    for path in Path(wlkit.__file__).parent.rglob("*.py"):
        name = path.relative_to(Path(wlkit.__file__).parents[1]).as_posix()
        assert path.read_bytes() == subprocess.check_output(["git", "show", f"deb7693:{name}"])


def write_json(name, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (SAMPLES / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def models():
    outcomes = {}
    for name in cases.CASES:
        model, X, weak = cases.case(name)
        model.fit(X, weak).save(SAMPLES / "models" / f"{name}.safetensors")
        outcomes[name] = cases.outcome(model, X) | {"answers": model.predict(X[:6]).tolist()}
    write_json("outcomes.json", outcomes)


def checkpoints():
    for name in cases.RESUMED:
        model, X, weak = cases.case(name)
        model.set_params(checkpoint=SAMPLES / "checkpoints" / f"{name}.safetensors")
        cases.watched(model.set_params(checkpoint_minutes=0), stop_at=2.5)
        with suppress(InterruptedError):
            model.fit(X, weak)


def caches():
    from wlkit.datasets import benchmarks, files  # made data takes the place of two benchmarks

    wlkit.extract_features(cases.PHOTOS[:2], **cases.EXTRACTION)
    made = {"scene": cases.TABLE.to_numpy(), "tmc2007": sparse.csr_matrix(cases.TABLE)}
    for name, X in made.items():
        benchmark = replace(benchmarks.BENCHMARKS[name], read=lambda _, X=X: (X, cases.Y))
        patched = mock.patch.dict(benchmarks.BENCHMARKS, {name: benchmark})
        with patched, mock.patch.object(files, "find"):
            wlkit.datasets.load(name)


def own_data():
    os.chdir(SAMPLES)
    truth = wlkit.course.help_desk("messages.csv", rows=30)
    options = ["--present=topic", "--id=ticket", "--cardinality=1.6"]
    main(["fit", "messages.csv", *options, "--out=models/command.safetensors"])
    main(["predict", "models/command.safetensors", "messages.csv", "--out=predictions.csv"])
    X, _ = wlkit.datasets.read_table("messages.csv", "topic", id="ticket")
    rows = wlkit.review.draw_audit(X, "audit.csv", size=5, random_state=0)
    sheet = pd.read_csv("audit.csv")
    sheet["all true labels"] = ["; ".join(truth.columns[truth.iloc[row] == 1]) for row in rows]
    wlkit.review.write_csv(sheet, "audit.csv")


def students_notebook():
    """The student version of a lesson, with the solution typed into its exercise."""
    name = "14_your_own_data.ipynb"
    with tempfile.TemporaryDirectory() as folder:
        main(["course", f"{folder}/student", "--student"])
        main(["course", f"{folder}/solved"])
        own, solved = (
            json.loads(Path(folder, v, name).read_bytes()) for v in ("student", "solved")
        )
    (exercise,) = (c for c in own["cells"] if "exercise" in c["metadata"].get("tags", []))
    (solution,) = (c for c in solved["cells"] if "solution" in c["metadata"].get("tags", []))
    exercise["source"] = solution["source"][1:]
    (SAMPLES / "submissions").mkdir()
    (SAMPLES / "submissions" / name).write_text(json.dumps(own))


if __name__ == "__main__":
    check_the_release_is_imported()
    torch.set_num_threads(1)
    shutil.rmtree(SAMPLES, ignore_errors=True)
    SAMPLES.mkdir()
    os.environ["WLKIT_CACHE"] = str(SAMPLES / "cache")
    write_json("interface.json", interface.describe())
    models()
    checkpoints()
    caches()
    wlkit.experiments.reproduce("nmcb", out=SAMPLES / "reproduction", **cases.REPRODUCTION)
    for table in (SAMPLES / "reproduction").glob("table-*"):
        table.unlink()
    own_data()
    students_notebook()
