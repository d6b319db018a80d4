"""The pieces of one run of a protocol, for those who want to train it themselves."""

from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from wlkit._util.checks import check_choice, check_number
from wlkit.datasets import Dataset
from wlkit.experiments.papers import protocols, user_inputs
from wlkit.experiments.papers.planning import Request
from wlkit.experiments.trial import simulate_quietly
from wlkit.training import Learner


def recipe(paper: str, dataset: Any, method: Any, tier: str = "full") -> Any:
    """The estimator that `reproduce` would train in its first trial, unfitted.

    Parameters
    ----------
    paper : "nmcb" or "mime".
    dataset : a name, a `Dataset` or a file. A benchmark is not loaded.
    method : a row of the paper's table, such as "an+attention", a key of `METHODS`, or your own
        estimator. A setting that you changed in it stays.
    tier : for an image set, "full", "small" or "frozen".

    Where `reproduce` tries several learning rates, this has the smallest for fine-tuning, and
    otherwise the method's default. EPR and ROLE still need a `cardinality`.

    Examples
    --------
    >>> model = recipe("mime", "voc2012", "an")
    >>> model.network, model.image_size, model.lr
    ('resnet50.tv_in1k', 448, 1e-05)
    """
    check_choice("tier", tier, ("full", "small", "frozen"))
    names, own_methods = user_inputs.sort_methods(method)
    if len(names) != 1:
        raise ValueError(f"A recipe is for one method; got {len(names)}.")
    request = _request(paper, dataset, tier, names, own_methods)
    jobs = next(iter(request.plan(None).values()))
    if jobs[0].is_long:
        job = min(jobs, key=lambda job: job.settings.get("lr", 0))
    else:
        usual = getattr(jobs[0].blank(), "lr", None)
        job = next((job for job in jobs if job.settings.get("lr") == usual), jobs[0])

    model = job.model()
    if isinstance(model, Learner):
        model.set_params(progress=True)
    if job.own_method and job.own_method.before:
        return Pipeline([*job.own_method.before.steps, ("method", model)])
    return model


def trial_data(paper: str, dataset: Any, trial: int = 0) -> tuple[Dataset, pd.DataFrame, Dataset]:
    """The training set, its weak labels and the test set, in one trial of `reproduce`.

    The rows are those that the trial's model saw, in the order of MIME's `pseudo_labels_`.

    Examples
    --------
    >>> train, weak, test = trial_data("mime", "circles")
    >>> model = recipe("mime", "circles", "an").fit(train.X, weak)
    """
    check_number("trial", trial, at_least=0, at_most=9, whole=True)
    request = _request(paper, dataset, "full", [], {})
    (name,) = request.datasets
    data = protocols.prepared(paper, request.own_data.get(name, name), False)
    train, _, test = protocols.split(paper, data, trial, name in request.own_data)
    return train, simulate_quietly(train.Y, protocols.KINDS[paper], trial), test


def _request(paper: str, dataset: Any, tier: str, methods: list[str], own_methods: Any) -> Request:
    check_choice("paper", paper, protocols.TABLES)
    names, own_data = user_inputs.sort_datasets(dataset)
    if len(names) != 1:
        raise ValueError(f"Give one data set; got {len(names)}.")
    request = Request(
        paper=paper,
        tables=[],
        datasets=names,
        methods=methods,
        quick=False,
        tier=tier,
        trials=1,
        full_search=False,
        settings={},
        clean=True,
        rehearse=False,
        own_data=own_data,
        own_methods=own_methods,
    )
    if tier != "full" and not request.is_images(names[0]):
        raise ValueError(f"The tier {tier!r} is for image sets, such as voc2007. Leave it out.")
    return request
