"""Write the samples of a release, with that release's own code. It refuses any other wlkit.

git worktree add ../release COMMIT
cd tests/support && PYTHONPATH=../../../release python -m released.write COMMIT
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import torch

import wlkit
from released import cases, examples
from wlkit.cli import main

ROOT = Path(wlkit.__file__).parents[1]


def check_it_is_imported(release):
    for path in (ROOT / "wlkit").rglob("*.py"):
        name = path.relative_to(ROOT).as_posix()
        assert path.read_bytes() == subprocess.check_output(["git", "show", f"{release}:{name}"])


def write_json(name, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def models():
    outcomes = {}
    for name in cases.CASES:
        model, X, weak = cases.case(name)
        model.fit(X, weak).save(f"models/{name}.safetensors")
        outcomes[name] = cases.outcome(model, X) | {"answers": model.predict(X[:6]).tolist()}
    write_json("outcomes.json", outcomes)


def checkpoints():
    for name in cases.RESUMED:
        model, X, weak = cases.case(name)
        model.set_params(checkpoint=f"checkpoints/{name}.safetensors", checkpoint_minutes=0)
        cases.watched(model, stop_at=2.5)
        with suppress(InterruptedError):
            model.fit(X, weak)


def own_data():
    truth = wlkit.course.help_desk("messages.csv", rows=30)
    table, model = ["messages.csv", "--present=topic", "--id=ticket"], "models/command.safetensors"
    main(["audit", *table, "--size=8", "--out=audit.csv"])
    sheet = pd.read_csv("audit.csv")
    drawn = truth.to_numpy()[sheet["audit position"]]
    sheet["all true labels"] = ["; ".join(truth.columns[row == 1]) for row in drawn]
    wlkit.review.write_csv(sheet, "audit.csv")
    main(["fit", *table, "--cardinality=1.6", "--leave-out=audit.csv", "--out=plain"])
    main(["calibrate", "plain", "messages.csv", "audit.csv", f"--out={model}"])
    main(["predict", model, "messages.csv", "--out=predictions.csv"])
    os.remove("plain")


if __name__ == "__main__":
    check_it_is_imported(sys.argv[1])
    torch.set_num_threads(1)
    folder = cases.SAMPLES / sys.argv[1]
    folder.mkdir()
    os.chdir(folder)
    write_json("examples.json", examples.of_the_docs(ROOT))
    models()
    checkpoints()
    own_data()
    wlkit.experiments.reproduce("nmcb", out="reproduction", **cases.REPRODUCTION)
    for table in Path("reproduction").glob("table-*"):
        table.unlink()
