"""Comparing methods over several seeds. True labels stay here; methods get weak ones."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from wlkit._util.checks import check_choice, check_number, first_few, plain_number, warn
from wlkit._util.files import make_folder
from wlkit._util.fingerprints import fingerprint
from wlkit.datasets import Dataset, ImageSet, load, object_weights
from wlkit.datasets.trees import Surveys
from wlkit.experiments import runner
from wlkit.experiments.methods import as_method, by_name, key_of, labels_for, seeded
from wlkit.experiments.papers import user_inputs
from wlkit.experiments.trial import SIMULATORS, Trial
from wlkit.training import DivergenceError, Learner
from wlkit.training.pipelines import chosen_by_search


def compare(
    models: Mapping[str, Any],
    data: Any,
    kind: str,
    seeds: Iterable[int] = range(5),
    test_size: float | None = 0.2,
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    **simulator: Any,
) -> pd.DataFrame:
    """Test metrics, with a row for each data set, seed and method.

    A seed fixes the split, the weak labels and the training, and all the methods share them.
    `Supervised` alone is given clean labels, as the column `clean_labels` shows.

    Parameters
    ----------
    models : methods by name. Each may be a pipeline, or a search such as `GridSearchCV`, whose
        choices are in the columns `param_NAME`. A plain scikit-learn classifier is a baseline: it
        takes unknown labels for absent if some are present, and otherwise for present.
    data : a `Dataset`, a name or a file. A list or a dict of them adds the column `dataset`.
    kind : the weak label to simulate, "present" or "absent". With "observed", the methods learn
        from `data.weak`.
    out : a folder that keeps each finished fit, so that a second call goes on from there.
    jobs : the number of processes. By default a list of data sets gets every core (-1), and a
        single one stays in this process.
    simulator : arguments for the simulator, such as `weights`. A table of weights has a row for
        each row of `data`; "size" and "location" ask for VOC's or COCO's.

    Examples
    --------
    >>> results = compare(["an", "wan"], "discs", "present", seeds=range(2))
    >>> results["method"].tolist()
    ['an', 'wan', 'an', 'wan']
    """
    models = _methods(models)
    is_one = isinstance(data, Dataset | str | os.PathLike)
    if jobs is None:
        jobs = 1 if is_one else -1
    elif jobs != -1:
        check_number("jobs, unless it is -1,", jobs, at_least=1, whole=True)
    sets = [data] if isinstance(data, Dataset) else _datasets(data)
    runs = _runs(models, sets, kind, seeds, test_size, simulator, each_epoch=False)
    results = _results(runs, out, jobs)
    results = results.drop(columns="dataset") if is_one else results
    results.attrs["keys"] = {name: key_of(model) for name, model in models.items()}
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
    for name, model in (models := _methods(models)).items():
        if not isinstance(model, Learner):
            raise ValueError(f"{name} has no epochs to follow. Leave it out, or use compare.")
    runs = _runs(models, [data], kind, seeds, test_size, simulator, each_epoch=True)
    return _results(runs, out=None, jobs=1).drop(columns="dataset")


@dataclass(frozen=True)
class Comparison(runner.Run):
    """One method at one seed, which fixes the split, the weak labels and the training."""

    name: Any
    method: user_inputs.OwnMethod
    data: Dataset
    kind: str
    seed: int
    test_size: float | None
    simulator: dict[str, Any]
    each_epoch: bool

    def __str__(self) -> str:
        return f"{self.name} on {self.data.name}, seed {self.seed}"

    @property
    def is_long(self) -> bool:
        return isinstance(self.data.X, ImageSet)

    def perform(self, data: Dataset | None = None, device: str | None = None) -> runner.Record:
        train, test = self.data.split(self.test_size, random_state=self.seed)
        weak = train.weak if self.kind == "observed" else self._simulated(train)
        model = seeded(self.method.fresh(), self.seed, is_simulated=self.kind != "observed")
        known = labels_for(model, train.Y, weak)
        trial = Trial(model, known, train, test, test)
        about = {"seed": self.seed, "clean_labels": known is not weak}
        if not self.each_epoch:
            try:
                model.fit(train.X, known)
            except DivergenceError as error:  # the other fits go on
                return {"error": str(error)}
            chosen = {f"param_{k}": _storable(v) for k, v in chosen_by_search(model).items()}
            return {"rows": [about | trial.tested() | chosen]}
        tested = pd.DataFrame(about | trial.tested() for _ in model.fit_epochs(train.X, known))
        table = tested.join(model.history_.reset_index())
        return {"rows": table.assign(kept=table["epoch"] == model.epoch_).to_dict("records")}

    def _simulated(self, train: Dataset) -> pd.DataFrame:
        options = dict(self.simulator)
        if np.ndim(options.get("weights", ())) == 2:  # the same seed divides its rows alike
            by_row = replace(self.data, X=pd.DataFrame(options["weights"]))
            options["weights"] = by_row.split(self.test_size, random_state=self.seed)[0].X
        return SIMULATORS[self.kind](train.Y, random_state=self.seed, **options)


def _methods(given: Any) -> dict[Any, Any]:
    named = given if isinstance(given, Mapping) else by_name(given)
    return {name: as_method(source) for name, source in named.items()}


def _datasets(given: Any) -> list[Dataset]:
    names, users = user_inputs.sort_datasets(given)
    if not names:
        raise ValueError("data is empty. Give a Dataset, a name, or a list of them.")
    return [users[name].data if name in users else load(name) for name in names]


def _runs(
    models: Mapping[str, Any],
    sets: list[Dataset],
    kind: str,
    seeds: Iterable[int],
    test_size: float | None,
    simulator: dict[str, Any],
    each_epoch: bool,
) -> list[Comparison]:
    check_choice("kind", kind, [*SIMULATORS, "observed"])
    if not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must list the seeds, such as range({seeds!r}).")
    seeds = list(dict.fromkeys(map(plain_number, seeds)))
    methods = {name: user_inputs.for_workers(name, model) for name, model in models.items()}
    return [
        Comparison(name, method, data, kind, seed, test_size, options, each_epoch)
        for data in sets
        for options in [_simulator_for(data, kind, simulator, models)]
        for seed in seeds
        for name, method in methods.items()
    ]


def _simulator_for(
    data: Dataset, kind: str, simulator: dict[str, Any], models: Mapping[str, Any]
) -> dict[str, Any]:
    if isinstance(data, Surveys):
        if kind != "observed" or "supervised" in map(key_of, models.values()):
            raise ValueError(
                f"The training rows of {data.name} have no true labels. Use the kind 'observed', "
                "and leave out Supervised."
            )
    elif kind == "observed" and data.weak is None:
        raise ValueError(
            f"{data.name} has no tags that people gave. Simulate some with 'present' or 'absent', "
            "or give them as Dataset(X, Y, weak=...)."
        )
    if kind == "observed" and simulator:
        raise ValueError(f"'observed' simulates nothing. Leave out {first_few(list(simulator))}.")
    weights: Any = simulator.get("weights")
    if kind == "present" and isinstance(weights, str):
        return simulator | {"weights": object_weights(data, weights)}
    if np.ndim(weights) == 2 and len(weights) != len(data):
        raise ValueError(f"weights has {len(weights):,} rows, but the data has {len(data):,}.")
    return simulator


def _results(runs: list[Comparison], out: Any, jobs: int) -> pd.DataFrame:
    keys, store = [str(number) for number in range(len(runs))], None
    if out is not None:
        make_folder(folder := Path(out).expanduser())
        keys, store = _keys(runs), folder / "comparison.jsonl"
    wanted = dict(zip(keys, runs, strict=True))
    done, failures = runner.complete(wanted, store, runner.Machines(processes=jobs))
    if (failures and not done) or any(failure.endswith(runner.KILLED) for failure in failures):
        raise RuntimeError(f"{len(failures)} fits did not finish. The first is {failures[0]}")
    if failures:
        warn(
            f"{len(failures)} of {len(wanted)} fits diverged and have no row. One is {failures[0]}"
        )
    return pd.DataFrame(
        {"dataset": run.data.name, "method": run.name} | row
        for key, run in zip(keys, runs, strict=True)
        if key in done
        for row in done[key]["rows"]
    )


def _keys(runs: list[Comparison]) -> list[str]:
    """A stored fit is used again only if its code, settings and data are the same."""

    @cache
    def data_hash(data: Dataset) -> str:
        options = next(run.simulator for run in runs if run.data is data) | {"weak": data.weak}
        values = [np.asarray(options[name]).tolist() for name in sorted(options)]
        return joblib.hash(f"{user_inputs.contents(data)} {sorted(options)} {values}")

    method_hash = cache(lambda method: fingerprint(method.model))
    return [
        joblib.hash(
            f"{data_hash(r.data)} {method_hash(r.method)} {r.kind} {r.seed} {r.test_size!r}"
        )
        for r in runs
    ]


def _storable(setting: Any) -> Any:
    setting = plain_number(setting)
    return setting if isinstance(setting, int | float | str) else repr(setting)
