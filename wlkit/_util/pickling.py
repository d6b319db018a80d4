"""Pickling the user's code for a worker, which must get it as it is now."""

import functools
import io
import sys
from typing import Any

import cloudpickle

from wlkit._util.fingerprints import is_users

CACHED: Any = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """cloudpickle sends a cached function by name, which a worker may not know."""
        if isinstance(value, CACHED):
            return functools.cache, (value.__wrapped__,)
        return super().reducer_override(value)


def pickled_by_value(fields: tuple[Any, ...], module_name: str) -> bytes:
    """A class from a notebook or from the user's module is packed whole, and not by name."""
    module = sys.modules.get(module_name)
    by_value = [module] if module and is_users(module) else []
    try:
        for module in by_value:
            cloudpickle.register_pickle_by_value(module)
        _Pickler(stream := io.BytesIO()).dump(fields)
        return stream.getvalue()
    finally:
        for module in by_value:
            cloudpickle.unregister_pickle_by_value(module)
