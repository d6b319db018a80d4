"""Features and true labels that belong together."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wlkit._util.checks import check_alike, check_number, column_names
from wlkit.labels.encoding import as_truth, as_weak
from wlkit.labels.simulation import Seed


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Examples with their true labels.

    Attributes
    ----------
    X : the features, as a float32 array, a sparse matrix for the sets of words, a DataFrame of
        text, an `ImageSet`, or a PyTorch `Dataset` of inputs.
    Y : the true labels, as a DataFrame of 0 and 1 whose columns are the labels' names. An
        array becomes one.
    name : what `datasets.load` calls it.
    groups : if rows share source material, a number for each row that says whose it shares.
    in_test : if the set comes divided, a mask of its test rows.
    weak : if people tagged these rows, their tags, as weak labels with the columns of `Y`.
    descriptions : if the labels' names are codes, each in words.
    """

    X: Any
    Y: pd.DataFrame
    name: str = "data"
    groups: np.ndarray | None = None
    in_test: np.ndarray | None = None
    weak: pd.DataFrame | None = None
    descriptions: dict[Any, str] | None = None

    def __post_init__(self) -> None:
        if _is_pytorchs(self.X, "DataLoader"):
            raise ValueError("X is a DataLoader. Pass its data set: loader.dataset.")
        if not hasattr(self.X, "shape") and not _is_pytorchs(self.X, "Dataset"):
            object.__setattr__(self, "X", np.asarray(self.X))
        if not isinstance(self.Y, pd.DataFrame):
            names = column_names(self.Y) or column_names(self.weak)
            Y = pd.DataFrame(as_truth(self.Y).astype(np.int8), columns=names)
            object.__setattr__(self, "Y", Y)
        if (count := self._shape[0]) != len(self.Y):
            raise ValueError(f"X has {count:,} rows but Y has {len(self.Y):,}.")
        if self.weak is not None:
            if not isinstance(self.weak, pd.DataFrame):
                raise ValueError("weak must be a DataFrame like Y, as labels.from_tags gives.")
            check_alike("Y", self.Y, np.asarray(self.Y), "weak", self.weak, as_weak(self.weak))

    def __len__(self) -> int:
        return len(self.Y)

    def __repr__(self) -> str:
        rows = f"rows, {self._shape[1]:,} features" if len(self._shape) == 2 else "examples"
        if hasattr(self.X, "input_kind"):
            rows = "images"
        if list(getattr(self.X, "columns", ())) == ["text"]:
            rows = "texts"
        return (
            f"{self.name}: {len(self):,} {rows}, "
            f"{self.Y.shape[1]:,} labels, {self.cardinality:.2f} labels a row"
        )

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.X.shape if hasattr(self.X, "shape") else (len(self.X),)

    @property
    def cardinality(self) -> float:
        """The mean number of true labels in a row."""
        return float(self.Y.to_numpy().sum() / len(self))

    def take(self, rows: Any) -> "Dataset":
        """The rows at these positions, numbered afresh."""
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            X=_rows_of(self.X, rows),
            Y=self.Y.iloc[rows].reset_index(drop=True),
            groups=None if self.groups is None else self.groups[rows],
            in_test=None if self.in_test is None else self.in_test[rows],
            weak=None if self.weak is None else self.weak.iloc[rows].reset_index(drop=True),
        )

    def shuffled_rows(self, random_state: Seed = None) -> np.ndarray:
        """The rows' positions in random order, with each of the `groups` kept together."""
        rng = np.random.default_rng(random_state)
        order = rng.permutation(len(self))
        if self.groups is None:
            return order
        turn = rng.permutation(self.groups.max() + 1)[self.groups]
        return order[np.argsort(turn[order], kind="stable")]

    def split(
        self, test_size: float | None = None, random_state: Seed = None
    ) -> tuple["Dataset", "Dataset"]:
        """A random training set and test set. `test_size` is a share, or a number of rows.

        Without `test_size`, an image benchmark gives the papers' split, and other data tests on a
        fifth. At most one of the `groups` is divided between the two.
        """
        if test_size is None and self.in_test is not None and 0 < self.in_test.mean() < 1:
            return self.take(~self.in_test), self.take(self.in_test)
        test_size = 0.2 if test_size is None else test_size
        check_number("test_size", test_size, above=0)
        count = round(test_size * len(self)) if test_size < 1 else int(test_size)
        if not 0 < count < len(self) or (test_size >= 1 and isinstance(test_size, float)):
            raise ValueError(
                f"test_size={test_size} does not divide {len(self):,} rows in two. "
                "Give a share such as 0.2, or a whole number of rows."
            )
        order = self.shuffled_rows(random_state)
        return self.take(np.sort(order[count:])), self.take(np.sort(order[:count]))

    def most_frequent(self, count: int) -> "Dataset":
        """Keep the `count` most frequent labels, and drop the rows left with none."""
        check_number("count", count, at_least=1, whole=True)
        kept = np.sort(np.argsort(-self.Y.to_numpy().sum(axis=0), kind="stable")[:count])
        Y = self.Y.iloc[:, kept]
        weak = None if self.weak is None else self.weak.iloc[:, kept]
        words = self.descriptions and {k: v for k, v in self.descriptions.items() if k in Y}
        return replace(self, Y=Y, weak=weak, descriptions=words).take(Y.to_numpy().any(axis=1))


def _is_pytorchs(X: Any, kind: str) -> bool:
    """Asked without importing PyTorch, which takes seconds."""
    return isinstance(X, getattr(sys.modules.get("torch.utils.data"), kind, ()))


def _rows_of(X: Any, rows: np.ndarray) -> Any:
    if _is_pytorchs(X, "Dataset"):
        return sys.modules["torch.utils.data"].Subset(X, rows.tolist())
    return X.iloc[rows].reset_index(drop=True) if hasattr(X, "iloc") else X[rows]


def numbered(Y: np.ndarray) -> pd.DataFrame:
    """The labels of a file that does not name them."""
    return pd.DataFrame(Y, columns=[f"label{j + 1}" for j in range(Y.shape[1])])
