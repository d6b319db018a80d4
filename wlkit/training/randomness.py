"""Random numbers that belong to one fit.

Every draw is seeded by the fit's seed, its purpose and the epoch. So a fit carries no generator
between epochs, and two methods with the same seed see the same rows in the same order.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import numpy as np
import torch

from wlkit._checks import check_number


class Purpose(IntEnum):
    HOLD_OUT = 1
    ORDER = 2
    TORCH = 3


_TORCH_GENERATOR = threading.RLock()  # there is one for the whole process, so threads take turns


def choose_seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    check_number("random_state", random_state, at_least=0, whole=True)
    return int(random_state)


def stream(seed: int, purpose: Purpose, epoch: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, purpose, epoch])


@contextmanager
def seeded_torch(seed: int, epoch: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch inside the block, and put its state back afterwards.

    Dropout and a student's `torch.randn` use the global generator, so a private one would not do.
    """
    number = int(stream(seed, Purpose.TORCH, epoch).integers(2**63))
    on_cpu = device.type == "cpu"
    with _TORCH_GENERATOR:
        before = torch.get_rng_state()
        accelerator = None if on_cpu else torch.get_device_module(device)
        before_there = accelerator.get_rng_state(device) if accelerator else None
        try:
            torch.default_generator.manual_seed(number)
            if accelerator:
                state = torch.Generator(device).manual_seed(number).get_state()
                accelerator.set_rng_state(state, device)
            yield
        finally:
            torch.set_rng_state(before)
            if accelerator:
                accelerator.set_rng_state(before_there, device)
