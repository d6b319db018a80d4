"""The base class of every method that learns by gradient descent."""

import copy
import os
import sys
from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from wlkit import networks
from wlkit._util.checks import check_choice, check_number, height_and_width, warn
from wlkit._util.devices import check_device
from wlkit.networks.backbones import FREEZES
from wlkit.training import attributes, loop
from wlkit.training.checkpoints import Checkpoint
from wlkit.training.decisions import Thresholds
from wlkit.training.estimator import Best, Estimator, FitState
from wlkit.training.exporting import Exported
from wlkit.training.inputs import Batch, Features, Terms, hold_out
from wlkit.training.loop import choose_seed, progress_bar, seeded_torch, stream

OPTIMIZERS: dict[str, Any] = {
    "sgd": partial(torch.optim.SGD, momentum=0.9),
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
    "adamax": torch.optim.Adamax,
}
MOST_VALUES = 2**22  # of `_values_per_row`, that are held at once in scoring
PRECISIONS = ("auto", "float32", "bfloat16", "float16")


class Learner(Estimator):
    """A network, trained on weak labels by the loss that a subclass gives.

    A subclass writes `loss(batch)`. Its other hooks follow here, in the order of their calls. Its
    settings are annotated class attributes, which become keyword arguments::

        class MyAN(Learner):
            lr: float = 0.01

            def loss(self, batch):
                return {"an": losses.assume_negative(self.network_(batch.x), batch.present)}

    Parameters
    ----------
    network : "linear", "mlp", a backbone, or your own module, which is copied and returns logits.
        For your own, `X` may also be sequences, token ids or a PyTorch `Dataset`, all unscaled.
    hidden : the widths of the "mlp" network's hidden layers.
    optimizer : "sgd" (with momentum 0.9), "adam", "adamw" or "adamax".
    epochs, lr, batch_size, weight_decay : as usual.
    lr_drops : divide the learning rate by 10 after each of these fractions of `epochs`.
    validation_fraction : hold out this share of the rows, and keep the epoch that best ranks
        their weak labels. 0 trains on every row and keeps the last epoch.
    device : "auto", or a PyTorch device such as "cuda".
    progress : show a text bar if a fit takes more than two seconds.
    random_state : a seed. Global random state is left alone.
    checkpoint : a file to resume from, written after each epoch and every `checkpoint_minutes`.
    micro_batch : the most rows in memory at once. A larger batch adds up its gradients.
    image_size, attention, pretrained, freeze, flip, precision : see `ImageSet`.
    backbone_rate, attention_rate, attention_init : see `ImageSet`.

    Attributes
    ----------
    network_, epoch_ : the trained network, and the epoch that its weights come from.
    lost_epoch_ : set only if a resumed fit could not find the weights of its best epoch so far.
    seed_ : the seed that was used; as `random_state` it repeats the fit.
    history_ : for each epoch, the loss, each of its terms, and the held-out `weak_score` and
        `reciprocal_rank`. The second chooses the epoch.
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

    # These matter only for images; see `ImageSet`.
    image_size: int | Sequence[int] = 224
    attention: bool = False
    pretrained: bool | str | os.PathLike[str] = True
    freeze: str = "early"
    backbone_rate: float = 0.1
    attention_rate: float = 0.1
    attention_init: str = "pooling"
    flip: bool = True
    precision: str = "auto"
    views: ClassVar[tuple[str, ...]] = ("weak",)  # "weak" or "strong" augmentation, for each view
    wants_features: ClassVar[bool] = False  # whether `network_` should stop short of the logits

    def learn(self, X: Features, weak: np.ndarray) -> None:
        """Run the training loop to its end, with a bar of progress."""
        hide = {} if self.progress else {"disable": True}  # otherwise TQDM_DISABLE decides
        bar = progress_bar(desc=type(self).__name__, total=self.epochs, delay=2, **hide)
        with bar, closing(self._start_training(X, weak)) as epochs:
            for _ in epochs:
                history = self._state.history
                shown = {k: v for k, v in history[-1].items() if k in ("loss", "weak_score")}
                bar.set_postfix(shown, refresh=False)
                bar.update(len(history) - bar.n)

    def fit_epochs(self, X: Any, weak: Any) -> Generator[Self, None, None]:
        """Start afresh, and give a generator that trains an epoch and then yields this model.

        Between epochs the model can be used as it stands. Once the generator ends or is closed,
        the model is that of the best epoch. A resumed fit goes on from where its checkpoint was.
        """
        with self._undoing_a_failed_fit():
            features, known = self._start_fit(X, weak)
            return self._start_training(self._learn_scales(features, known), known)

    def check_settings(self) -> None:
        for name in ("hidden", "lr_drops"):
            if not isinstance(getattr(self, name), Sequence):
                raise ValueError(f"{name} must be a tuple, such as ({getattr(self, name)!r},).")
        for width in self.hidden:
            check_number("Each width in hidden", width, at_least=1, whole=True)
        if self.network == "linear" and tuple(self.hidden) != tuple(type(self).hidden):
            warn("A linear network ignores hidden. Add network='mlp'.")
        for drop in self.lr_drops:
            check_number("Each fraction in lr_drops", drop, above=0, at_most=1)
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        check_number("epochs", self.epochs, at_least=1, whole=True)
        check_number("batch_size", self.batch_size, at_least=1, whole=True)
        check_number("lr", self.lr, above=0)
        check_number("weight_decay", self.weight_decay, at_least=0)
        check_number("validation_fraction", self.validation_fraction, at_least=0, below=1)
        if self.micro_batch is not None:
            check_number("micro_batch", self.micro_batch, at_least=1, whole=True)
        height_and_width(self.image_size)
        check_choice("attention_init", self.attention_init, ("pooling", "random"))
        check_choice("freeze", self.freeze, FREEZES)
        check_choice("precision", self.precision, PRECISIONS)
        check_number("backbone_rate", self.backbone_rate, above=0)
        check_number("attention_rate", self.attention_rate, above=0)
        for name in ("attention", "flip"):
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} must be True or False; got {getattr(self, name)!r}.")

    def make_network(self, n_features: int, n_labels: int) -> nn.Module:
        if isinstance(self.network, nn.Module):
            return copy.deepcopy(self.network)
        widths = self.hidden if self.network == "mlp" else ()
        if self.wants_features:
            return networks.hidden_layers(n_features, widths)
        return networks.mlp(n_features, widths, n_labels)

    def setup(self, X: Features, weak: np.ndarray) -> None:
        """Make what the method will learn, as modules or tensors whose names end in `_`.

        `wlkit.load` calls it too, with zeros for `X` and `weak`, and then fills in the weights.
        """

    def make_optimizer(self) -> Optimizer:
        return self.optimizer_over(self.parameters())

    def stage_starts(self) -> Sequence[int]:
        """The epochs that start from the best weights so far, with a fresh optimiser."""
        return ()

    def begin_step(self, optimizer: Optimizer, epochs_done: float) -> None:
        """Called before each step, for a schedule that is finer than `lr_drops`."""

    @abstractmethod
    def loss(self, batch: Batch) -> Terms:
        """The terms of the loss on one batch, by name. Their sum is minimised."""

    def end_epoch(self) -> dict[str, float] | None:
        """Called after each epoch's steps. Any figures that it returns join the history."""
        return None

    def logits(self, x: Tensor) -> Tensor:
        """The logits by which a batch is ranked."""
        return self.network_(x)

    def parameters(self) -> Iterator[Tensor]:
        """Everything that the optimiser trains."""
        found: list[Tensor] = []
        for part in self._parts().values():
            found += part.parameters() if isinstance(part, nn.Module) else [part]
        return (tensor for tensor in dict.fromkeys(found) if tensor.requires_grad)  # each once

    def optimizer_over(self, parameters: Iterable[Any]) -> Optimizer:
        """The optimiser that the settings describe, for these parameters or groups of them."""
        options: dict[str, Any] = {"lr": self.lr, "weight_decay": self.weight_decay}
        # If the scaler skips the first step, fused SGD keeps uninitialised memory as its momentum.
        can_fuse = self.optimizer != "adamax" and not (self.optimizer == "sgd" and self._in_float16)
        if can_fuse and self._state.device.type in ("cpu", "cuda"):
            options["fused"] = True  # the same steps, faster
        groups = self._state.input.parameter_groups(self, parameters)
        return OPTIMIZERS[self.optimizer](groups, **options)

    def training_rows(self, rows: np.ndarray) -> Tensor:
        """During a fit: the features of these rows, by position."""
        return self._state.X[rows].to(self._state.device)

    def training_logits(self) -> Tensor:
        """During a fit: the logits of every row given to it, held-out ones too, without noise."""
        return torch.from_numpy(self.score_rows(self._state.X)).to(self._state.device)

    @torch.no_grad()
    def score_rows(self, X: Features, rows: np.ndarray | None = None) -> np.ndarray:
        size = max(1, MOST_VALUES // self._values_per_row())
        pieces = (x for chunk in X.chunks(rows, self._state.device) for x in chunk.split(size))
        return torch.cat([self.logits(x) for x in pieces]).cpu().numpy()

    def attention_maps(self, images: Any) -> np.ndarray:
        """Where each label looks: shape (images, labels, h, w), and each map sums to 1.

        With `attention=True` these are the attention's weights. Any other model of images gives
        class activation maps (Grad-CAM).
        """
        self._check_fitted()
        return self._state.input.attention_maps(self, images)

    def to_torch(self) -> nn.Module:
        """A copy of the fitted model as one module, in evaluation mode on the CPU.

        It maps a table's raw columns, or pixels from 0 to 1 of shape (batch, 3, H, W), to the
        logits. The scaling or the resizing is inside. `torch.export.export` takes it, and the
        exported program runs without wlkit.
        """
        self._check_fitted()
        return Exported(self, self._state.input.preparation(self))

    def to(self, device: str | torch.device) -> Self:
        """Move what has been learned, for instance a loaded model to "auto" or "cuda"."""
        device = self._state.device = self._device_called(device)
        for name, part in self._parts().items():
            if isinstance(part, nn.Module):
                part.to(device)
            elif part.device != device:
                setattr(self, name, part.detach().to(device).requires_grad_(part.requires_grad))
        self._state.input.adapt_network(self, device)
        return self

    @property
    def best_epoch_(self) -> int:
        """The epoch that would be kept if `fit_epochs` ended now. Afterwards it is `epoch_`."""
        self._check_fitted()
        return self._state.best.epoch if self._state.best else self.epoch_

    def _start_fit(self, X: Any, weak: Any) -> tuple[Features, np.ndarray]:
        features, known = super()._start_fit(X, weak)
        self.seed_, self.epoch_ = choose_seed(self.random_state), 0
        if self.checkpoint:  # which brings the seed and the scales of the fit that it resumes
            self._state.checkpoint = Checkpoint(self, features, known)
        return features, known

    def _start_training(self, X: Features, weak: np.ndarray) -> Generator[Self, None, None]:
        """Make the network, hold out some rows, make the optimiser, and hand over to the loop."""
        state = self._state
        with seeded_torch(self.seed_, 0, self._device_called(self.device)):
            self._build(X, weak, loading=False)
        self.to(self.device)
        self._set_training(False)
        if not self.is_built_in:
            attributes.check_names(self)
            attributes.clear_given_gradients(self)
        self._check_output(X)

        labelled, rng = np.flatnonzero(weak.any(axis=1)), stream(self.seed_, "hold out")
        state.train_rows, state.held_rows = hold_out(labelled, self.validation_fraction, rng)
        state.grad_scaler = torch.amp.GradScaler(state.device.type, enabled=self._in_float16)
        state.optimizer = self.make_optimizer()
        if self.checkpoint:
            state.checkpoint.resume()
        return self._epochs(state, state.checkpoint if self.checkpoint else loop.NoCheckpoint())

    def _epochs(
        self, state: FitState, checkpoint: Checkpoint | loop.NoCheckpoint
    ) -> Generator[Self, None, None]:
        """The loop's epochs. However they end, the model goes back to the best one."""
        is_exiting = sys.is_finalizing  # by then this module's own names may be gone
        weights, epochs = set(self.parameters()), loop.train(self, checkpoint)
        try:
            if state.history and state.steps == 0:  # resumed: the caller may not have seen this one
                yield self
            for _ in range(len(state.history), self.epochs):
                if self._state is not state:
                    raise RuntimeError("This model has been fitted again. Use one for each run.")
                next(epochs)
                if not self.is_built_in:
                    attributes.check_all_are_trained(self, weights)
                yield self
        finally:  # the last epoch, an interruption and a divergence all end here
            if self._state is state and not is_exiting():
                self._finish_fit()

    def _build(self, X: Features, weak: np.ndarray, loading: bool) -> None:
        self.network_: Any = self._state.input.make_network(self, X, loading)
        before = set(vars(self))
        self.setup(X, weak)
        added = [name for name in vars(self) if name not in before]
        self._state.extra_names = [name for name in added if not name.endswith("_")]

    def _rebuild(self) -> None:
        blank = self._state.input.blank(self)
        with seeded_torch(self.seed_, 0, torch.device("cpu")):
            self._build(blank, np.zeros((len(blank), len(self.label_names_)), np.int8), True)
        self.to("cpu")._set_training(False)

    def _set_training(self, mode: bool) -> None:
        for part in self._parts().values():
            if isinstance(part, nn.Module):
                part.train(mode)

    def _record_epoch(self, figures: dict[str, float], is_best: bool) -> None:
        state = self._state
        if is_best or not state.best:
            state.best = None  # so that memory never holds two
            copies = {name: t.detach().to("cpu", copy=True) for name, t in self._tensors().items()}
            state.best = Best(self.epoch_, copies)
        state.history.append(figures)
        state.fitted, state.steps, state.means = True, 0, loop.Means()

    def _finish_fit(self) -> None:
        self._set_training(False)
        if best := self._state.best:
            self._restore(best.tensors)
            self.epoch_ = best.epoch
        super()._finish_fit()

    def _values_per_row(self) -> int:
        """A method that needs much memory to score a row says so here."""
        return 1

    def _fit_thresholds(self, X: Features, weak: np.ndarray) -> Thresholds:
        with seeded_torch(self.seed_, 0, self._state.device):  # a Dataset may augment at random
            return super()._fit_thresholds(X, weak)

    @property
    def _in_float16(self) -> bool:
        return getattr(self.network_, "precision", None) == torch.float16

    def _device_called(self, name: str | torch.device) -> torch.device:
        return check_device(self._state.input.best_device(self) if name == "auto" else name)

    def _check_output(self, X: Features) -> None:
        shape, n_labels = self.score_rows(X, np.arange(1)).shape[1:], len(self.label_names_)
        if shape != (n_labels,):
            raise ValueError(
                f"The network returns shape {shape} for each row, but there are {n_labels} "
                "labels. It must return one logit for each."
            )
