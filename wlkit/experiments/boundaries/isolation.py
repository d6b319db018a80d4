"""Training beside a notebook's other cells, without holding them up or disturbing them."""

import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np
import torch

from wlkit.training import Estimator

_BACKGROUND, _BACKGROUND_IS_FREE = ThreadPoolExecutor(1), threading.Lock()


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks gain little from more, and threads that share cores with a browser stall."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def fit_in_the_background(model: Estimator, X: np.ndarray, weak: np.ndarray) -> Iterator[None]:
    """A fit without epochs cannot pause, so it gets a thread, and Stop need not wait for it."""
    if not model.is_built_in:  # it might draw on the global random numbers
        model.fit(X, weak)
        return
    while not _BACKGROUND_IS_FREE.acquire(timeout=0.005):  # so that dropped runs never queue
        yield
    fit = _BACKGROUND.submit(model.fit, X, weak)
    fit.add_done_callback(lambda _: _BACKGROUND_IS_FREE.release())
    while not wait([fit], timeout=0.005).done:
        yield
    fit.result()


class OwnRandomNumbers:
    """NumPy's and Python's global generators, as a user's method sees them. `fit` seeds PyTorch."""

    def __init__(self, seed: int) -> None:
        self.seed = int(seed) % 2**32

    def restart(self) -> None:
        self.states = (
            np.random.RandomState(self.seed).get_state(),
            random.Random(self.seed).getstate(),
        )

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        numpys, pythons = self.states
        self.states = np.random.get_state(), random.getstate()  # noqa: NPY002
        np.random.set_state(numpys)  # noqa: NPY002
        random.setstate(pythons)
