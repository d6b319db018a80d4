"""The one training loop. Every gradient method runs through `train` and `step`."""

import math
import random
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from wlkit._util.checks import check_number
from wlkit.labels.ranking import agreement, reciprocal_ranks
from wlkit.training.inputs import Batch, Terms, batches, grouped
from wlkit.training.overflow import undoing_an_overflow

if TYPE_CHECKING:
    from wlkit.training.checkpoints import Checkpoint
    from wlkit.training.learner import Learner

GROWTH_LIMIT = 1e6  # a loss that grows by this factor will not come back
# A later epoch is preferred unless it is worse by this many standard errors. Early epochs differ
# most from each other, so the highest score often belongs to one that was merely lucky.
TOLERANCE = 0.25
OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")
LESS_MEMORY = (
    "Halve micro_batch (by default it is batch_size), which keeps any checkpoint: in `wlkit "
    "reproduce`, as --set micro_batch=4. Failing that, use a smaller network or smaller examples. "
    "In a notebook, restart the kernel first."
)


class DivergenceError(FloatingPointError, ValueError):
    """Training blew up."""


def train(model: "Learner", checkpoint: "Checkpoint | NoCheckpoint") -> Iterator[None]:
    """Train the model, and pause after each epoch."""
    state = model._state
    for epoch in range(len(state.history) + 1, model.epochs + 1):
        model.epoch_ = epoch

        # 1. Follow the schedule, which may lower the learning rate.
        follow_schedule(model)

        # 2. Shuffle the training rows, and cut them into batches.
        order = stream(model.seed_, "order", epoch).permutation(state.train_rows)
        groups = grouped(order, model.batch_size)

        with seeded_torch(model.seed_, epoch, state.device), memory_advice(LESS_MEMORY):
            # 3. Take a step of gradient descent on each batch.
            model._set_training(True)
            for batch in checkpoint.saving_between(batches(model, groups[state.steps :])):
                model.begin_step(state.optimizer, epoch - 1 + state.steps / len(groups))
                step(model, batch)
            model._set_training(False)

            # 4. Stop if the loss has blown up. Then the method may update its pseudo-labels.
            terms = state.means.result()
            check_health(model, terms)
            figures = {"loss": sum(terms.values()), **terms, **(model.end_epoch() or {})}

            # 5. Validate on the weak labels of the held-out rows.
            held_out, is_best = validate(model)

        # 6. Record the epoch, and keep a copy of the weights if it is the best so far.
        model._record_epoch(figures | held_out, is_best)
        checkpoint.end_epoch()
        yield


def step(model: "Learner", batch: Batch) -> None:
    """One step of gradient descent on the sum of the loss's terms."""
    state = model._state
    scaler = state.grad_scaler  # it does nothing, except in float16 on a GPU
    overflow_guard = undoing_an_overflow(model) if scaler.is_enabled() else nullcontext()
    with overflow_guard:
        state.optimizer.zero_grad()
        for part in batch.micro_batches(model.micro_batch):  # usually one part: the whole batch
            terms = checked_terms(model.loss(part))
            loss = reduce(torch.add, terms.values())
            if part is not batch:
                loss = loss * len(part) / len(batch)
            scaler.scale(loss).backward()  # in effect, loss.backward()
            state.means.add(terms, len(part), in_float16=scaler.is_enabled())
        scaler.step(state.optimizer)  # in effect, optimizer.step()
        scaler.update()
    state.count_step()


def follow_schedule(model: "Learner") -> None:
    """A new stage starts afresh from the best weights, and the learning rate may fall tenfold."""
    state = model._state
    if state.steps > 0:  # a resumed epoch has had this done
        return
    if state.best and model.epoch_ in model.stage_starts():
        model._restore(state.best.tensors)
        state.optimizer = model.make_optimizer()
    for fraction in model.lr_drops:
        if model.epoch_ == epoch_after(fraction, model.epochs):
            for group in state.optimizer.param_groups:
                group["lr"] /= 10


def epoch_after(fraction: float, epochs: int) -> int:
    """The first epoch to start once that fraction of the epochs is done."""
    return math.ceil(round(fraction * epochs, 9)) + 1  # in floating point, 0.07 × 100 is above 7


def validate(model: "Learner") -> tuple[dict[str, float], bool]:
    """An epoch's figures on the held-out rows, and whether it replaces the epoch kept so far.

    The weak score is the share of the other labels that a present label outranks. The reciprocal
    rank is 1 / its rank, which is less noisy. The best epoch is the latest one whose reciprocal
    rank is within `TOLERANCE` of the highest. For absent labels, both are turned round.
    """
    state = model._state
    if not len(state.held_rows):  # then the last epoch is kept
        return {}, True
    weak, history = state.weak[state.held_rows], state.history
    scores = model.score_rows(state.X, state.held_rows)
    if not np.isfinite(scores).all():
        raise _diverged(model, "its scores are no longer finite")
    figures = {"weak_score": agreement(weak, scores)}
    if history and "reciprocal_rank" not in history[0]:  # from a checkpoint of format 1 or 2
        return figures, not figures["weak_score"] < max(row["weak_score"] for row in history)

    by_row = reciprocal_ranks(weak, scores)
    figures["reciprocal_rank"] = float(by_row.mean())
    standard_error = by_row.std() / np.sqrt(len(by_row))
    highest = max((row["reciprocal_rank"] for row in history), default=0)
    return figures, bool(by_row.mean() >= highest - TOLERANCE * standard_error)


