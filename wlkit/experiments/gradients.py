"""What each loss does to one logit, found by differentiating the library's own losses."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from wlkit import losses

LOGITS = np.linspace(-7, 7, 281)


def single_positive_gradients(n_labels: int, smoothing: float) -> pd.DataFrame:
    """The slope of each loss in one label's logit, when that label is `observed` or `unknown`.

    The slopes are those of one entry, before the loss is averaged over rows and labels.
    """
    functions: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
        "AN": losses.assume_negative,
        "AN-LS": partial(losses.smoothed_assume_negative, smoothing=smoothing),
        "WAN": losses.weak_assume_negative,
    }
    present = torch.zeros(len(LOGITS), n_labels)
    present[:, 0] = 1
    tables = []
    for name, loss in functions.items():
        logits = torch.tensor(LOGITS)[:, None].repeat(1, n_labels).requires_grad_()
        (slope,) = torch.autograd.grad(loss(logits, present) * logits.numel(), logits)
        columns = {"observed": slope[:, 0].numpy(), "unknown": slope[:, 1].numpy()}
        tables.append(pd.DataFrame({"method": name, "logit": LOGITS, **columns}))
    return pd.concat(tables, ignore_index=True)
