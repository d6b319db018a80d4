"""One fit from start to finish: the epochs, the validation, and keeping the best model."""

import math
import warnings
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from wlkit import metrics
from wlkit.training.batches import Batch, batches, hold_out
from wlkit.training.features import Features
from wlkit.training.loop import DivergenceError, Terms, divergence, train_epoch
from wlkit.training.randomness import Purpose, seeded_torch, stream

if TYPE_CHECKING:
    from wlkit.training.learner import Learner


class Run:
    """What a learner needs only while it trains. It is dropped when the fit ends."""

    def __init__(self, model: "Learner", X: Features, weak: np.ndarray) -> None:
        self.model, self.X, self.weak = model, X, weak
        labelled = np.flatnonzero(weak.any(axis=1))
        if len(labelled) < len(weak):
            warnings.warn(
                f"{len(weak) - len(labelled):,} of {len(weak):,} rows have no weak label, "
                "and are not trained on.",
                stacklevel=4,
            )
        self.train_rows, self.held_rows = hold_out(
            labelled, model.validation_fraction, stream(model.seed_, Purpose.HOLD_OUT)
        )
        self.optimizer = model.make_optimizer()
        self.first_loss: float | None = None
        self.best: tuple[float, int, dict[str, Tensor]] | None = None  # score, epoch, state

    def epochs(self) -> Generator[Any, None, None]:
        model = self.model
        try:
            for epoch in range(1, model.epochs + 1):
                if not self._is_current():
                    raise RuntimeError(
                        f"This {type(model).__name__} has been fitted again since fit_epochs was "
                        "called. Use one model for each run; sklearn.base.clone makes a copy."
                    )
                figures = self._train(epoch)
                if len(self.held_rows):
                    figures["weak_score"] = self._validate()
                self._keep_if_best(figures.get("weak_score", math.nan), epoch)
                model._history.append(figures)
                model._fitted = True
                yield model
        finally:  # the last epoch, an interruption and a divergence all end here
            if self._is_current():
                del model._run
                model._set_training(False)
                if self.best:
                    _, model.epoch_, state = self.best
                    model._restore(state)

    def _is_current(self) -> bool:
        return getattr(self.model, "_run", None) is self

    def _train(self, epoch: int) -> dict[str, float]:
        model = self.model
        model.epoch_ = epoch
        for fraction in model.lr_drops:
            if epoch - 1 == math.ceil(round(fraction * model.epochs, 9)):
                for group in self.optimizer.param_groups:
                    group["lr"] /= 10
        order = stream(model.seed_, Purpose.ORDER, epoch).permutation(self.train_rows)
        served = batches(self.X, self.weak, order, model.batch_size, epoch, model._device)

        with seeded_torch(model.seed_, epoch, model._device):
            model._set_training(True)
            terms = train_epoch(self._loss, self.optimizer, served)
            model._set_training(False)
            if problem := divergence(terms, self.first_loss or 0, model.parameters()):
                raise self._diverged(problem)
            return {"loss": sum(terms.values()), **terms, **(model.end_epoch() or {})}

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
            state = {name: t.detach().clone() for name, t in self.model._state().items()}
            self.best = (score, epoch, state)

    def _diverged(self, problem: str) -> DivergenceError:
        model = self.model
        kept = f" The model of epoch {self.best[1]} is kept." if self.best else ""
        return DivergenceError(
            f"{type(model).__name__} diverged in epoch {model.epoch_}: {problem}. Lower the "
            f"learning rate (lr={model.lr:g}), or scale the features, for instance with "
            f"scikit-learn's StandardScaler.{kept}"
        )
