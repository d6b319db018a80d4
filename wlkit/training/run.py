"""One fit from start to finish: the epochs, the validation, and keeping the best model."""

import math
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.amp import GradScaler
from tqdm import tqdm

from wlkit import metrics
from wlkit.training.batches import Batch, batches, grouped, hold_out
from wlkit.training.checkpoints import Checkpoint
from wlkit.training.devices import memory_advice
from wlkit.training.features import Features
from wlkit.training.loop import DivergenceError, Means, Terms, divergence, train_epoch
from wlkit.training.photos import Augmentation, Photos
from wlkit.training.randomness import Purpose, seeded_torch, set_torch_state, stream

if TYPE_CHECKING:
    from wlkit.training.learner import Learner

SMALLER = (
    "Set micro_batch to half of what it is (by default batch_size), which keeps the batch size "
    "and any checkpoint. Failing that, lower image_size or choose a smaller network. In a "
    "notebook, restart the kernel first."
)


class Run:
    """What a learner needs only while it trains. It is dropped when the fit ends."""

    def __init__(
        self, model: "Learner", X: Features, weak: np.ndarray, checkpoint: Checkpoint | None
    ) -> None:
        self.model, self.X, self.weak, self.checkpoint = model, X, weak, checkpoint
        self.train_rows, self.held_rows = hold_out(
            np.flatnonzero(weak.any(axis=1)),
            model.validation_fraction,
            stream(model.seed_, Purpose.HOLD_OUT),
        )
        self.optimizer = model.make_optimizer()
        narrow = getattr(model.network_, "precision", None) == torch.float16
        self.scaler = GradScaler(model._device.type, enabled=narrow)
        self.first_loss: float | None = None
        self.best: tuple[float, int, dict[str, Tensor]] | None = None  # score, epoch, state
        # Where the current epoch has got to. Only a resumed run starts with any of these.
        self.step, self.means = 0, Means()
        self.random_state: dict[str, Tensor] = {}
        if checkpoint and checkpoint.header:
            checkpoint.resume(self)

    def epochs(self) -> Generator[Any, None, None]:
        model = self.model
        try:
            if model._history and not self.step:
                yield model  # resumed between epochs: the caller may not have seen the last one
            for epoch in range(len(model._history) + 1, model.epochs + 1):
                if not self._is_current():
                    raise RuntimeError(
                        f"This {type(model).__name__} has been fitted again since fit_epochs was "
                        "called. Use one model for each run; sklearn.base.clone makes a copy."
                    )
                with memory_advice(SMALLER):
                    figures = self._train(epoch)
                    if len(self.held_rows):
                        figures["weak_score"] = self._validate()
                self._keep_if_best(figures.get("weak_score", math.nan), epoch)
                model._history.append(figures)
                model._fitted, self.step, self.means = True, 0, Means()
                if self.checkpoint:
                    self.checkpoint.save(self)
                yield model
        finally:  # the last epoch, an interruption and a divergence all end here
            if self._is_current():
                del model._run
                model._set_training(False)
                if self.best:
                    _, model.epoch_, state = self.best
                    model._restore(state)

    def batches(self, groups: list[np.ndarray], epoch: int) -> Iterator[Batch]:
        model = self.model
        how = Augmentation(model.views, model.flip, model.seed_, epoch)
        return batches(groups, self.X.serve(groups, model._device, how), self.weak, epoch)

    def _is_current(self) -> bool:
        return getattr(self.model, "_run", None) is self

    def _train(self, epoch: int) -> dict[str, float]:
        model = self.model
        model.epoch_ = epoch
        if not self.step:
            self._begin_epoch(epoch)
        with seeded_torch(model.seed_, epoch, model._device):
            if self.step:
                set_torch_state(self.random_state, model._device)
            model._set_training(True)
            steps = self._steps(epoch)
            terms = train_epoch(
                self._loss,
                self.optimizer,
                steps,
                micro_batch=model.micro_batch,
                scaler=self.scaler,
                means=self.means,
            )
            model._set_training(False)
            if problem := divergence(terms, self.first_loss or 0, model.parameters()):
                raise self._diverged(problem)
            return {"loss": sum(terms.values()), **terms, **(model.end_epoch() or {})}

    def _begin_epoch(self, epoch: int) -> None:
        model = self.model
        if self.best and epoch in model.stage_starts():
            model._restore(self.best[2])
            self.optimizer = model.make_optimizer()
        for fraction in model.lr_drops:
            if epoch - 1 == math.ceil(round(fraction * model.epochs, 9)):
                for group in self.optimizer.param_groups:
                    group["lr"] /= 10

    def _steps(self, epoch: int) -> Iterator[Batch]:
        """The epoch's remaining batches. Between two of them the run can be saved."""
        model = self.model
        order = stream(model.seed_, Purpose.ORDER, epoch).permutation(self.train_rows)
        groups = grouped(order, model.batch_size)
        served: Iterable[Batch] = self.batches(groups[self.step :], epoch)
        if model.progress and isinstance(self.X, Photos):
            name = f"epoch {epoch} of {model.epochs}"
            served = tqdm(served, name, len(groups), False, unit="step", initial=self.step, delay=2)
        for batch in served:
            model.begin_step(self.optimizer, epoch - 1 + self.step / len(groups))
            yield batch
            self.step += 1
            if self.checkpoint and self.checkpoint.due:
                self.checkpoint.save(self)

    def _loss(self, batch: Batch) -> Terms:
        terms = self.model.loss(batch)
        if isinstance(terms, Tensor):
            terms = {"loss": terms}
        if self.first_loss is None:
            self.first_loss = self._check_terms(terms)
        return terms

    def _check_terms(self, terms: Any) -> float:
        if not (
            isinstance(terms, dict)
            and terms
            and all(isinstance(term, Tensor) and term.numel() == 1 for term in terms.values())
        ):
            raise TypeError(
                f"{type(self.model).__name__}.loss must return a dict of tensors that each hold "
                "one number, such as {'an': losses.assume_negative(logits, batch.present)}."
            )
        if "loss" in terms and len(terms) > 1:
            raise TypeError("The history keeps 'loss' for the total. Give that term another name.")
        return sum(abs(term.item()) for term in terms.values())

    def _validate(self) -> float:
        scores = self.model._scores(self.X, self.held_rows)
        if not np.isfinite(scores).all():
            raise self._diverged("its scores are no longer finite")
        return metrics.weak_score(self.weak[self.held_rows], scores)

    def _keep_if_best(self, score: float, epoch: int) -> None:
        """The later epoch wins a tie, and so the last wins when there is no score."""
        if self.best is None or not score < self.best[0]:
            state = {
                name: t.detach().to("cpu", copy=True) for name, t in self.model._state().items()
            }
            self.best = (score, epoch, state)

    def _diverged(self, problem: str) -> DivergenceError:
        model = self.model
        kept = f" The model of epoch {self.best[1]} is kept." if self.best else ""
        return DivergenceError(
            f"{type(model).__name__} diverged in epoch {model.epoch_}: {problem}. Lower the "
            f"learning rate (lr={model.lr:g}), or scale the features, for instance with "
            f"scikit-learn's StandardScaler.{kept}"
        )
