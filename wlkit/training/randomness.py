"""Random numbers that belong to one fit.

Every draw is seeded by the fit's seed, its purpose and the epoch. So a fit carries no generator
between epochs, and two methods with the same seed see the same rows in the same order.
"""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from wlkit._util.checks import check_number

PURPOSES = {"hold out": 1, "order": 2, "torch": 3, "augment": 4}
_TORCH_GENERATOR = threading.RLock()  # there is one for the whole process, so threads take turns


def choose_seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    check_number("random_state", random_state, at_least=0, whole=True)
    return int(random_state)


def stream(seed: int, purpose: str, epoch: int = 0, *row: int) -> np.random.Generator:
    return np.random.default_rng([seed, PURPOSES[purpose], epoch, *row])


@contextmanager
def seeded_torch(seed: int, epoch: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch inside the block, and put its state back afterwards.

    Dropout and a student's `torch.randn` use the global generator, so a private one would not do.
    """
    number = int(stream(seed, "torch", epoch).integers(2**63))
    gpus = [] if device.type == "cpu" else [device]
    with _TORCH_GENERATOR, torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(number)
        for gpu in gpus:
            seeded = torch.Generator(gpu).manual_seed(number).get_state()
            torch.get_device_module(gpu).set_rng_state(seeded, gpu)
        yield


@contextmanager
def seeded_augmentation() -> Iterator[None]:
    """Fix the global generators that a user's Dataset may draw from, and restore them after."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        with seeded_torch(0, 0, torch.device("cpu")):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
