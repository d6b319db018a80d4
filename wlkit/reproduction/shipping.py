"""Sending the user's code to a worker, which may lack its file or hold an older copy of it."""

import functools
import io
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

import cloudpickle

CACHED: Any = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):
    """cloudpickle sends a cached function by name, which a worker cannot look up in a notebook."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CACHED) and _is_sent_whole(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def pack(value: Any, modules: Iterable[ModuleType]) -> bytes:
    """What comes from a notebook or from one of `modules` is packed whole, and not by name."""
    already = cloudpickle.list_registry_pickle_by_value()
    added = [m for m in modules if sys.modules.get(m.__name__) is m and m.__name__ not in already]
    stream = io.BytesIO()
    try:
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        _Pickler(stream).dump(value)
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


def _is_sent_whole(module: str) -> bool:
    is_importable = module != "__main__" and module in sys.modules
    return not is_importable or module in cloudpickle.list_registry_pickle_by_value()


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)
