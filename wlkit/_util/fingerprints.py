"""A hash of the user's code and of all that it depends on, by which stored work is known again.

Installed libraries count only by name. Any other object counts by what pickle would store of it.
"""

import dis
import hashlib
import inspect
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

INSTALLED = (sysconfig.get_path("stdlib"), "site-packages", "dist-packages")
PLAIN = (bool, int, float, complex, str, bytes, range, type(None), type(...))
# What Python itself notes on a class. It says nothing more of the behaviour, or changes with use.
BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__"),
    *("__static_attributes__", "__dataclass_fields__", "__dataclass_params__", "__orig_bases__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "_abc_impl"),
}


def fingerprint(value: Any, weights: bool = True) -> str:
    """Equal only for values that do the same work. `weights=False` ignores networks' weights.

    A value that cannot be compared, such as one that holds an open file, gets a new one each time.
    """
    try:
        return _Hasher(weights).hash(value)
    except Exception:  # an object's own pickling may raise anything
        return uuid.uuid4().hex


def members_of(cls: type) -> dict[str, Any]:
    """What a class's author wrote in it."""
    return {
        name: member
        for name, member in vars(cls).items()
        if name not in BOOKKEEPING and not type(member).__module__.startswith("sklearn.utils")
    }


def is_users(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None) or ""
    is_installed = not file or any(folder in file for folder in INSTALLED)
    return not is_installed and module.__name__.partition(".")[0] != "wlkit"


class _Hasher:
    def __init__(self, weights: bool) -> None:
        self.weights = weights
        # By id. The value is kept beside its hash, so that no other can take over that id.
        self.seen: dict[int, tuple[Any, str]] = {}

    def hash(self, value: Any) -> str:
        if type(value) in PLAIN or isinstance(value, np.generic):
            return repr(value)
        if id(value) not in self.seen:
            self.seen[id(value)] = value, f"cycle {type(value).__name__}"
            text = " ".join([type(value).__name__, *map(self.hash, self.parts(value))])
            self.seen[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()[:32]
        return self.seen[id(value)][1]

    def parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) is dict:
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(map(self.hash, value))
        if isinstance(value, Tensor):
            return _tensor_parts(value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            return [joblib.hash(value)]
        if isinstance(value, pd.DataFrame | pd.Series):
            return [value.axes, value.to_numpy()]
        if isinstance(value, pd.Index):
            return [value.tolist()]
        if isinstance(value, nn.Module):
            return [type(value), self._state_of(value)]
        if isinstance(value, CodeType | ModuleType | type) or inspect.isroutine(value):
            return _code_parts(value)
        if isinstance(value, property):
            return [value.fget, value.fset]
        if hasattr(value, "rvs") and hasattr(value, "dist"):  # a distribution, for a search
            return [value.dist.name, value.args, value.kwds]
        if hasattr(value, "get_params") and not hasattr(value, "n_features_in_"):
            return [type(value), value.get_params(deep=False)]  # an estimator, not yet fitted
        reduced = value.__reduce_ex__(4)
        if isinstance(reduced, str):  # it is known by this name
            return [type(value), reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _state_of(self, module: nn.Module) -> dict[str, Any]:
        state = {name: value for name, value in vars(module).items() if name != "training"}
        if not self.weights:
            for kind in ("_parameters", "_buffers"):
                state[kind] = {
                    name: (tuple(tensor.shape), tensor.requires_grad)
                    for name, tensor in state[kind].items()
                    if tensor is not None
                }
        return state


def _tensor_parts(tensor: Tensor) -> list[Any]:
    values = tensor.detach().to_dense().cpu().contiguous().flatten().view(torch.uint8)
    digest = hashlib.sha256(values.numpy().data).hexdigest()
    return [str(tensor.dtype), tuple(tensor.shape), tensor.requires_grad, digest]


def _code_parts(value: Any) -> list[Any]:
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, ModuleType):
        if not is_users(value):
            return [value.__name__]
        return [{name: each for name, each in vars(value).items() if name[:2] != "__"}]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    owner = getattr(value, "__self__", None)
    if owner is not None and not inspect.isclass(value) and not inspect.ismodule(owner):
        return [owner, getattr(value, "__func__", value.__name__)]  # a bound method

    home = sys.modules.get(getattr(value, "__module__", None) or "")
    is_a_librarys = home is not None and home.__name__ != "__main__" and not is_users(home)
    name = [getattr(value, "__module__", None), getattr(value, "__qualname__", "")]
    if inspect.isclass(value):
        return name if is_a_librarys else [value.__bases__, members_of(value)]
    if not inspect.isfunction(value):  # built in, or wrapped as by functools.cache
        return [*name, getattr(value, "__wrapped__", None), getattr(value, "func", None)]
    if is_a_librarys and "<" not in value.__qualname__:
        return name
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    named = [] if is_a_librarys else [value.__globals__.get(n) for n in _names_in(value.__code__)]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, named, enclosed]


def _names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    steps = dis.get_instructions(code)
    own = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
    return [*own, *(name for each in inner for name in _names_in(each))]
