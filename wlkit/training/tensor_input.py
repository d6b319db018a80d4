"""Input for a network of the user's own that is no table: sequences, token ids, or a Dataset."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, IterableDataset

from wlkit._util.checks import as_features, column_names
from wlkit._util.devices import best_device, send
from wlkit.training.batches import CHUNK_CELLS, Features, TableInput

MOST_ROWS = 256  # that are scored at once, since such a network needs more memory than its input


class Tensors(Features):
    """Examples of any shape. A Dataset is asked anew for an item each time that it is needed."""

    def __init__(self, X: Any, whole_numbers: torch.dtype) -> None:
        self.names, self.whole_numbers = column_names(X), whole_numbers
        self.source = _checked_dataset(X) if isinstance(X, Dataset | DataLoader) else _as_array(X)
        self.first = self[np.arange(1)]
        self.shape = len(self.source), self.first.numel()
        self.chunk_rows = max(1, min(MOST_ROWS, CHUNK_CELLS // self.shape[1]))

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        if isinstance(self.source, Dataset):
            x = _stacked([_input_in(self.source[int(row)]) for row in rows])
        else:
            x = torch.from_numpy(self.source[rows])
        return x.to(torch.float32 if x.is_floating_point() else self.whole_numbers)

    def as_sparse(self) -> Any:
        return sparse.vstack([sparse.csr_matrix(x.flatten(1).float()) for x in self.chunks()])

    def views(self, groups: list[np.ndarray], device: Any, model: Any) -> Iterator[tuple]:
        return ((send(self[rows], device),) for rows in groups)


class TensorInput(TableInput):
    """The examples reach the network in their own shape, and are not scaled."""

    name, description, has_fixed_width = "tensors", "input for your own network", False

    @staticmethod
    def suits(X: Any, network: Any) -> bool:
        """A table of whole numbers holds token ids, if the network can take it as it is."""
        if isinstance(X, Dataset | DataLoader):
            _checked_dataset(X)
        if not isinstance(network, nn.Module):
            return False
        if isinstance(X, Dataset) or _dimensions(X) > 2:
            return True
        values = as_features(X)
        is_whole = not sparse.issparse(values) and values.dtype.kind in "iu"
        if isinstance(X, Tensor):
            is_whole = not X.is_floating_point() and X.dtype != torch.bool
        return is_whole and _takes(network, torch.tensor(values[:1], dtype=torch.int64))

    def read(self, X: Any, model: Any) -> Features:
        features = Tensors(X, torch.int64)
        if not features.first.is_floating_point() and not _takes(model.network, features.first):
            features = Tensors(X, torch.float32)  # such as counts, or the bytes of a picture
        if isinstance(X, Dataset):  # its items may differ at each reading
            self.digest = f"a Dataset of {len(features)} items"
        return features

    def is_scaled(self, model: Any, X: Features) -> bool:
        return False

    def best_device(self, model: Any) -> str:
        """The device that the user's network is on, or failing that any GPU."""
        given = super().best_device(model)
        return best_device() if given == "cpu" else given

    def preparation(self, model: Any) -> nn.Module:
        return super().preparation(model) if model.input_dtype_ == "float32" else nn.Identity()

    def blank(self, model: Any) -> Features:
        zero = np.zeros((), model.input_dtype_)
        return Tensors(np.broadcast_to(zero, (model.n_rows_, *model.input_shape_)), torch.int64)

    def make_network(self, model: Any, X: Features, loading: bool) -> nn.Module:
        row = X[np.arange(1)]
        model.input_shape_, model.input_dtype_ = list(row.shape[1:]), row.numpy().dtype.name
        return super().make_network(model, X, loading)


def _dimensions(X: Any) -> int:
    if hasattr(X, "shape"):
        return len(X.shape)
    return 1 + _dimensions(X[0]) if isinstance(X, list | tuple) and X else 0


def _takes(network: nn.Module, row: Tensor) -> bool:
    try:
        with torch.no_grad():
            copy.deepcopy(network).cpu().eval()(row)
    except (RuntimeError, TypeError):
        return False
    return True


def _as_array(X: Any) -> np.ndarray:
    if isinstance(X, list | tuple):
        X = _stacked([torch.as_tensor(each) for each in X]) if X else np.empty(0)
    if isinstance(X, Tensor) and X.dtype == torch.bfloat16:  # which NumPy lacks
        X = X.float()
    values = X.detach().cpu().numpy() if isinstance(X, Tensor) else np.asarray(X)
    if values.dtype.kind not in "biuf" or values.ndim < 2 or not values.size:
        raise ValueError(f"X must have numbers for each example; got shape {values.shape}.")
    if not math.isfinite(values.min()) or not math.isfinite(values.max()):
        row = np.argwhere(~np.isfinite(values))[0, 0]
        raise ValueError(f"X has NaN or infinity in example {row}. Fill it in, or drop it.")
    return values


def _checked_dataset(X: Any) -> Any:
    if isinstance(X, DataLoader):
        raise ValueError(
            "X is a DataLoader, but wlkit makes its own batches. Pass its data set: loader.dataset."
        )
    if isinstance(X, IterableDataset) or not hasattr(X, "__len__") or not len(X):  # type: ignore[arg-type]
        raise ValueError("A Dataset needs __getitem__, and a __len__ that is above 0.")
    return X


def _input_in(item: Any) -> Tensor:
    if isinstance(item, tuple) and len(item) == 1:  # as a TensorDataset gives
        item = item[0]
    if not isinstance(item, Tensor | np.ndarray):
        raise ValueError(
            f"Each item of the Dataset must be one tensor; got a {type(item).__name__}. Return the "
            "input alone, without its labels. The weak labels are fit's second argument."
        )
    return item.detach().cpu() if isinstance(item, Tensor) else torch.tensor(item)


def _stacked(items: list[Tensor]) -> Tensor:
    if len(shapes := sorted({tuple(item.shape) for item in items})) > 1:
        raise ValueError(
            f"The examples have different shapes, such as {shapes[0]} and {shapes[-1]}. "
            "Pad or crop them to one shape."
        )
    return torch.stack(items)
