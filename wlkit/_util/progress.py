"""A bar of progress that is gone when the work is done."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(steps: Iterable[Any] | None = None, /, **options: Any) -> tqdm:
    """In a notebook it goes to the plain output, since an emptied error stream stays pink."""
    stream = sys.stdout if "ipykernel" in type(sys.stdout).__module__ else sys.stderr
    return tqdm(steps, leave=False, file=stream, **options)
