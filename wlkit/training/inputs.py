"""From the examples given to `fit` to the batches given to a loss."""

import copy
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, IterableDataset

from wlkit._util.checks import as_matrix, column_names, place
from wlkit._util.devices import best_device, send
from wlkit.labels.encoding import ABSENT, PRESENT
from wlkit.networks.dense import check_own_network, output_shape
from wlkit.training.scaling import ScalerModule

if TYPE_CHECKING:
    from wlkit.training.estimator import Estimator
    from wlkit.training.learner import Learner

LARGEST = float(np.finfo(np.float32).max)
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

    def micro_batches(self, most: int | None) -> Iterator["Batch"]:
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

    @property
    def first_row(self) -> Tensor:
        """A batch of one example, on which to try a network."""
        return self[np.arange(1)]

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

    def views(self, groups: list[np.ndarray], device: Any, model: "Learner") -> Iterator[tuple]:
        """The one view of each group of rows."""
        for several in _several_at_once(groups, self.chunk_rows):
            for x in send(self[np.concatenate(several)], device).split([len(g) for g in several]):
                yield (x,)


class TableInput:
    """How a model takes a table. Another kind of input overrides what it does differently."""

    name, description, has_fixed_width = "table", "a table of features", True
    remedy = "Give it one."  # for input of another kind
    is_scaled = True
    has_quick_scores = True  # whether scoring the training rows once more costs next to nothing
    digest: str | None = None  # of the examples, if that is known without reading them

    def accepts(self, X: Any) -> bool:
        return not hasattr(type(X), "input_kind")

    def read(self, X: Any, model: "Estimator") -> Features:
        return Features(X)

    def blank(self, model: "Learner") -> Features:
        """Zeros, in the shape of the examples that `model` was fitted on."""
        return Features(sparse.csr_matrix((model.n_rows_, model.n_features_in_)))

    def make_network(self, model: "Learner", X: Features, loading: bool) -> nn.Module:
        known = isinstance(model.network, nn.Module) or model.network in ("linear", "mlp")
        if model.attention or not known:
            raise ValueError(
                "X is a table, so network must be 'linear', 'mlp' or a module, without attention; "
                f"got {model.network!r}. A backbone, or attention, needs a datasets.ImageSet."
            )
        network = model.make_network(X.shape[1], len(model.label_names_)).cpu()
        output_shape(network, X.first_row)  # which refuses a network that cannot take a row
        if isinstance(model.network, nn.Module) and not loading:
            two_rows = X[np.zeros(2, int)]  # batch normalisation needs two
            check_own_network(network, two_rows, not model.wants_features)
        return network

    def best_device(self, model: "Learner") -> str:
        """A table's steps are too small to repay a GPU, unless the user put their network there."""
        weights = model.network.parameters() if isinstance(model.network, nn.Module) else ()
        return next((str(weight.device) for weight in weights), "cpu")

    def adapt_network(self, model: "Learner", device: torch.device) -> None:
        """Called when the network has moved to `device`."""

    def parameter_groups(self, model: "Learner", parameters: Iterable[Any]) -> Iterable[Any]:
        return parameters

    def preparation(self, model: "Learner") -> nn.Module:
        """What `read` and the scaler do to the input, as a module for `to_torch`."""
        return ScalerModule(model.scaler_)

    def attention_maps(self, model: "Learner", images: Any) -> np.ndarray:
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


def batches(model: "Learner", groups: list[np.ndarray]) -> Iterator[Batch]:
    """Join the examples of each group of rows to their weak labels."""
    state = model._state
    views = state.X.views(groups, state.device, model)
    for several in _several_at_once(groups, CHUNK_ROWS):
        rows, sizes = np.concatenate(several), [len(group) for group in several]
        known = state.weak[rows]
        present = send(torch.from_numpy(known == PRESENT), state.device).float().split(sizes)
        absent = send(torch.from_numpy(known == ABSENT), state.device).float().split(sizes)
        index = send(torch.from_numpy(rows), state.device).split(sizes)
        for labels in zip(present, absent, index, strict=True):
            examples = next(views)
            yield Batch(examples[0], examples, *labels, model.epoch_)
    next(views, None)  # which lets it finish


