"""The base class of every method that learns by gradient descent."""

import copy
import os
import warnings
from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from wlkit import networks
from wlkit._checks import check_choice, check_number
from wlkit.images import ImageSet
from wlkit.networks.backbones import Pretrained
from wlkit.training import fine_tuning
from wlkit.training.batches import Batch
from wlkit.training.checkpoints import Checkpoint
from wlkit.training.devices import choose_device
from wlkit.training.estimator import Estimator
from wlkit.training.features import Features
from wlkit.training.loop import Terms
from wlkit.training.photos import Photos, Size
from wlkit.training.randomness import choose_seed, seeded_torch
from wlkit.training.run import Run

OPTIMIZERS: dict[str, Any] = {
    "sgd": partial(torch.optim.SGD, momentum=0.9),
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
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
    network : "linear", "mlp", a backbone such as "resnet18", or your own module. That is copied,
        and must return logits. On photos the first two are trained on frozen features.
    hidden : the widths of the "mlp" network's hidden layers.
    optimizer : "sgd" (with momentum 0.9), "adam", "adamw" or "adamax".
    epochs, lr, batch_size, weight_decay : as usual.
    lr_drops : divide the learning rate by 10 after each of these fractions of `epochs`.
    validation_fraction : hold out this share of the rows, and keep the epoch that scores best on
        their weak labels. 0 trains on every row and keeps the last epoch.
    device : "auto", or a PyTorch device such as "cuda".
    progress : show a text bar if a fit takes more than two seconds.
    random_state : a seed. Global random state is left alone.
    checkpoint : a file that is written after each epoch and every `checkpoint_minutes`. If it
        exists, the fit carries on from it.
    micro_batch : the most rows in memory at once. A larger batch adds up its gradients.
    decision_threshold, cardinality : see `decide`.

    For photos only (see docs/images.md):

    image_size : each photo is stretched to this square, or to (height, width).
    attention : give each label features of its own, by `networks.LabelAttention`.
    pretrained, freeze : see `networks.Backbone`.
    backbone_rate : the backbone's learning rate, as a share of `lr`.
    flip : whether training may mirror the photos.
    precision : "auto" (mixed on CUDA), "float32", "bfloat16" or "float16".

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
    checkpoint: str | os.PathLike[str] | None = None
    checkpoint_minutes: float = 5.0
    micro_batch: int | None = None
    image_size: Size = 224
    attention: bool = False
    pretrained: Pretrained = True
    freeze: str = "early"
    backbone_rate: float = 0.1
    flip: bool = True
    precision: str = "auto"

    views: ClassVar[tuple[str, ...]] = ("weak",)  # of each photo in a batch: "weak" or "strong"
    wants_features: ClassVar[bool] = False  # whether `network_` should stop short of the logits
    _device = torch.device("cpu")  # where a loaded model lives

    @abstractmethod
    def loss(self, batch: Batch) -> Terms:
        """The terms of the loss on one batch, by name. Their sum is minimised."""

    def make_network(self, n_features: int, n_labels: int) -> nn.Module:
        if isinstance(self.network, nn.Module):
            return copy.deepcopy(self.network)
        widths = self.hidden if self.network == "mlp" else ()
        if self.wants_features:
            return networks.hidden_layers(n_features, widths)
        return networks.mlp(n_features, widths, n_labels)

    def make_optimizer(self) -> Optimizer:
        return self.optimizer_over(self.parameters())

    def optimizer_over(self, parameters: Iterable[Any]) -> Optimizer:
        """The optimiser that the settings describe, for these parameters or groups of them."""
        if self._has_backbone():
            parameters = fine_tuning.slow_backbone(self, parameters)
        fusable = self.optimizer != "adamax" and self._device.type in ("cpu", "cuda")
        fused = {"fused": True} if fusable else {}  # the same steps, faster
        return OPTIMIZERS[self.optimizer](
            parameters, lr=self.lr, weight_decay=self.weight_decay, **fused
        )

    def begin_step(self, optimizer: Optimizer, epochs_done: float) -> None:
        """Called before each step, for a schedule that is finer than `lr_drops`."""

    def stage_starts(self) -> Sequence[int]:
        """The epochs that start from the best weights so far, with a fresh optimiser."""
        return ()

    def end_epoch(self) -> dict[str, float] | None:
        """Called after each epoch's steps. Any figures that it returns join the history."""
        return None

    def logits(self, x: Tensor) -> Tensor:
        """The logits by which a batch is ranked."""
        return self.network_(x)

    def attention_maps(self, images: ImageSet) -> np.ndarray:
        """Where each label looks: shape (photos, labels, h, w), and each map sums to 1."""
        self._check_fitted()
        return fine_tuning.attention_maps(self, images)

    def to(self, device: str | torch.device) -> Self:
        """Move what has been learned, for instance a loaded model to "auto" or "cuda"."""
        self._device = choose_device(device, photos=self.input_ == "pixels")
        for name, part in self._parts().items():
            if isinstance(part, nn.Module):
                part.to(self._device)
            else:
                moved = part.detach().to(self._device).requires_grad_(part.requires_grad)
                setattr(self, name, moved)
        if self.input_ == "pixels":
            fine_tuning.suit_device(self.network_, self._device, self.precision)
        return self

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
        the model is that of the best epoch. A resumed fit goes on from where its checkpoint was.
        """
        features, known = self._check_input(X, weak)
        before = dict(vars(self))
        try:
            self._begin(features, weak)
            self.seed_, self.epoch_ = choose_seed(self.random_state), 0
            self._device = choose_device(self.device, photos=self.input_ == "pixels")
            # Taking the digest of photos also names those that cannot be read.
            digest = features.digest() if self.checkpoint or self.input_ == "pixels" else ""
            checkpoint = Checkpoint(self, digest, known) if self.checkpoint else None
            self._build(features, known)
            self._run = Run(self, features, known, checkpoint)
        except BaseException:
            self.__dict__ = before  # a fit that cannot start costs no earlier model
            raise
        return self._run.epochs()

    def check_settings(self) -> None:
        fine_tuning.check_settings(self)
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
        check_number("checkpoint_minutes", self.checkpoint_minutes, at_least=0)
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise ValueError(f"checkpoint must be the path of a file; got {self.checkpoint!r}.")
        if self.micro_batch is not None:
            check_number("micro_batch", self.micro_batch, at_least=1, whole=True)

    def _has_backbone(self) -> bool:
        return not isinstance(self.network, nn.Module) and self.network not in ("linear", "mlp")

    def _features(self, X: Any) -> Features:
        return fine_tuning.features_for(self, X)

    def _build(self, X: Features, weak: np.ndarray) -> None:
        with seeded_torch(self.seed_, 0, self._device):
            if isinstance(X, Photos):
                self.network_: nn.Module = fine_tuning.photo_network(self, X, weak.shape[1])
            else:
                self.network_ = self.make_network(X.shape[1], weak.shape[1]).cpu()
                self._try_network(X)
            self.setup(X, weak)
        self._refuse_hidden_parts()
        self.to(self._device)._set_training(False)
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
        return torch.cat([self.logits(x).cpu() for x in X.chunks(rows, self._device)]).numpy()
