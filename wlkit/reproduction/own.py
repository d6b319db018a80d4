"""The user's own methods and data, made ready for a protocol."""

import os
import pickle
import pkgutil
import runpy
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from wlkit import datasets
from wlkit._checks import first_few
from wlkit._encoding import as_truth
from wlkit._trials import as_method, method_in
from wlkit.datasets import Dataset
from wlkit.models import key_of
from wlkit.reproduction import shipping
from wlkit.reproduction.fingerprints import Fingerprint
from wlkit.spreadsheets.writer import FORMULA
from wlkit.training import Estimator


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
    packed: bytes = b""

    @property
    def key(self) -> str | None:
        """The built-in method that it is, or descends from."""
        return key_of(self.model)

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings that its author chose, which a protocol leaves alone."""
        return self.model.chosen_settings() if isinstance(self.model, Estimator) else {}

    def fresh(self) -> Any:
        if isinstance(self.model, Exception):
            raise ValueError(
                f"It could not be sent to a worker ({self.model}). Use jobs=1, or let its code "
                "name no open file or lock."
            )
        return clone(self.model)

    def __reduce__(self) -> tuple:
        """A worker gets the code that was hashed, and not whatever it once imported."""
        return _unpacked, (self.name, self.fingerprint, self.packed)


def _unpacked(name: str, fingerprint: str, packed: bytes) -> OwnMethod:
    try:
        model, before = pickle.loads(packed)  # which `shipping` made, in this same command
    except Exception as error:  # raised here it would kill the worker, with no word of why
        model, before = error, None
    return OwnMethod(name, fingerprint, model, before, packed)


def sort_datasets(given: Any) -> tuple[list[str], dict[str, OwnData]]:
    """The name of each data set, and by name those that are the user's own."""
    names, own = [], {}
    for name, source in _pairs(given):
        if isinstance(source, str) and not _is_a_file(source):
            if name in (None, source):
                names.append(source)
                continue
            source = datasets.load(source)
        data = datasets.read(source) if isinstance(source, str | os.PathLike) else source
        if not isinstance(data, Dataset) or not isinstance(data.Y, pd.DataFrame):
            raise ValueError(
                "Each data set must be a name, a file, or a datasets.Dataset(X, Y) whose Y is a "
                f"DataFrame; got {type(data).__name__}."
            )
        as_truth(data.Y)  # weak labels are refused here, and not in every run
        names.append(_checked_name(data.name if name is None else name))
        fingerprint = Fingerprint([data.X, data.Y, data.groups, data.in_test]).hex
        own[names[-1]] = OwnData(names[-1], fingerprint, replace(data, name=names[-1]))
    _refuse_twins(names, own, "data set")
    return list(dict.fromkeys(names)), own


def sort_methods(given: Any) -> tuple[list[str], dict[str, str | OwnMethod]]:
    """The name of each method, and by name those that are the user's own or a renamed key."""
    names: list[str] = []
    own: dict[str, str | OwnMethod] = {}
    for name, source in _pairs(given):
        if isinstance(source, str) and not _is_an_import_path(source):
            names.append(source if name is None else _checked_name(name))
            if names[-1] != source:
                own[names[-1]] = source
            continue
        if isinstance(source, str):
            name = source.replace(":", ".").rpartition(".")[2] if name is None else name
            source = _imported(source)
        model = as_method(source)
        if name is None:
            name = type(method_in(getattr(model, "classifier", model))).__name__
        names.append(_checked_name(name))
        own[names[-1]] = _own_method(names[-1], model)
    _refuse_twins(names, own, "method")
    return list(dict.fromkeys(names)), own


def as_typed(given: Any) -> list[str] | None:
    """The words that ask for these on the command line, if there are any such."""
    pairs = _pairs(given)
    if all(name in (None, each) and isinstance(each, str | os.PathLike) for name, each in pairs):
        return list(dict.fromkeys(os.fspath(each) for _, each in pairs))
    return None


def _own_method(name: str, model: Any) -> OwnMethod:
    model, before = clone(model), None
    if isinstance(model, Pipeline):
        model, before = model[-1], model[:-1] if len(model) > 1 else None
    if method_in(model) is not model:
        raise ValueError(
            f"{name} is a search, and the protocol makes its own. Give the method itself, or use "
            "experiments.compare."
        )
    scales = isinstance(model, Estimator) and "scale" in model.chosen_settings()
    fingerprint = Fingerprint([type(model), model.get_params(False), before, scales])
    try:
        packed = shipping.pack((model, before), fingerprint.modules)
    except Exception as error:  # it can still run here, so only a worker is to complain
        packed = pickle.dumps((ValueError(str(error)), None))
    return OwnMethod(name, fingerprint.hex, model, before, packed)


def _pairs(given: Any) -> list[tuple[Any, Any]]:
    if isinstance(given, Mapping):
        return list(given.items())
    is_one = isinstance(given, str | pd.DataFrame | Pipeline) or hasattr(given, "get_params")
    if is_one or not isinstance(given, Iterable):
        return [] if given is None else [(None, given)]
    return [(None, each) for each in given]


def _is_a_file(text: str) -> bool:
    path = Path(text).expanduser()
    return text not in datasets.NAMES and (bool(path.suffix) or path.name != text or path.is_file())


def _is_an_import_path(text: str) -> bool:
    return ":" in text or ("." in text and all(word.isidentifier() for word in text.split(".")))


def _imported(path: str) -> Any:
    """`module:Name`, `module.Name` or `file.py:Name`."""
    file, _, name = path.rpartition(":")
    try:
        if file.endswith(".py"):
            with _importing_from(Path(file).expanduser().parent):
                return runpy.run_path(os.path.expanduser(file))[name]
        with _importing_from(Path.cwd()):
            return pkgutil.resolve_name(path)
    except Exception as error:  # the user's file may raise anything
        raise ValueError(
            f"Could not import the method {path!r} ({type(error).__name__}: {error}). Write it as "
            "module:Class or file.py:Class."
        ) from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder.resolve()))
    try:
        yield
    finally:
        sys.path.remove(str(folder.resolve()))


def _checked_name(name: Any) -> str:
    name = str(name)
    if not name.strip() or not name.isprintable() or FORMULA.match(name):
        raise ValueError(
            f"The name {name!r} is blank, has a line break, or would open as a formula in a "
            "spreadsheet. Give another, in a dict by name."
        )
    return name


def _refuse_twins(names: list[str], own: Mapping[str, Any], what: str) -> None:
    if twins := [name for name, count in Counter(names).items() if count > 1 and name in own]:
        raise ValueError(
            f"More than one {what} is called {first_few(twins)}. Give them as a dict by name."
        )
