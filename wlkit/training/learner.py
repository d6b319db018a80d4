"""The base class of every method that learns by gradient descent."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from wlkit import networks
from wlkit._checks import check_choice, check_number
from wlkit.training.batches import Batch
from wlkit.training.devices import choose_device
from wlkit.training.estimator import Estimator
from wlkit.training.features import Features
from wlkit.training.loop import Terms
from wlkit.training.randomness import choose_seed, seeded_torch
from wlkit.training.run import Run

OPTIMIZERS: dict[str, Any] = {
    "sgd": partial(torch.optim.SGD, momentum=0.9),
    "adam": torch.optim.Adam,
    "adamax": torch.optim.Adamax,
}


class Learner(Estimator):
    """A network, trained on weak labels by the loss that a subclass gives.

    A subclass writes `loss(batch)`, and may override `setup`, `make_optimizer` and `end_epoch`.
    Its settings are annotated class attributes, which become keyword arguments::

        class MyAN(Learner):
            lr: float = 0.01

            def loss(self, batch):
                return {"an": losses.assume_negative(self.network_(batch.x), batch.present)}

    Parameters
    ----------
    network : "linear", "mlp", or your own module. That is copied, and must return logits.
    hidden : the widths of the "mlp" network's hidden layers.
    optimizer : "sgd" (with momentum 0.9), "adam" or "adamax".
    epochs, lr, batch_size, weight_decay : as usual.
    lr_drops : divide the learning rate by 10 after each of these fractions of `epochs`.
    validation_fraction : hold out this share of the rows, and keep the epoch that scores best on
        their weak labels. 0 trains on every row and keeps the last epoch.
    device : "auto", or a PyTorch device such as "cuda".
    progress : show a text bar if a fit takes more than two seconds.
    random_state : a seed. Global random state is left alone.
    decision_threshold, cardinality : see `decide`.

    Attributes
    ----------
    network_ : the trained network.
    epoch_ : the epoch that the weights come from.
    seed_ : the seed that was used; as `random_state` it repeats the fit.
    history_ : for each epoch, the loss, each of its terms and the held-out `weak_score`.
    """

    network: str | nn.Module = "mlp"
    hidden: Sequence[int] = (256,)
    optimizer: str = "adam"
    epochs: int = 10
    lr: float = 0.001
    batch_size: int = 16
    weight_decay: float = 0.0
    lr_drops: Sequence[float] = ()
    validation_fraction: float = 0.1
    device: str = "auto"
    progress: bool = True
    random_state: int | None = None

    _device = torch.device("cpu")  # where a loaded model lives

    @abstractmethod
    def loss(self, batch: Batch) -> Terms:
        """The terms of the loss on one batch, by name. Their sum is minimised."""

    def make_network(self, n_features: int, n_labels: int) -> nn.Module:
        if isinstance(self.network, nn.Module):
            return copy.deepcopy(self.network)
        return networks.mlp(n_features, self._widths(), n_labels)

    def make_optimizer(self) -> Optimizer:
        return self.optimizer_over(self.parameters())

    def optimizer_over(self, parameters: Iterable[Any]) -> Optimizer:
        """The optimiser that the settings describe, for these parameters or groups of them."""
        fused = {"fused": True} if self.optimizer != "adamax" else {}  # the same steps, faster
        return OPTIMIZERS[self.optimizer](
            parameters, lr=self.lr, weight_decay=self.weight_decay, **fused
        )

    def end_epoch(self) -> dict[str, float] | None:
        """Called after each epoch's steps. Any figures that it returns join the history."""
        return None

    def logits(self, x: Tensor) -> Tensor:
        """The logits by which a batch is ranked."""
        return self.network_(x)

    def parameters(self) -> Iterator[Tensor]:
        """Everything that the optimiser trains."""
        tensors = [
            tensor
            for part in self._parts().values()
            for tensor in (part.parameters() if isinstance(part, nn.Module) else [part])
        ]
        return (tensor for tensor in dict.fromkeys(tensors) if tensor.requires_grad)  # each once

    def training_rows(self, rows: np.ndarray) -> Tensor:
        """During a fit: the features of these rows, by position."""
        return self._run.X[rows].to(self._device)

    def training_logits(self) -> Tensor:
        """During a fit: the logits of every row given to it, held-out ones too, without noise."""
        return torch.from_numpy(self._scores(self._run.X)).to(self._device)

    def fit(self, X: Any, weak: Any) -> Self:
        """Learn afresh from features and weak labels (1 present, -1 absent, 0 unknown).

        Interrupting it keeps the best model so far. Rows with no weak label are not trained on.
        """
        epochs = self.fit_epochs(X, weak)
        hide = {} if self.progress else {"disable": True}  # otherwise TQDM_DISABLE decides
        bar = tqdm(epochs, type(self).__name__, self.epochs, False, unit="epoch", delay=2, **hide)
        try:
            for _ in bar:
                figures = {
                    k: v for k, v in self._history[-1].items() if k in ("loss", "weak_score")
                }
                bar.set_postfix(figures, refresh=False)
        except KeyboardInterrupt:
            epochs.close()
            if not self._fitted:
                raise
            warnings.warn(
                f"Interrupted after {len(self._history)} of {self.epochs} epochs. "
                f"The model is that of epoch {self.epoch_}.",
                stacklevel=2,
            )
        finally:
            bar.close()
        return self

    def fit_epochs(self, X: Any, weak: Any) -> Generator[Self, None, None]:
        """Start afresh, and give a generator that trains an epoch and then yields this model.

        Between epochs the model can be used as it stands. Once the generator ends or is closed,
        the model is that of the best epoch.
        """
        features, known = self._check_input(X, weak)
        before = dict(vars(self))
        try:
            self._begin(features, weak)
            self.seed_, self.epoch_ = choose_seed(self.random_state), 0
            self._device = choose_device(self.device)
            self._build(features, known)
            self._run = Run(self, features, known)
        except BaseException:
            self.__dict__ = before  # a fit that cannot start costs no earlier model
            raise
        return self._run.epochs()

    def check_settings(self) -> None:
        if not isinstance(self.network, nn.Module):
            check_choice("network, unless it is a module,", self.network, ("linear", "mlp"))
        for name in ("hidden", "lr_drops"):
            if not isinstance(getattr(self, name), Sequence):
                raise ValueError(f"{name} must be a tuple, such as ({getattr(self, name)!r},).")
        for width in self.hidden:
            check_number("Each width in hidden", width, at_least=1, whole=True)
        if self.network == "linear" and tuple(self.hidden) != tuple(type(self).hidden):
            warnings.warn("A linear network ignores hidden. Add network='mlp'.", stacklevel=5)
        for drop in self.lr_drops:
            check_number("Each fraction in lr_drops", drop, above=0, at_most=1)
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        check_number("epochs", self.epochs, at_least=1, whole=True)
        check_number("batch_size", self.batch_size, at_least=1, whole=True)
        check_number("lr", self.lr, above=0)
        check_number("weight_decay", self.weight_decay, at_least=0)
        check_number("validation_fraction", self.validation_fraction, at_least=0, below=1)

    def _widths(self) -> Sequence[int]:
        return self.hidden if self.network == "mlp" else ()

    def _build(self, X: Features, weak: np.ndarray) -> None:
        with seeded_torch(self.seed_, 0, self._device):
            self.network_ = self.make_network(X.shape[1], weak.shape[1]).cpu()
            self._try_network(X)
            self.setup(X, weak)
        self._refuse_hidden_parts()
        for name, part in self._parts().items():
            if isinstance(part, nn.Module):
                part.to(self._device)
            else:
                setattr(
                    self, name, part.detach().to(self._device).requires_grad_(part.requires_grad)
                )
        self._set_training(False)
        shape = self._scores(X, np.arange(1)).shape[1:]
        if shape != weak.shape[1:]:
            raise ValueError(
                f"The network returns shape {shape} for each row, but there are "
                f"{weak.shape[1]} labels. It must return one logit for each."
            )

    def _refuse_hidden_parts(self) -> None:
        known = self._parts().keys() | self.get_params(deep=False).keys()
        for name, value in vars(self).items():
            items = list(value.values()) if isinstance(value, dict) else value
            items = items if isinstance(items, list | tuple) else [items]
            hidden = any(isinstance(item, nn.Module | nn.Parameter) for item in items)
            if hidden and name not in known and not name.startswith("_"):
                raise TypeError(
                    f"self.{name} would never be trained. Give it a name that ends in _, and "
                    "put several modules in an nn.ModuleList or nn.ModuleDict."
                )

    @torch.no_grad()
    def _try_network(self, X: Features) -> None:
        try:
            self.network_.eval()(X[np.arange(1)])
        except RuntimeError as error:
            raise ValueError(
                f"The network cannot take float32 rows of {X.shape[1]} features ({error}). "
                "Check its first layer."
            ) from error

    def _set_training(self, mode: bool) -> None:
        for part in self._parts().values():
            if isinstance(part, nn.Module):
                part.train(mode)

    @torch.no_grad()
    def _scores(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        return torch.cat([self.logits(x.to(self._device)).cpu() for x in X.chunks(rows)]).numpy()
