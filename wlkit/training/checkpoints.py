"""The state of an unfinished fit, on disk. docs/formats.md describes it."""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.utils.data import Dataset

from wlkit._util.checks import check_number, first_few, warn
from wlkit._util.files import (
    SCRATCH_FOLDER,
    clear_scratch,
    delete_if_possible,
    is_on_drive,
    make_folder,
)
from wlkit._util.fingerprints import fingerprint, members_of
from wlkit.training import attributes, tensor_files
from wlkit.training.estimator import Best
from wlkit.training.inputs import Batch, Features
from wlkit.training.loop import Means
from wlkit.training.scaling import Scaler
from wlkit.training.tensor_files import Header, Tensors, in_section, section_of

if TYPE_CHECKING:
    from wlkit.training.learner import Learner

FORMAT_VERSION = 4
APART_BYTES = 2**25  # best weights above this size have a file of their own, written once
LARGE_BYTES = 5e8  # a checkpoint above this size is written less often, in proportion
# These may differ when a fit is resumed: on another machine, say, or after memory ran out.
FREE = (
    *("checkpoint", "checkpoint_minutes", "device", "micro_batch", "precision", "progress"),
    "usually_present",
)


def seconds_between_saves(minutes: float, size: int) -> float:
    return 60 * minutes * max(1, size / LARGE_BYTES)


