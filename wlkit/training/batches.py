"""From the examples given to `fit` to the batches given to a loss."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from wlkit._util.checks import as_features, column_names
from wlkit._util.devices import send
from wlkit.labels.encoding import ABSENT, PRESENT
from wlkit.networks.dense import check_own_network, output_shape
from wlkit.training.scaling import ScalerModule

CHUNK_ROWS, CHUNK_CELLS = 1024, 2**24  # the most that is made dense at once

Terms = dict[str, Tensor]
"""A loss, as named terms. The loop minimises their sum and records each."""


@dataclass
class Batch:
    """What a loss is given at each step."""

    x: Tensor  # the examples, one along each row
    views: tuple[Tensor, ...]  # versions of the same examples, x first; a table has only x
    present: Tensor  # (batch, labels): 1.0 where a label is known to be present
    absent: Tensor  # (batch, labels): 1.0 where it is known to be absent
    index: Tensor  # the position of each example among the rows given to fit
    epoch: int  # counted from 1

    def __len__(self) -> int:
        return len(self.x)

    def parts(self, most: int | None) -> Iterator["Batch"]:
        """The batch in nearly equal pieces of at most `most` rows, or of 3 if that is 2."""
        if most is None or len(self) <= most:
            yield self
            return
        tensors = (self.present, self.absent, self.index, *self.views)
        count = math.ceil(len(self) / most)
        if most > 1:  # a row alone cannot be mixed or batch-normalised
            count = min(count, len(self) // 2)
        pieces = (tensor.tensor_split(count) for tensor in tensors)
        for present, absent, index, *views in zip(*pieces, strict=True):
            yield Batch(views[0], tuple(views), present, absent, index, self.epoch)


class Features:
    """The examples of a fit. `shape` is (rows, features), and `[positions]` gives a tensor."""

    def __init__(self, X: Any) -> None:
        if isinstance(X, Dataset | DataLoader):
            raise ValueError(
                "X is a PyTorch Dataset, but this method takes a table. Give an array of its rows, "
                "or fit a gradient method with network= a module of your own."
            )
        self.names, self.values = column_names(X), as_features(X)
        self.shape: tuple[int, int] = self.values.shape
        self.chunk_rows = max(1, min(CHUNK_ROWS, CHUNK_CELLS // self.shape[1]))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        chosen = self.values[rows].astype(np.float32, copy=False)
        return torch.from_numpy(chosen.toarray() if sparse.issparse(chosen) else chosen)

    def as_sparse(self) -> Any:
        """All the rows as one CSR matrix, the same whichever container they came in."""
        matrix = sparse.csr_matrix(self.values.astype(np.float32))
        matrix.eliminate_zeros()
        return matrix

    def chunks(self, rows: np.ndarray | None = None, device: Any = "cpu") -> Iterator[Tensor]:
        """These rows, by default all, as many at a time as are safe to hold."""
        rows = np.arange(len(self)) if rows is None else rows
        for start in range(0, len(rows), self.chunk_rows):
            yield send(self[rows[start : start + self.chunk_rows]], torch.device(device))

    def views(self, groups: list[np.ndarray], device: Any, model: Any) -> Iterator[tuple]:
        """The one view of each group of rows. Fetching several groups at once is quicker."""
        at_once = max(1, self.chunk_rows // len(groups[0])) if groups else 1
        for start in range(0, len(groups), at_once):
            several = groups[start : start + at_once]
            for x in send(self[np.concatenate(several)], device).split([len(g) for g in several]):
                yield (x,)


class TableInput:
    """How a model takes a table. Another kind of input overrides what it does differently."""

    name, description, has_fixed_width = "table", "a table of features", True
    remedy = "Give it one."  # for input of another kind
    has_quick_scores = True  # whether scoring the training rows once more costs next to nothing
    digest: str | None = None  # of the examples, if that is known without reading them

    def accepts(self, X: Any) -> bool:
        return not hasattr(type(X), "input_kind")

    def read(self, X: Any, model: Any) -> Features:
        return Features(X)

    def is_scaled(self, model: Any, X: Features) -> bool:
        return True

    def blank(self, model: Any) -> Features:
        """Zeros, in the shape of the examples that `model` was fitted on."""
        return Features(sparse.csr_matrix((model.n_rows_, model.n_features_in_)))

    def make_network(self, model: Any, X: Features, loading: bool) -> nn.Module:
        known = isinstance(model.network, nn.Module) or model.network in ("linear", "mlp")
        if model.attention or not known:
            raise ValueError(
                "X is a table, so network must be 'linear', 'mlp' or a module, without attention; "
                f"got {model.network!r}. A backbone, or attention, needs a datasets.ImageSet."
            )
        network = model.make_network(X.shape[1], len(model.label_names_)).cpu()
        output_shape(network, X[np.arange(1)])  # which refuses a network that cannot take a row
        if isinstance(model.network, nn.Module) and not loading:
            two_rows = X[np.zeros(2, int)]  # batch normalisation needs two
            check_own_network(network, two_rows, not model.wants_features)
        return network

    def best_device(self, model: Any) -> str:
        """A table's steps are too small to repay a GPU, unless the user put their network there."""
        weights = model.network.parameters() if isinstance(model.network, nn.Module) else ()
        return next((str(weight.device) for weight in weights), "cpu")

    def adapt_network(self, model: Any, device: torch.device) -> None:
        """Called when the network has moved to `device`."""

    def group(self, model: Any, parameters: Iterable[Any]) -> Iterable[Any]:
        return parameters

    def preparation(self, model: Any) -> nn.Module:
        """What `read` and the scaler do to the input, as a module for `to_torch`."""
        return ScalerModule(model.scaler_)

    def attention_maps(self, model: Any, images: Any) -> np.ndarray:
        raise ValueError(f"Only a model of images has maps. This one takes {self.description}.")


def hold_out(
    rows: np.ndarray, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Split `rows` at random into those to train on and those to validate on."""
    held = max(1, round(fraction * len(rows))) if fraction else 0
    if held >= len(rows):
        raise ValueError(
            f"validation_fraction={fraction} leaves none of the {len(rows)} labelled rows to "
            "train on. Give more rows, or set validation_fraction=0."
        )
    shuffled = rng.permutation(rows)
    return np.sort(shuffled[held:]), np.sort(shuffled[:held])


def grouped(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """`rows` in the order given, `size` at a time."""
    starts = list(range(size, len(rows), size))
    if starts and size > 1 and len(rows) - starts[-1] == 1:
        starts.pop()  # a last row alone cannot be mixed or batch-normalised; it joins the others
    return np.split(rows, starts)


def batches(
    X: Features, weak: np.ndarray, groups: list[np.ndarray], device: torch.device, model: Any
) -> Iterator[Batch]:
    """Join the views of each group of rows to its weak labels."""
    for rows, views in zip(groups, X.views(groups, device, model), strict=True):
        known = weak[rows]
        yield Batch(
            x=views[0],
            views=views,
            present=send(torch.from_numpy(known == PRESENT), device).float(),
            absent=send(torch.from_numpy(known == ABSENT), device).float(),
            index=send(torch.from_numpy(rows), device),
            epoch=model.epoch_,
        )
