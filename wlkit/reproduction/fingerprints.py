"""A hash of a user's method or data, which changes whenever a result could.

A notebook's class has no file to hash, and a pickle of it differs from one kernel to the next. So
this walks its compiled code, and on into the functions, classes and values that the code names.
Comments, line numbers and file names do not count, and nor does a list that is only added to.
"""

import dis
import hashlib
import sys
import sysconfig
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from wlkit.vision.photos import Photos

PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic, type(Ellipsis))
INSTALLED = ("site-packages", "dist-packages")
# What Python, dataclasses and scikit-learn add to a class, and what does not shape a result.
BOOKKEEPING = {
    *("__abstractmethods__", "__annotations__", "__annotations_cache__", "__annotate_func__"),
    *("__dataclass_fields__", "__dataclass_params__", "__dict__", "__doc__", "__firstlineno__"),
    *("__module__", "__slotnames__", "__static_attributes__", "__weakref__", "_abc_impl"),
}


class Fingerprint:
    """`hex` is the hash of `value`, and `modules` are the user's own that its code came from."""

    def __init__(self, value: Any) -> None:
        self.modules: set[ModuleType] = set()
        self._digest = hashlib.sha256()
        self._open: list[Any] = []  # the values that are being walked, so that a cycle ends
        self._met: dict[int, int] = {}  # code is walked once, however often it is named
        self._add(value)
        self.hex = self._digest.hexdigest()[:16]

    def _add(self, value: Any) -> None:
        depth = next((i for i, outer in enumerate(self._open) if outer is value), None)
        if depth is not None or isinstance(value, PLAIN):
            text = ascii(value) if depth is None else f"again {depth}"
            self._digest.update(f"{len(text)}:{text}".encode())
            return
        self._open.append(value)
        self._digest.update(f"({type(value).__name__}".encode())
        for part in self._parts(value):
            self._add(part)
        self._digest.update(b")")
        self._open.pop()

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if isinstance(value, set | frozenset):  # their order differs between processes
            return sorted(Fingerprint(item).hex for item in value)
        if isinstance(value, type | FunctionType | ModuleType):
            return self._of_named(value)
        if isinstance(value, CodeType):
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_exceptiontable
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames, shape]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if callable(value) and hasattr(value, "__wrapped__"):  # such as a cached function
            return [value.__wrapped__]
        return _contents(value) or _as_pickled(value)

    def _of_named(self, value: Any) -> list[Any]:
        name = getattr(value, "__qualname__", value.__name__)
        home = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
        module = value if isinstance(value, ModuleType) else sys.modules.get(home)
        if _is_a_library(module):
            # A library's decorator leaves the user's function inside its own.
            return [home, name, *_release(module), getattr(value, "__wrapped__", None)]
        if id(value) in self._met:
            return [self._met[id(value)]]
        self._met[id(value)] = len(self._met)
        if module is not None and home != "__main__":
            self.modules.add(module)
        if isinstance(value, ModuleType):
            return [(k, v) for k, v in vars(value).items() if not k.startswith("__")]
        if isinstance(value, type):
            own = {k: v for k, v in sorted(vars(value).items()) if k not in BOOKKEEPING}
            return [name, value.__bases__, own]
        return _of_function(value)


def _of_function(function: FunctionType) -> list[Any]:
    parts: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__]
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        for step, after in pairwise(dis.get_instructions(code)):
            value = None
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                value = function.__globals__.get(step.argval)
            elif step.opname == "LOAD_DEREF" and step.argval in cells:
                with suppress(ValueError):  # it may have no value yet
                    value = cells[step.argval].cell_contents
            elif step.opname == "IMPORT_NAME":
                value = _hash_of_module(step.argval)
            is_a_log = isinstance(value, list) and after.argval in ("append", "extend")
            if value is not None and not is_a_log:
                parts.append(value)
    return parts


def _hash_of_module(module: str) -> str | None:
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    return _hash_of_file(Path(spec.origin)) if spec and spec.origin and spec.has_location else None


def _hash_of_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else str(path)


def _is_a_library(module: ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return False
    file = getattr(module, "__file__", None)
    if file is None or module.__name__.partition(".")[0] in ("wlkit", "torch"):
        return True
    is_standard = Path(file).is_relative_to(sysconfig.get_path("stdlib"))
    return is_standard or any(folder in INSTALLED for folder in Path(file).parts)


def _release(module: Any) -> list[Any]:
    """A library counts by its version and the one file. wlkit's version is in every run's key."""
    package = module.__name__.partition(".")[0]
    if package == "wlkit" or package in sys.stdlib_module_names:
        return []
    version = str(getattr(sys.modules.get(package), "__version__", ""))
    file = str(getattr(module, "__file__", ""))
    return [version, _hash_of_file(Path(file)) if file.endswith(".py") else None]


def _contents(value: Any) -> list[Any]:
    """The parts of a table, an array or photos. Anything else has none here."""
    if isinstance(value, pd.DataFrame):
        return [value.columns.tolist(), *(column.to_numpy() for _, column in value.items())]
    if isinstance(value, torch.Tensor):
        return [value.detach().cpu().to_dense().double().numpy()]
    if sparse.issparse(value):
        rows = sparse.csr_matrix(value, copy=True)
        rows.sum_duplicates()
        return [rows.shape, rows.data, rows.indices.astype(int), rows.indptr.astype(int)]
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return [
                value.shape,
                [_hash_of_file(c) if isinstance(c, Path) else c for c in value.flat],
            ]
        return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, Photos):
        return [value.digests()]
    return []


def _as_pickled(value: Any) -> list[Any]:
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # a lock, say, or an open file
        return [type(value), getattr(value, "func", None)]  # a cached property has its `func`
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]