class Checkpoint:
    """The file of one fit. Opening it refuses that of any other, and takes its seed and scales.

    The training loop makes two calls: `saving_between` and `end_epoch`.
    """

    def __init__(self, model: "Learner", X: Any, weak: np.ndarray) -> None:
        self.model, state = model, model._state
        check_number("checkpoint_minutes", model.checkpoint_minutes, at_least=0)
        if not isinstance(model.checkpoint, str | os.PathLike):
            raise ValueError(f"checkpoint must be the path of a file; got {model.checkpoint!r}.")
        self.path = Path(model.checkpoint).expanduser()
        self.minutes, self.last_saved = model.checkpoint_minutes, time.monotonic()
        self.size = 0  # in bytes, once the fit has been set up
        self.best_on_disk: int | None = None  # the epoch whose weights are in their own file
        self.from_the_input = set(model._learned())  # such as the labels' names
        settings = tensor_files.plain_settings(state.settings, model.seed_)
        self.identity = {
            "method": model.stored_name(),
            "code": _code_of(model),
            "X": state.input.digest or _digest(X),
            "weak": hashlib.sha256(weak.tobytes()).hexdigest(),
            **({"the Dataset": fingerprint(X.source)} if _is_a_dataset(X) else {}),
            **{k: v for k, v in settings.items() if k not in (*FREE, "random_state")},
        }
        self.header: Header = {}
        self.stored: Tensors = {}
        self.random: Tensors = {}
        if self.path.is_dir():
            raise IsADirectoryError(f"{self.path} is a folder. Give checkpoint a file name.")
        if self.path.exists():
            self.header, self.stored = tensor_files.read(self.path, "checkpoint", FORMAT_VERSION)
            self._take_over(model)
            model.seed_ = self.header["seed"]
            if model._is_scaled():
                model.scaler_ = self._saved_scaler(X)
        make_folder(self.path.parent)
        tempfile.TemporaryFile(dir=self.path.parent).close()  # if it cannot be written, stop now
        clear_scratch(self.path)

    def is_due(self) -> bool:
        return time.monotonic() - self.last_saved >= seconds_between_saves(self.minutes, self.size)

    def saving_between(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """The same batches. After each one's step, the file is written if that is due."""
        if self.model._state.steps > 0:
            self._resume_random_numbers(self.model._state.device)
        for batch in batches:
            yield batch
            if self.is_due():
                self.save()

    def end_epoch(self) -> None:
        if self.model.epoch_ == self.model.epochs or self.size <= LARGE_BYTES or self.is_due():
            self.save()

    def save(self) -> None:
        """A kill at any moment leaves a whole checkpoint: this one, or the one before."""
        model, state, best = self.model, self.model._state, self.model._state.best
        is_apart = best is not None and _bytes(best.tensors.values()) > APART_BYTES
        if best and is_apart and best.epoch != self.best_on_disk:
            about = {"format_version": FORMAT_VERSION}
            tensor_files.write(self._file_of(best.epoch), "best epoch", about, best.tensors)
            self.best_on_disk = best.epoch

        optimizer = state.optimizer.state_dict()
        moments = {
            f"{number}.{name}": value
            for number, of_one_weight in optimizer["state"].items()
            for name, value in of_one_weight.items()
        }
        others, tensors = self._other_attributes()
        tensors |= in_section("model", model._tensors())
        tensors |= in_section("best", best.tensors if best and not is_apart else {})
        tensors |= in_section("optimizer", {k: v for k, v in moments.items() if torch.is_tensor(v)})
        tensors |= in_section("random", _random_state(state.device) if state.steps else {})
        tensors |= in_section("scaler", model.scaler_.as_tensors() if model.scaler_ else {})
        tensors |= in_section("sums", state.means.sums)
        header = {
            "format_version": FORMAT_VERSION,
            "identity": self.identity,
            "seed": model.seed_,
            "history": state.history,
            "step": state.steps,
            "terms": list(state.means.sums),
            "rows": state.means.counted_rows(),
            "first_loss": state.first_loss,
            "best": [best.epoch] if best else None,
            "groups": optimizer["param_groups"],
            "numbers": {k: v for k, v in moments.items() if not torch.is_tensor(v)},
            "scaler": state.grad_scaler.state_dict(),
            "others": others,
        }
        tensor_files.write(self.path, "checkpoint", tensor_files.plain("The fit", header), tensors)
        self._discard_other_epochs()
        self.last_saved = time.monotonic()

    def _other_attributes(self) -> tuple[Header, Tensors]:
        """The arrays and plain values that the method has learned, besides its parts."""
        values, arrays = attributes.plain_values(self.model), {}
        for name, value in self.model._learned().items():
            if name in self.from_the_input:
                continue
            if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
                arrays[name] = torch.from_numpy(np.array(value))
            elif tensor_files.is_json(value):
                values[name] = value
        return {"values": values, "arrays": list(arrays)}, in_section("other", arrays)

    def _saved_scaler(self, X: Features) -> Scaler:
        """The scales that the saved fit used. Version 3 has none: it clipped each column alone."""
        if scales := section_of("scaler", self.stored):
            return Scaler.from_tensors(scales)
        return Scaler.fit(X.values)._replace(reach=np.zeros(X.shape[1]))

    def resume(self) -> None:
        """Put a fit that has just been set up where the saved one was, if there was one."""
        header, tensors, model, state = self.header, self.stored, self.model, self.model._state
        self.size = _bytes(model._tensors().values()) + 2 * _bytes(model.parameters())
        if self.size > LARGE_BYTES and is_on_drive(self.path):
            print(
                f"Each checkpoint takes {self.size / 1e9:.1f} GB of Drive, and those that it "
                "replaces may stay in Drive's bin. Empty that as the run goes on."
            )
        if not header:
            return
        model._restore(section_of("model", tensors))
        if "others" in header:
            tensor_files.unpack_others(model.__dict__, header["others"], tensors)
        state.history = header["history"]
        model.epoch_ = len(state.history)
        if header["best"]:
            state.best = self._read_best(header["best"][-1])
            if state.best is None:
                model.lost_epoch_ = header["best"][-1]
        state.steps, state.first_loss = header["step"], header["first_loss"]
        sums = {name: tensors[f"sums/{name}"].to(state.device) for name in header["terms"]}
        if all(total.isfinite() for total in sums.values()):  # format 3 may hold an overflow
            state.means = Means(sums, header["rows"])
        if header["scaler"]:
            state.grad_scaler.load_state_dict(header["scaler"])
        self._resume_optimizer(state.optimizer)
        self.random = section_of("random", tensors)
        self.stored, state.fitted = {}, bool(state.history)

    def _resume_random_numbers(self, device: torch.device) -> None:
        """Put PyTorch's generators where they were, in the middle of the epoch."""
        torch.set_rng_state(self.random["cpu"])
        if device.type != "cpu" and device.type in self.random:
            torch.get_device_module(device).set_rng_state(self.random[device.type], device)

    def _file_of(self, epoch: int | None) -> Path:
        return self.path.with_name(f"{self.path.stem}.best-{epoch}{self.path.suffix}")

    def _read_best(self, epoch: int) -> Best | None:
        if inside := section_of("best", self.stored):
            return Best(epoch, inside)
        if not self._file_of(epoch).exists():
            warn(
                f"{self._file_of(epoch)} is missing, which held the best epoch so far. The best "
                "will be chosen among the epochs still to come."
            )
            return None
        _, tensors = tensor_files.read(self._file_of(epoch), "best epoch", FORMAT_VERSION)
        self.best_on_disk = epoch
        return Best(epoch, tensors)

    def _discard_other_epochs(self) -> None:
        """Delete the best weights that have been beaten, and any that a kill left half written."""
        name = rf"\.?{re.escape(self.path.stem)}\.best-\d+(\.[0-9a-f]{{32}})?"
        pattern = re.compile(f"{name}({re.escape(self.path.suffix)}|{re.escape(SCRATCH_FOLDER)})")
        for path in self.path.parent.iterdir():
            if pattern.fullmatch(path.name) and path != self._file_of(self.best_on_disk):
                delete_if_possible(path)

    def _resume_optimizer(self, optimizer: Optimizer) -> None:
        groups = [
            saved | {"fused": live.get("fused")}  # that depends on the device
            for saved, live in zip(self.header["groups"], optimizer.param_groups, strict=True)
        ]
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        moments: dict[int, dict[str, Any]] = {}
        saved = chain(section_of("optimizer", self.stored).items(), self.header["numbers"].items())
        for key, value in saved:
            number, name = key.split(".", 1)
            weight = weights[int(number)]
            if isinstance(value, Tensor) and value.ndim and value.shape == weight.shape:
                value = torch.empty_like(weight).copy_(value)  # fused steps need the same layout
            moments.setdefault(int(number), {})[name] = value
        optimizer.load_state_dict({"state": moments, "param_groups": groups})

    def _take_over(self, model: "Learner") -> None:
        """Refuse another fit's file. A setting that is newer than the file is not applied."""
        saved = self.header["identity"]
        for name in self.identity.keys() & tensor_files.ADDED_SETTINGS.keys() - saved.keys():
            model._state.settings[name] = tensor_files.ADDED_SETTINGS[name]
            del self.identity[name]
        changed = [name for name, value in saved.items() if self.identity.get(name) != value]
        if isinstance(model.random_state, int | np.integer) and model.seed_ != self.header["seed"]:
            changed.append("random_state")
        if changed:
            about_code = ""
            if {"code", "the Dataset"} & set(changed):
                about_code = (
                    "Code includes the values that it names, such as a log that it adds to, and an "
                    "open file never counts as the same. "
                )
            raise ValueError(
                f"{self.path} belongs to another fit: it differs in {first_few(changed)}. "
                f"{about_code}Give another checkpoint, or delete that file to start afresh."
            )


def _bytes(tensors: Iterable[Tensor]) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def _code_of(model: "Learner") -> str:
    """A hash of the user's own classes and network. The checkpoint has the weights themselves."""
    settings = {*model.setting_names(), "__init__", "__match_args__"}  # which are compared by name
    classes = takewhile(lambda cls: not cls.__module__.startswith("wlkit."), type(model).__mro__)
    code = [{k: v for k, v in members_of(cls).items() if k not in settings} for cls in classes]
    return fingerprint([code, model.network], weights=False)


def _is_a_dataset(X: Any) -> bool:
    return isinstance(getattr(X, "source", None), Dataset)


def _digest(X: Features) -> str:
    """A hash of the values, the same whichever container they came in."""
    digest = hashlib.sha256()
    for chunk in X.chunks():
        digest.update(chunk.numpy().tobytes())
    return digest.hexdigest()


def _random_state(device: torch.device) -> Tensors:
    state = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state
