"""The user's own methods and data, made ready for a protocol."""

import os
import pickle
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from wlkit import datasets
from wlkit._util.checks import first_few
from wlkit._util.fingerprints import fingerprint
from wlkit._util.pickling import pickled_by_value
from wlkit.datasets import Dataset
from wlkit.datasets.tables.writer import FORMULA
from wlkit.encoders.images import ImageSet
from wlkit.experiments.methods import by_name, key_of, named_pairs
from wlkit.labels.encoding import as_truth
from wlkit.training import Estimator
from wlkit.training.pipelines import method_in


@dataclass(frozen=True)
class OwnData:
    name: str
    fingerprint: str
    data: Dataset = field(compare=False)


@dataclass(frozen=True, eq=False)
class OwnMethod:
    name: str
    fingerprint: str
    model: Any
    before: Any = None  # the steps of a pipeline that come before the method

    @property
    def key(self) -> str | None:
        """The built-in method that it is, or descends from."""
        return key_of(self.model)

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings that its author chose, which a protocol leaves alone."""
        return self.model.chosen_settings() if isinstance(self.model, Estimator) else {}

    def fresh(self) -> Any:
        return clone(self.model)

    def __reduce__(self) -> tuple:
        """A worker gets the code that was hashed, and not whatever it once imported."""
        fields = self.name, self.fingerprint, self.model, self.before
        return _unpacked, (pickled_by_value(fields, type(method_in(self.model)).__module__),)


def _unpacked(packed: bytes) -> OwnMethod:
    return OwnMethod(*pickle.loads(packed))  # which `__reduce__` made, in this same command


def sort_datasets(given: Any) -> tuple[list[str], dict[str, OwnData]]:
    """The name of each data set, and by name those that are the user's own."""
    names, own = [], {}
    for name, source in named_pairs(given):
        if isinstance(source, str) and not _is_a_file(source):
            if name in (None, source):
                names.append(source)
                continue
            source = datasets.load(source)
        data = datasets.read(source) if isinstance(source, str | os.PathLike) else source
        if not isinstance(data, Dataset):
            raise ValueError(
                "Each data set must be a name, a file, or a datasets.Dataset(X, Y); got "
                f"a {type(data).__name__}."
            )
        as_truth(data.Y)  # weak labels are refused here, and not in every run
        names.append(_checked_name(data.name if name is None else name))
        own[names[-1]] = OwnData(names[-1], contents(data), replace(data, name=names[-1]))
    if twins := [name for name, count in Counter(names).items() if count > 1 and name in own]:
        raise ValueError(
            f"More than one data set is called {first_few(twins)}. Give them as a dict by name."
        )
    return list(dict.fromkeys(names)), own


def sort_methods(given: Any) -> tuple[list[str], dict[str, str | OwnMethod]]:
    """The name of each method, and by name those that are the user's own or a renamed key."""
    methods = {_checked_name(name): source for name, source in by_name(given).items()}
    own = {
        name: source if isinstance(source, str) else _own_method(name, source)
        for name, source in methods.items()
        if source != name
    }
    return list(methods), own


def as_typed(given: Any) -> list[str] | None:
    """The words that ask for these on the command line, if there are any such."""
    pairs = named_pairs(given)
    if all(name in (None, each) and isinstance(each, str | os.PathLike) for name, each in pairs):
        return list(dict.fromkeys(os.fspath(each) for _, each in pairs))
    return None


def for_workers(name: str, model: Any) -> OwnMethod:
    """Any model, a search too, in the form in which another process can have it."""
    return OwnMethod(name, "", model)


def _own_method(name: str, model: Any) -> OwnMethod:
    before = None
    if isinstance(model, Pipeline):
        model, before = model[-1], model[:-1] if len(model) > 1 else None
    if method_in(model) is not model:
        raise ValueError(
            f"{name} is a search, and the protocol makes its own. Give the method itself, or use "
            "experiments.compare."
        )
    own = OwnMethod(name, "", model, before)
    return replace(own, fingerprint=fingerprint([model, own.chosen, before]))


def contents(data: Dataset) -> str:
    """A hash that does not depend on where the rows or the images are kept."""
    X: Any = data.X.digests() if isinstance(data.X, ImageSet) else data.X
    X = X.numpy(force=True) if isinstance(X, torch.Tensor) else X
    if isinstance(X, torch.utils.data.Dataset):  # its items may differ at each reading
        X = fingerprint(X)
    X = X.to_dict("list") if isinstance(X, pd.DataFrame) else X
    X = (X.shape, *sparse.find(X)) if sparse.issparse(X) else X
    return joblib.hash(
        [X, str(list(data.Y)), data.Y.to_numpy().tobytes(), data.groups, data.in_test]
    )


def _is_a_file(text: str) -> bool:
    path = Path(text).expanduser()
    return text not in datasets.NAMES and (bool(path.suffix) or path.name != text or path.is_file())


def _checked_name(name: Any) -> str:
    name = str(name)
    if not name.strip() or not name.isprintable() or FORMULA.match(name):
        raise ValueError(
            f"The name {name!r} is blank, has a line break, or would open as a formula in a "
            "spreadsheet. Give another, in a dict by name."
        )
    return name
