"""The methods, each a scikit-learn estimator. Their public names are at the top of `wlkit`."""

from typing import Any

import wlkit


def __getattr__(name: str) -> Any:
    if name[0].isupper() or name == "load":  # released programs may import them from here
        return getattr(wlkit, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
