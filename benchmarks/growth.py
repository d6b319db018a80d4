"""How much memory do many labels, or many rows, take?

Each figure is a fresh process's peak beyond its imports and its input, with any model that it
loads. Fails outside the limit below. About two minutes.
"""

import multiprocessing
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from reading import cost_here

import wlkit
from wlkit import review

LABELS, MOST_MEGABYTES = 2000, 1000
ROWS = {"MIME scores": 1024, "missing tags": 20_000, "SMILE sets up": 20_000}


def made(rows: int, labels: int = LABELS) -> tuple[np.ndarray, np.ndarray]:
    rng, weak = np.random.default_rng(0), np.full((rows, labels), 0, np.int8)
    weak[np.arange(rows), rng.integers(0, labels, rows)] = 1
    return rng.standard_normal((rows, 50), np.float32), weak


def save_models(folder: Path) -> None:
    warnings.simplefilter("ignore", UserWarning)
    X, weak = made(64)
    models = {
        "mime": wlkit.MIME(epochs=1, progress=False),
        "an": wlkit.AN(),
        "floor": wlkit.LabelFrequency(),
    }
    models["auto"] = wlkit.AutoLearner(time_budget=5)
    for name, model in models.items():
        model.fit(X, weak).save(folder / name)
    wlkit.calibrate(models["an"], X, weak).save(folder / "calibrated")


def megabytes(task: str, model: Path) -> float:
    X, weak = made(ROWS[task], 10 if task == "SMILE sets up" else LABELS)
    load = wlkit.load  # which imports the rest
    work = {
        "MIME scores": lambda: load(model).decision_function(X),
        "missing tags": lambda: review.missing_tags(load(model), X, weak),
        "SMILE sets up": lambda: wlkit.SMILE().fit_epochs(X, weak),
    }
    return cost_here(work[task])[1]


def main(folder: Path) -> int:
    tasks = [("MIME scores", "mime"), ("SMILE sets up", "smile")]
    tasks += [("missing tags", name) for name in ("an", "mime", "floor", "auto", "calibrated")]
    failures = 0
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        fresh.apply(save_models, (folder,))
        for task, name in tasks:
            used = fresh.apply(megabytes, (task, folder / name))
            print(f"{task}, {ROWS[task]:,} rows, {name}: {used:.0f} MB", flush=True)
            failures += used > MOST_MEGABYTES
    return failures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
