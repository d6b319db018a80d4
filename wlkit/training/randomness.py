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
from torch import Tensor

from wlkit._checks import check_number


class Purpose(IntEnum):
    HOLD_OUT = 1
    ORDER = 2
    TORCH = 3
    AUGMENT = 4


_TORCH_GENERATOR = threading.RLock()  # there is one for the whole process, so threads take turns


def choose_seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    check_number("random_state", random_state, at_least=0, whole=True)
    return int(random_state)


def stream(seed: int, purpose: Purpose, epoch: int = 0, *row: int) -> np.random.Generator:
    return np.random.default_rng([seed, purpose, epoch, *row])


@contextmanager
def seeded_torch(seed: int, epoch: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch inside the block, and put its state back afterwards.

    Dropout and a student's `torch.randn` use the global generator, so a private one would not do.
    """
    number = int(stream(seed, Purpose.TORCH, epoch).integers(2**63))
    with _TORCH_GENERATOR:
        before = torch_state(device)
        try:
            kinds = {name: device if name == device.type else "cpu" for name in before}
            fresh = {
                k: torch.Generator(d).manual_seed(number).get_state() for k, d in kinds.items()
            }
            set_torch_state(fresh, device)
            yield
        finally:
            set_torch_state(before, device)


def torch_state(device: torch.device) -> dict[str, Tensor]:
    """The state of PyTorch's generators on the CPU and on `device`, by the kind of device."""
    state = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state


def set_torch_state(state: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(state["cpu"])
    if device.type != "cpu" and device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)