def _several_at_once(groups: list[np.ndarray], rows: int) -> Iterator[list[np.ndarray]]:
    """About this many rows at a time, which is quicker than fetching each group alone."""
    count = max(1, rows // len(groups[0])) if groups else 1
    for start in range(0, len(groups), count):
        yield groups[start : start + count]


# Input for a network of the user's own that is no table: sequences, token ids, or a Dataset.

MOST_ROWS = 256  # that are scored at once, since such a network needs more memory than its input


class Tensors(Features):
    """Examples of any shape. A Dataset is asked anew for an item each time that it is needed."""

    def __init__(self, X: Any, whole_numbers: torch.dtype) -> None:
        self.names, self.whole_numbers = column_names(X), whole_numbers
        self.source = _checked_dataset(X) if isinstance(X, Dataset | DataLoader) else _as_array(X)
        self.shape = len(self.source), self.first_row.numel()
        self.chunk_rows = max(1, min(MOST_ROWS, CHUNK_CELLS // self.shape[1]))

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        if isinstance(self.source, Dataset):
            x = _stacked([_input_in(self.source[int(row)]) for row in rows])
        else:
            x = torch.from_numpy(self.source[rows])
        return x.to(torch.float32 if x.is_floating_point() else self.whole_numbers)

    def as_sparse(self) -> Any:
        return sparse.vstack([sparse.csr_matrix(x.flatten(1).float()) for x in self.chunks()])

    def views(self, groups: list[np.ndarray], device: Any, model: "Learner") -> Iterator[tuple]:
        return ((send(self[rows], device),) for rows in groups)


class TensorInput(TableInput):
    """The examples reach the network in their own shape, and are not scaled."""

    name, description, has_fixed_width = "tensors", "input for your own network", False
    is_scaled = False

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

    def read(self, X: Any, model: "Estimator") -> Features:
        features, network = Tensors(X, torch.int64), model.get_params(deep=False)["network"]
        row = features.first_row
        if not row.is_floating_point() and not _takes(network, row):
            features = Tensors(X, torch.float32)  # such as counts, or the bytes of a picture
        if isinstance(X, Dataset):  # its items may differ at each reading
            self.digest = f"a Dataset of {len(features)} items"
        return features

    def best_device(self, model: "Learner") -> str:
        """The device that the user's network is on, or failing that any GPU."""
        given = super().best_device(model)
        return best_device() if given == "cpu" else given

    def preparation(self, model: "Learner") -> nn.Module:
        is_float = model.__dict__["input_dtype_"] == "float32"
        return super().preparation(model) if is_float else nn.Identity()

    def blank(self, model: "Learner") -> Features:
        zero, shape = np.zeros((), model.__dict__["input_dtype_"]), model.__dict__["input_shape_"]
        return Tensors(np.broadcast_to(zero, (model.n_rows_, *shape)), torch.int64)

    def make_network(self, model: "Learner", X: Features, loading: bool) -> nn.Module:
        row = X.first_row
        model.__dict__.update(input_shape_=list(row.shape[1:]), input_dtype_=row.numpy().dtype.name)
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


def as_features(X: Any) -> Any:
    """Numbers that float32 can hold, as an array or, if they came sparse, as a CSR matrix.

    They keep their own type, since float32 would lose the differences between large values.
    """
    remedy = "Give a row of numbers for each example; wlkit.TableEncoder encodes text."
    values = X
    if isinstance(X, pd.DataFrame) and any(isinstance(t, pd.SparseDtype) for t in X.dtypes):
        columns = (as_matrix("X", X.iloc[:, [j]], remedy) for j in range(X.shape[1]))
        values = sparse.hstack([sparse.csc_matrix(c, dtype=float) for c in columns])
    if not sparse.issparse(values):  # row by row in memory, which slices several times faster
        values = np.ascontiguousarray(as_matrix("X", X, remedy))
    elif values.ndim != 2 or 0 in values.shape:
        raise ValueError(f"X must have rows and columns; got shape {values.shape}.")
    else:
        values = sparse.csr_matrix(values, copy=True)
        values.sum_duplicates()
    cells = values.data if sparse.issparse(values) else values
    if not cells.size or -LARGEST <= float(cells.min()) <= float(cells.max()) <= LARGEST:
        return values
    entries = sparse.coo_matrix(values.astype(float))
    first = np.argmin(np.abs(entries.data) <= LARGEST)
    where = place(X, entries.row[first], entries.col[first])
    if np.isnan(entries.data[first]):
        raise ValueError(f"X has NaN at {where}. Fill the gaps, as wlkit.TableEncoder does.")
    raise ValueError(f"X is infinite, or too large for float32, at {where}. Rescale that column.")
