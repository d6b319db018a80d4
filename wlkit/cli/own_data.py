"""`wlkit fit` and `wlkit predict`."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from wlkit._reading import existing
from wlkit.auto.auto_learner import AutoLearner
from wlkit.datasets import read_table
from wlkit.images import ImageSet
from wlkit.models import load
from wlkit.review import missing_tags, report, write_csv

TAG_OPTIONS = ("present", "absent", "tag_separators")


def fit(
    table: str,
    out: str,
    cardinality: float | None,
    time_budget: float | None,
    seed: int,
    kind: list[str],
    **reading: Any,
) -> None:
    _check_outputs([out], [table])
    if not (Path(table).expanduser().is_dir() or reading["present"] or reading["absent"]):
        raise ValueError("Name the column of tags with --present, --absent or both.")
    kinds = {name: value for name, _, value in (pair.rpartition("=") for pair in kind)}
    X, weak = read_table(table, kinds=kinds, **_given(reading))
    _check_outputs([out], _photos(X))
    print(report(X, weak), end="\n\n", flush=True)
    model = AutoLearner(cardinality=cardinality, time_budget=time_budget, random_state=seed)
    model.fit(X, weak)
    remembered = {key: reading[key] for key in (*TAG_OPTIONS, "id", "encoding")}
    model.read_with_ = remembered | getattr(X, "attrs", {})
    model.save(out)
    print(f"{model.explain()}\n\nThe model is in {out}")


def predict(model: str, table: str, out: str, missing: str | None, **reading: Any) -> None:
    outputs = [path for path in (out, missing) if path is not None]
    _check_outputs(outputs, [model, table])
    fitted = load(model)
    first = getattr(fitted, "read_with_", {})
    if existing(table).is_dir() != (fitted.input_ != "table"):
        wanted = "a spreadsheet" if fitted.input_ == "table" else "a folder of photos"
        raise ValueError(f"{model} was fitted on {wanted}. Give it one.")
    if missing and fitted.input_ == "table":
        if not (first.get("present") or first.get("absent")):
            raise ValueError("--missing needs a model from `wlkit fit`, which names the tags.")
        reading |= {key: first[key] for key in TAG_OPTIONS}
    labels = fitted.label_names_ if missing else None
    X, weak = read_table(table, labels=labels, like=fitted, **_given(reading))
    _check_outputs(outputs, _photos(X))

    logits = fitted.decision_function(X)
    names, yes = np.array(list(map(str, fitted.label_names_))), fitted.decide(logits) == 1
    result = pd.DataFrame(expit(logits.astype(float)).round(4), weak.index, names)
    answers = []
    for scores, chosen in zip(logits, yes, strict=True):
        best_first = np.argsort(-scores[chosen], kind="stable")
        answers.append("; ".join(names[chosen][best_first]))
    result.insert(0, "predicted labels", answers, allow_duplicates=True)
    write_csv(result, out)
    if hasattr(fitted, "assumption"):
        print(fitted.assumption())
    print(f"The predictions for {len(result):,} rows are in {out}")
    if missing:
        write_csv(missing_tags(fitted, X, weak, top=max(100, len(weak))).round(4), missing)
        print(f"The tags that are probably missing are in {missing}")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _photos(X: Any) -> list[Any]:
    cells = X.sources if isinstance(X, ImageSet) else X.loc[:, X.dtypes == "object"].to_numpy().flat
    return [cell for cell in cells if isinstance(cell, Path)]


def _check_outputs(outputs: list[str], inputs: list[Any]) -> None:
    paths = [Path(output).expanduser().resolve() for output in outputs]
    if len(set(paths)) < len(paths):
        raise ValueError("--out and --missing are the same file. Give each its own name.")
    for path in filter(Path.exists, paths):
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder. Give the output a file name.")
        for source in map(os.path.expanduser, inputs):
            if os.path.exists(source) and path.samefile(source):
                raise ValueError(f"{path} is an input, and would be lost. Give another name.")
