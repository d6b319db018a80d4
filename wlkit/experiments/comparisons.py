"""Comparing methods over several seeds. True labels stay here; methods get weak ones."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wlkit import metrics
from wlkit._checks import check_choice, first_few
from wlkit._trials import SIMULATORS, as_method, labels_for, method_in, seeded
from wlkit.datasets import Dataset, object_weights
from wlkit.models import key_of
from wlkit.training import Estimator, Learner


def compare(
    models: Mapping[str, Any],
    data: Dataset,
    kind: str,
    seeds: Iterable[int] = range(5),
    test_size: float | None = 0.2,
    **simulator: Any,
) -> pd.DataFrame:
    """Test metrics with a row for each seed and method.

    A seed fixes the split, the weak labels (`kind` is "present" or "absent") and the training,
    and all the methods share them. `Supervised` alone is given clean labels, as the column
    `clean_labels` shows. Further arguments, such as `weights`, go to the simulator. A table
    of weights has a row for each row of `data`; "size" and "location" ask for VOC's or COCO's.
    With the kind "observed", nothing is simulated, and the methods learn from `data.weak`.
    A model may be a pipeline that ends in a method. A plain scikit-learn classifier is a baseline:
    it takes unknown labels for absent if some are present, and otherwise for present.
    """
    rows, trials = [], _trials(models, data, kind, seeds, test_size, simulator)
    for about, model, train, known, test in trials:
        rows.append(about | evaluate(model.fit(train.X, known), test))
    results = pd.DataFrame(rows)
    results.attrs["keys"] = {name: key_of(method_in(as_method(m))) for name, m in models.items()}
    return results


def follow(
    models: Mapping[str, Learner],
    data: Dataset,
    kind: str,
    seeds: Iterable[int] = range(5),
    test_size: float | None = 0.2,
    **simulator: Any,
) -> pd.DataFrame:
    """As `compare`, with a row for every epoch: the method's history beside the test metrics.

    `kept` marks the epoch that the method kept, without seeing those metrics.
    """
    for name, model in models.items():
        if not isinstance(model, Learner):
            raise ValueError(f"{name} has no epochs to follow. Leave it out, or use compare.")
    tables, trials = [], _trials(models, data, kind, seeds, test_size, simulator)
    for about, model, train, known, test in trials:
        tested = [about | evaluate(model, test) for _ in model.fit_epochs(train.X, known)]
        table = pd.DataFrame(tested).join(model.history_.reset_index())
        tables.append(table.assign(kept=table["epoch"] == model.epoch_))
    return pd.concat(tables, ignore_index=True)


def evaluate(model: Estimator, test: Dataset) -> dict[Any, float]:
    scores = model.decision_function(test.X)
    return metrics.report(test.Y, scores, method_in(model).decide(scores)).to_dict()


def _trials(
    models: Mapping[str, Any],
    data: Dataset,
    kind: str,
    seeds: Iterable[int],
    test_size: float | None,
    simulator: dict[str, Any],
) -> Iterator[tuple[dict[str, Any], Any, Dataset, pd.DataFrame, Dataset]]:
    check_choice("kind", kind, [*SIMULATORS, "observed"])
    if kind == "observed" and data.weak is None:
        raise ValueError(
            f"{data.name} has no tags that people gave. Simulate some with 'present' or 'absent', "
            "or give them as Dataset(X, Y, weak=...)."
        )
    if kind == "observed" and simulator:
        raise ValueError(f"'observed' simulates nothing. Leave out {first_few(list(simulator))}.")
    if not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must list the seeds, such as range({seeds!r}).")
    models = {name: as_method(model) for name, model in models.items()}
    weights: Any = simulator.get("weights")
    if kind == "present" and isinstance(weights, str):
        weights = object_weights(data, weights)
    if np.ndim(weights) == 2 and len(weights) != len(data):
        raise ValueError(f"weights has {len(weights):,} rows, but the data has {len(data):,}.")
    for seed in seeds:
        train, test = data.split(test_size, random_state=seed)
        if np.ndim(weights) == 2:  # the same seed divides its rows in the same way
            by_row = replace(data, X=pd.DataFrame(weights)).split(test_size, random_state=seed)
            simulator = simulator | {"weights": by_row[0].X}
        weak = train.weak
        if kind != "observed":
            weak = SIMULATORS[kind](train.Y, random_state=seed, **simulator)
        for name, model in models.items():
            known = labels_for(model, train.Y, weak)
            about = {"method": name, "seed": seed, "clean_labels": known is not weak}
            yield about, seeded(model, seed, kind != "observed"), train, known, test
