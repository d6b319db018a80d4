"""The one training loop. Every gradient method runs through `train`."""

import math
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.amp import GradScaler
from torch.optim import Optimizer

from wlkit.training import parts
from wlkit.training.batches import Batch, Terms, batches, grouped
from wlkit.training.checkpoints import Checkpoint
from wlkit.training.overflow import undoing_an_overflow
from wlkit.training.randomness import seeded_torch, stream
from wlkit.training.state import Best, Means, Run, State
from wlkit.training.validation import validate

GROWTH_LIMIT = 1e6  # a loss that grows by this factor will not come back
OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")
LESS_MEMORY = (
    "Halve micro_batch (by default it is batch_size), which keeps any checkpoint: in `wlkit "
    "reproduce`, as --set micro_batch=4. Failing that, use a smaller network or smaller examples. "
    "In a notebook, restart the kernel first."
)


class DivergenceError(FloatingPointError, ValueError):
    """Training blew up."""


def train(model: Any, state: State, checkpoint: Checkpoint | None) -> Generator:
    """Train a `Learner`, and yield it after each epoch. It ends as it was at its best epoch."""
    run: Run = state.run
    is_exiting = sys.is_finalizing  # by then this module's own names may be gone
    try:
        if state.history and run.step == 0:
            yield model  # resumed between epochs: the caller may not have seen the last one
        for epoch in range(len(state.history) + 1, model.epochs + 1):
            if model._state is not state:
                raise RuntimeError("This model has been fitted again. Use a model for each run.")
            model.epoch_ = epoch

            # 1. Follow the schedule: a new stage starts afresh, and the learning rate may drop.
            if run.step == 0:
                if run.best and epoch in model.stage_starts():
                    parts.restore(model, run.best.tensors)
                    run.optimizer = model.make_optimizer()
                for fraction in model.lr_drops:
                    if epoch == epoch_after(fraction, model.epochs):
                        for group in run.optimizer.param_groups:
                            group["lr"] /= 10

            # 2. Shuffle the training rows into batches.
            order = stream(model.seed_, "order", epoch).permutation(run.train_rows)
            groups = grouped(order, model.batch_size)

            with seeded_torch(model.seed_, epoch, state.device), memory_advice(LESS_MEMORY):
                if checkpoint and run.step > 0:
                    checkpoint.resume_random_numbers(state.device)

                # 3. Take a step downhill on each batch.
                parts.set_training(model, True)
                for batch in batches(run.X, run.weak, groups[run.step :], state.device, model):
                    model.begin_step(run.optimizer, epoch - 1 + run.step / len(groups))
                    with undoing_an_overflow(model, run):  # which happens only in float16
                        step(
                            model.loss,
                            run.optimizer,
                            batch,
                            model.micro_batch,
                            run.scaler,
                            run.means,
                        )
                    run.step += 1
                    if run.first_loss is None and (first_terms := run.means.result()):
                        run.first_loss = sum(map(abs, first_terms.values()))
                    if checkpoint and checkpoint.is_due():
                        checkpoint.save(model)
                parts.set_training(model, False)

                # 4. Stop if it has blown up. Then the method may update its pseudo-labels.
                terms = run.means.result()
                check_health(model, run, terms)
                figures = {"loss": sum(terms.values()), **terms, **(model.end_epoch() or {})}

                # 5. Validate on the weak labels of the held-out rows. With none, the last wins.
                is_best = True
                if len(run.held_rows):
                    scores = model.score_rows(run.X, run.held_rows)
                    if not np.isfinite(scores).all():
                        raise _diverged(model, run, "its scores are no longer finite")
                    held_out, is_best = validate(run.weak[run.held_rows], scores, state.history)
                    figures |= held_out

            # 6. Record the epoch, and keep a copy of the weights if it is the best so far.
            if is_best or not run.best:
                run.best = None  # so that memory never holds two
                run.best = Best(epoch, parts.copy_tensors(model))
            state.history.append(figures)
            state.fitted, run.step, run.means = True, 0, Means()
            if checkpoint and checkpoint.is_due_after_epoch(is_last=epoch == model.epochs):
                checkpoint.save(model)
            yield model
    finally:  # the last epoch, an interruption and a divergence all end here
        if model._state is state and not is_exiting():
            parts.finish(model)
            if state.fitted:
                model._learn_thresholds(run.X, run.weak)


def step(
    loss: Callable[[Batch], Terms],
    optimizer: Optimizer,
    batch: Batch,
    micro_batch: int | None,
    scaler: GradScaler,
    means: Means,
) -> None:
    """One step of gradient descent on the sum of the loss's terms."""
    optimizer.zero_grad()
    for part in batch.parts(micro_batch):  # usually there is one part, the whole batch
        terms = _as_terms(loss(part))
        total = reduce(torch.add, terms.values())
        if part is not batch:
            total = total * len(part) / len(batch)
        scaler.scale(total).backward()  # the scaler does nothing, except in float16
        means.add(terms, len(part), in_float16=scaler.is_enabled())
    scaler.step(optimizer)
    scaler.update()


def epoch_after(fraction: float, epochs: int) -> int:
    """The first epoch to start once that fraction of the epochs is done."""
    return math.ceil(round(fraction * epochs, 9)) + 1  # in floating point, 0.07 × 100 is above 7


def check_health(model: Any, run: Run, terms: dict[str, float]) -> None:
    if "loss" in terms and len(terms) > 1:
        raise TypeError("The history keeps 'loss' for the total. Give that term another name.")
    if run.means.overflowed > run.means.rows / 2:
        raise _diverged(model, run, "most of its steps overflowed")
    for name, value in terms.items():
        if not math.isfinite(value) or abs(value) > GROWTH_LIMIT * max(1, run.first_loss or 0):
            raise _diverged(model, run, f"the loss term {name!r} became {value:.2g}")
    if not all(math.isfinite(weight.detach().sum()) for weight in model.parameters()):
        raise _diverged(model, run, "its weights are no longer finite")
    if run.watch:
        run.watch.refuse_untrained(run.optimizer)


@contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Turn each device's way of running out of memory into one error that says what to do."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in OUT_OF_MEMORY):
            raise
        raise MemoryError(f"The device ran out of memory. {advice}") from error


def _as_terms(terms: Any) -> Terms:
    terms = {"loss": terms} if isinstance(terms, Tensor) else terms
    values = terms.values() if isinstance(terms, dict) else ()
    if not values or not all(isinstance(term, Tensor) and term.numel() == 1 for term in values):
        raise TypeError(
            "loss must return a dict of tensors that each hold one number, such as "
            "{'an': losses.assume_negative(logits, batch.present)}."
        )
    return terms


def _diverged(model: Any, run: Run, problem: str) -> DivergenceError:
    kept = f" The model of epoch {run.best.epoch} is kept." if run.best else ""
    remedy = f"Lower the learning rate (lr={model.lr:g})."
    if run.scaler.is_enabled():
        remedy = (
            'It computes in float16, so try precision="float32", which keeps any checkpoint. '
            f"Failing that, lower the learning rate (lr={model.lr:g})."
        )
    return DivergenceError(
        f"{type(model).__name__} diverged in epoch {model.epoch_}: {problem}. {remedy}{kept}"
    )