def check_health(model: "Learner", terms: dict[str, float]) -> None:
    state = model._state
    if "loss" in terms and len(terms) > 1:
        raise TypeError("The history keeps 'loss' for the total. Give that term another name.")
    if state.means.overflowed > state.means.rows / 2:
        raise _diverged(model, "most of its steps overflowed")
    for name, value in terms.items():
        if not math.isfinite(value) or abs(value) > GROWTH_LIMIT * max(1, state.first_loss or 0):
            raise _diverged(model, f"the loss term {name!r} became {value:.2g}")
    if not all(math.isfinite(weight.detach().sum()) for weight in model.parameters()):
        raise _diverged(model, "its weights are no longer finite")


def checked_terms(terms: Any) -> Terms:
    terms = {"loss": terms} if isinstance(terms, Tensor) else terms
    values = terms.values() if isinstance(terms, dict) else ()
    if not values or not all(isinstance(term, Tensor) and term.numel() == 1 for term in values):
        raise TypeError(
            "loss must return a dict of tensors that each hold one number, such as "
            "{'an': losses.assume_negative(logits, batch.present)}."
        )
    return terms


def _diverged(model: "Learner", problem: str) -> DivergenceError:
    best = model._state.best
    kept = f" The model of epoch {best.epoch} is kept." if best else ""
    remedy = f"Lower the learning rate (lr={model.lr:g})."
    if model._state.grad_scaler.is_enabled():
        remedy = (
            'It computes in float16, so try precision="float32", which keeps any checkpoint. '
            f"Failing that, lower the learning rate (lr={model.lr:g})."
        )
    return DivergenceError(
        f"{type(model).__name__} diverged in epoch {model.epoch_}: {problem}. {remedy}{kept}"
    )


@contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Turn each device's way of running out of memory into one error that says what to do."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in OUT_OF_MEMORY):
            raise
        raise MemoryError(f"The device ran out of memory. {advice}") from error


class NoCheckpoint:
    """What the loop gets in place of a `Checkpoint`, if the fit is not to be saved."""

    def saving_between(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        return batches

    def end_epoch(self) -> None:
        pass


@dataclass
class Means:
    """The running mean of each term. Sums stay on the device, so that it need not wait for us."""

    sums: Terms = field(default_factory=dict)
    rows: int = 0
    overflowed: Any = 0  # how many of those rows are left out; a tensor, in float16

    def add(self, terms: Terms, rows: int, in_float16: bool = False) -> None:
        """In float16 a loss that is not finite is left out, since its step is skipped."""
        self.rows += rows
        if in_float16:
            is_finite = torch.stack([term.isfinite().all() for term in terms.values()]).all()
            terms = {name: term.where(is_finite, 0) for name, term in terms.items()}
            self.overflowed = self.overflowed + rows * ~is_finite
        for name, term in terms.items():
            self.sums[name] = self.sums.get(name, 0) + term.detach() * rows

    def counted_rows(self) -> int:
        return self.rows - int(self.overflowed)

    def result(self) -> dict[str, float]:
        rows = self.counted_rows()
        return {name: float(total) / rows for name, total in self.sums.items()} if rows else {}


# Random numbers that belong to one fit.
#
# Every draw is seeded by the fit's seed, its purpose and the epoch. So a fit carries no generator
# between epochs, and two methods with the same seed see the same rows in the same order.

PURPOSES = {"hold out": 1, "order": 2, "torch": 3, "augment": 4}
_TORCH_GENERATOR = threading.RLock()  # there is one for the whole process, so threads take turns


def choose_seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    check_number("random_state", random_state, at_least=0, whole=True)
    return int(random_state)


def stream(seed: int, purpose: str, epoch: int = 0, *row: int) -> np.random.Generator:
    return np.random.default_rng([seed, PURPOSES[purpose], epoch, *row])


@contextmanager
def seeded_torch(seed: int, epoch: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch inside the block, and put its state back afterwards.

    Dropout and a student's `torch.randn` use the global generator, so a private one would not do.
    """
    number = int(stream(seed, "torch", epoch).integers(2**63))
    gpus = [] if device.type == "cpu" else [device]
    with _TORCH_GENERATOR, torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(number)
        for gpu in gpus:
            seeded = torch.Generator(gpu).manual_seed(number).get_state()
            torch.get_device_module(gpu).set_rng_state(seeded, gpu)
        yield


@contextmanager
def seeded_augmentation() -> Iterator[None]:
    """Fix the global generators that a user's Dataset may draw from, and restore them after."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        with seeded_torch(0, 0, torch.device("cpu")):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def progress_bar(steps: Iterable[Any] | None = None, /, **options: Any) -> tqdm:
    """A bar that is gone at the end. In a notebook, an emptied error stream would stay pink."""
    output = sys.stdout if "ipykernel" in type(sys.stdout).__module__ else sys.stderr
    return tqdm(steps, leave=False, file=output, **options)
