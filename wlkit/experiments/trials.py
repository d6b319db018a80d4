"""Comparing methods over several seeds. True labels stay here; methods get weak ones."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
from sklearn.base import clone

from wlkit import labels, metrics
from wlkit._checks import check_choice, method_in
from wlkit.datasets import Dataset
from wlkit.methods import Supervised
from wlkit.training import Estimator, Learner

SIMULATORS = {"present": labels.single_positive, "absent": labels.complementary}


def compare(
    models: Mapping[str, Estimator],
    data: Dataset,
    kind: str,
    seeds: Iterable[int] = range(5),
    test_size: float = 0.2,
    **simulator: Any,
) -> pd.DataFrame:
    """Test metrics with a row for each seed and method.

    A seed fixes the split, the weak labels (`kind` is "present" or "absent") and the training,
    and all the methods share them. `Supervised` alone is given clean labels, as the column
    `clean_labels` shows. Further arguments, such as `weights`, go to the simulator.
    A model may be a pipeline that ends in a method.
    """
    rows = []
    for about, model, train, known, test in _trials(
        models, data, kind, seeds, test_size, simulator
    ):
        rows.append(about | evaluate(model.fit(train.X, known), test))
    return pd.DataFrame(rows)


def follow(
    models: Mapping[str, Learner],
    data: Dataset,
    kind: str,
    seeds: Iterable[int] = range(5),
    test_size: float = 0.2,
    **simulator: Any,
) -> pd.DataFrame:
    """As `compare`, with a row for every epoch: the method's history beside the test metrics.

    `kept` marks the epoch that the method kept, without seeing those metrics.
    """
    for name, model in models.items():
        if not isinstance(model, Learner):
            raise ValueError(f"{name} has no epochs to follow. Leave it out, or use compare.")
    tables = []
    for about, model, train, known, test in _trials(
        models, data, kind, seeds, test_size, simulator
    ):
        tested = [about | evaluate(model, test) for _ in model.fit_epochs(train.X, known)]
        table = pd.DataFrame(tested).join(model.history_.reset_index())
        tables.append(table.assign(kept=table["epoch"] == model.epoch_))
    return pd.concat(tables, ignore_index=True)


def summary(results: pd.DataFrame, *columns: str, by: str | list[str] = "method") -> pd.DataFrame:
    """Each of `columns` as "mean ± standard deviation" over the seeds, for reading."""

    def spread(values: pd.Series) -> str:
        if values.isna().all():
            return "-"
        size = results[values.name].abs().max()  # one precision for the whole column
        places = 0 if size >= 100 or values.dtype.kind == "i" else 3 if size < 5 else 1
        mean = f"{values.mean():.{places}f}"
        return f"{mean} ± {values.std():.{places}f}" if values.count() > 1 else mean

    return results.groupby(by, sort=False)[list(columns or ["average_precision"])].agg(spread)


def evaluate(model: Estimator, test: Dataset) -> dict[Any, float]:
    scores = model.decision_function(test.X)
    return metrics.report(test.Y, scores, method_in(model).decide(scores)).to_dict()


def labels_for(model: Estimator, Y: pd.DataFrame, weak: pd.DataFrame) -> pd.DataFrame:
    """The weak labels, unless `model` is the ceiling."""
    return labels.full(Y) if isinstance(method_in(model), Supervised) else weak


def seeded(model: Any, seed: int) -> Any:
    """An unfitted copy that uses `seed`, and shows no progress bar of its own."""
    copy = clone(model)
    wanted = {"random_state": seed, "progress": False}
    own_names = {name: name.rpartition("__")[2] for name in copy.get_params()}  # in a pipeline too
    return copy.set_params(**{k: wanted[own] for k, own in own_names.items() if own in wanted})


def simulate_quietly(Y: pd.DataFrame, kind: str, seed: int, **simulator: Any) -> pd.DataFrame:
    """Weak labels, for a caller that reports the rows without any in its own way."""
    check_choice("kind", kind, SIMULATORS)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return SIMULATORS[kind](Y, random_state=seed, **simulator)


def _trials(
    models: Mapping[str, Any],
    data: Dataset,
    kind: str,
    seeds: Iterable[int],
    test_size: float,
    simulator: dict[str, Any],
) -> Iterator[tuple[dict[str, Any], Any, Dataset, pd.DataFrame, Dataset]]:
    check_choice("kind", kind, SIMULATORS)
    if not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must list the seeds, such as range({seeds!r}).")
    for seed in seeds:
        train, test = data.split(test_size, random_state=seed)
        weak = SIMULATORS[kind](train.Y, random_state=seed, **simulator)
        for name, model in models.items():
            known = labels_for(model, train.Y, weak)
            about = {"method": name, "seed": seed, "clean_labels": known is not weak}
            yield about, seeded(model, seed), train, known, test
