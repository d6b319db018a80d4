"""Comparing methods over several seeds. True labels stay here; methods get weak ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_choice, first_few
from wlkit.datasets import Dataset, object_weights
from wlkit.experiments import runner
from wlkit.experiments.methods import as_method, by_name, key_of, labels_for, seeded
from wlkit.experiments.trial import SIMULATORS, Trial
from wlkit.training import Learner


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
    models = _methods(models)
    results = _results(models, data, kind, seeds, test_size, simulator, each_epoch=False)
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
    return _results(models, data, kind, seeds, test_size, simulator, each_epoch=True)


@dataclass(frozen=True)
class Comparison(runner.Run):
    """One method at one seed, which fixes the split, the weak labels and the training."""

    name: str
    model: Any
    data: Dataset
    kind: str
    seed: int
    test_size: float | None
    simulator: dict[str, Any]
    each_epoch: bool

    def perform(self, data: Dataset | None = None, device: str | None = None) -> runner.Record:
        train, test = self.data.split(self.test_size, random_state=self.seed)
        weak = train.weak if self.kind == "observed" else self._simulated(train)
        known = labels_for(self.model, train.Y, weak)
        model = seeded(self.model, self.seed, is_simulated=self.kind != "observed")
        trial = Trial(model, known, train, test, test)
        about = {"method": self.name, "seed": self.seed, "clean_labels": known is not weak}
        if not self.each_epoch:
            model.fit(train.X, known)
            return {"rows": [about | trial.tested()]}
        tested = pd.DataFrame(about | trial.tested() for _ in model.fit_epochs(train.X, known))
        table = tested.join(model.history_.reset_index())
        return {"rows": table.assign(kept=table["epoch"] == model.epoch_).to_dict("records")}

    def _simulated(self, train: Dataset) -> pd.DataFrame:
        options = dict(self.simulator)
        if (
            np.ndim(options.get("weights", ())) == 2
        ):  # the same seed divides its rows in the same way
            by_row = replace(self.data, X=pd.DataFrame(options["weights"]))
            options["weights"] = by_row.split(self.test_size, random_state=self.seed)[0].X
        return SIMULATORS[self.kind](train.Y, random_state=self.seed, **options)


def _methods(given: Any) -> dict[Any, Any]:
    named = given if isinstance(given, Mapping) else by_name(given)
    return {name: as_method(source) for name, source in named.items()}


def _results(
    models: Mapping[str, Any],
    data: Dataset,
    kind: str,
    seeds: Iterable[int],
    test_size: float | None,
    simulator: dict[str, Any],
    each_epoch: bool,
) -> pd.DataFrame:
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
    weights: Any = simulator.get("weights")
    if kind == "present" and isinstance(weights, str):
        weights = simulator["weights"] = object_weights(data, weights)
    if np.ndim(weights) == 2 and len(weights) != len(data):
        raise ValueError(f"weights has {len(weights):,} rows, but the data has {len(data):,}.")
    runs = {
        repr((seed, name)): Comparison(
            name, model, data, kind, seed, test_size, simulator, each_epoch
        )
        for seed in seeds
        for name, model in models.items()
    }
    done, _ = runner.complete(runs, None, runner.Machines(processes=1))
    return pd.DataFrame(row for key in runs for row in done[key]["rows"])
