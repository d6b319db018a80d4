"""Noticing that the user has edited a method, so that its stored runs are not shown as new."""

import dis
import inspect
import sys
import sysconfig
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.utils.data import Dataset

INSTALLED = (sysconfig.get_path("stdlib"), "site-packages", "dist-packages")


def described(value: Any, outer: tuple[int, ...] = ()) -> str:
    """Text that changes with a model's settings, the user's code, and the values that it names."""
    if isinstance(value, int | float | str | bytes | range | np.generic | None):
        return repr(value)
    parts = [] if id(value) in outer else _parts(value)
    return f"({' '.join(described(part, (*outer, id(value))) for part in parts)})"


def is_users(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None) or ""
    is_installed = not file or any(folder in file for folder in INSTALLED)
    return not is_installed and module.__name__.partition(".")[0] != "wlkit"


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | dict):
        return list(value.items() if isinstance(value, dict) else value)
    if isinstance(value, set | frozenset):
        return sorted(map(described, value))
    if isinstance(value, Tensor | np.ndarray):
        return [repr(value.tolist())]
    if isinstance(value, nn.Module):
        return [type(value), repr(value), value.state_dict()]
    if isinstance(value, Dataset):
        return [type(value), vars(value)]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, ModuleType):
        return [inspect.getsource(value) if is_users(value) else value.__name__]
    if hasattr(value, "get_n_splits") and not inspect.isclass(value):  # a search's folds
        return [type(value), vars(value)]
    if hasattr(value, "rvs") and hasattr(value, "dist"):  # a distribution that it draws from
        return [value.dist.name, value.args, value.kwds]
    if not inspect.isclass(value) and hasattr(value, "get_params"):
        return [type(value), value.get_params(deep=False)]
    value = inspect.unwrap(value)
    home = sys.modules.get(getattr(value, "__module__", ""))
    if home and home.__name__ != "__main__" and not is_users(home):
        return [getattr(value, "__qualname__", type(value).__name__)]
    if inspect.isclass(value):
        return [value.__bases__, {k: v for k, v in vars(value).items() if k[:2] != "__"}]
    if inspect.isfunction(value):
        named = [value.__globals__.get(name) for name in _names_in(value.__code__)]
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, named, enclosed]
    return [type(value).__name__]


def _names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    steps = dis.get_instructions(code)
    own = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
    return [*own, *(name for each in inner for name in _names_in(each))]
