"""Data by name."""

import hashlib
import warnings
from collections.abc import Callable

import numpy as np

from wlkit._checks import check_choice
from wlkit.datasets import cache, files
from wlkit.datasets.benchmarks import BENCHMARKS
from wlkit.datasets.collages import digits
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.planar import circles, discs

MADE: dict[str, Callable[[], Dataset]] = {"circles": circles, "discs": discs, "digits": digits}
NAMES = (*MADE, *BENCHMARKS)


def load(name: str, *, fallback: str | None = None) -> Dataset:
    """The data set called `name`, one of `NAMES`.

    A benchmark's files are looked for in the `tabular` folder of WLKIT_DATA, then in the cache
    (WLKIT_CACHE, or the user's own), and only then downloaded; WLKIT_OFFLINE=1 forbids that.
    If they cannot be had and `fallback` names another set, this says so and loads that one.
    """
    check_choice("The data set's name", name, NAMES)
    if name in MADE:
        return MADE[name]()
    try:
        data = _load_benchmark(name)
    except files.DataUnavailableError:
        if fallback is None:
            raise
        print(
            f"{name} is not at hand, so {fallback} stands in for it. "
            f"wlkit.datasets.load({name!r}) says how to get it."
        )
        return load(fallback)
    if fault := BENCHMARKS[name].fault:
        warnings.warn(
            f"The widely used copy of {name} is faulty: {fault}. It is loaded as it is, "
            "so that results compare with published ones.",
            stacklevel=2,
        )
    return data


def _load_benchmark(name: str) -> Dataset:
    benchmark = BENCHMARKS[name]
    checksums = "".join(source.sha256 for source in benchmark.sources)
    fingerprint = hashlib.sha256(checksums.encode()).hexdigest()[:12]
    path = files.cache_folder() / "parsed" / f"{name}-{fingerprint}.npz"
    if (parsed := cache.read(path)) is None:
        X, Y = benchmark.read(files.find(benchmark.sources))
        parsed = X.astype(np.float32), Y.astype(np.int8)
        cache.write(path, *parsed)
    return Dataset(*parsed, name)
