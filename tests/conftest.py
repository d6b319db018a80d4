import os
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import settings

BY_NAME = ("lessons", "browser", "long")  # the folders that run only when they are named

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # the tests' models are tiny


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--no-skips", action="store_true", help="fail without real data or Chromium")
    parser.addoption("--screenshot", help="where the browser test saves the playground's picture")


def pytest_collection_modifyitems(config, items):
    """A test on the benchmarks is slow too. Those in `BY_NAME` run whenever they are named."""

    def is_slow(item):
        on_benchmarks = "real_data" in item.fixturenames and item.path.parent.name not in BY_NAME
        return on_benchmarks or item.get_closest_marker("slow")

    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
        items[:] = [item for item in items if not is_slow(item)]


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WLKIT_OFFLINE", "1")
        patch.setenv("WLKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def need(request, thing, reason):
    if not thing:
        (pytest.fail if request.config.getoption("--no-skips") else pytest.skip)(reason)
    return thing


@pytest.fixture(scope="session")
def real_data(request):
    """With WLKIT_DATA set, a missing file fails its test; it is never skipped."""
    return need(request, os.environ.get("WLKIT_DATA"), "set WLKIT_DATA to the benchmarks' folder")


@pytest.fixture(scope="session")
def chromium(request):
    names = [os.environ.get("WLKIT_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    return need(request, found, "install Chromium, or give its path as WLKIT_CHROMIUM")


@pytest.fixture(scope="session")
def firefox_paths(request):
    paths = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    need(request, all(paths), "install Firefox and geckodriver")
    return paths


@pytest.fixture(scope="session")
def easy():
    """Imbalanced labels that a linear model can read off the features; one or two in a row."""
    from wlkit.datasets import Dataset

    rng, n = np.random.default_rng(0), 600
    Y = np.zeros((n, 5), dtype=np.int8)
    for _ in range(2):
        Y[np.arange(n), rng.choice(5, n, p=[0.35, 0.25, 0.2, 0.12, 0.08])] = 1
    X = np.hstack([2 * Y + rng.normal(0, 0.3, Y.shape), rng.binomial(1, 0.2, (n, 3))])
    return Dataset(X.astype(np.float32), pd.DataFrame(Y, columns=list("abcde")))
