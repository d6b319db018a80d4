"""The state of an unfinished fit, in one file. docs/formats.md describes it."""

import hashlib
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from wlkit._checks import check_number, first_few
from wlkit._files import clear_scratch
from wlkit.training import tensor_files
from wlkit.training.batches import Features
from wlkit.training.state import Best, Means, State
from wlkit.training.tensor_files import Header, Tensors, in_section, section_of

FORMAT_VERSION = 1
# These may differ when a fit is resumed: on another machine, say, or after memory ran out.
FREE = ("checkpoint", "checkpoint_minutes", "device", "micro_batch", "precision", "progress")


class Checkpoint:
    """The file of one fit. Opening it refuses the file of any other, and takes over its seed."""

    def __init__(self, model: Any, state: State, X: Features, weak: np.ndarray) -> None:
        check_number("checkpoint_minutes", model.checkpoint_minutes, at_least=0)
        if not isinstance(model.checkpoint, str | os.PathLike):
            raise ValueError(f"checkpoint must be the path of a file; got {model.checkpoint!r}.")
        self.path = Path(model.checkpoint).expanduser()
        self.seconds, self.last_saved = 60 * model.checkpoint_minutes, time.monotonic()
        self.from_the_input = set(state.attributes)  # such as the labels' names
        settings = tensor_files.plain_settings(state.settings, model.seed_)
        self.identity = {
            "method": model.stored_name(),
            "X": state.input.digest or _digest(X),
            "weak": hashlib.sha256(weak.tobytes()).hexdigest(),
            **{k: v for k, v in settings.items() if k not in (*FREE, "random_state")},
        }
        self.header: Header = {}
        self.tensors: Tensors = {}
        if self.path.is_dir():
            raise IsADirectoryError(f"{self.path} is a folder. Give checkpoint a file name.")
        if self.path.exists():
            self.header, self.tensors = tensor_files.read(self.path, "checkpoint", FORMAT_VERSION)
            self._check_it_is_ours(model)
            model.seed_ = self.header["seed"]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.path.parent).close()  # if it cannot be written, stop now
        clear_scratch(self.path)

    def is_due(self) -> bool:
        return time.monotonic() - self.last_saved >= self.seconds

    def save(self, state: State) -> None:
        run, optimizer = state.run, state.run.optimizer.state_dict()
        moments = {
            f"{number}.{name}": value
            for number, of_one_weight in optimizer["state"].items()
            for name, value in of_one_weight.items()
        }
        left_out = self.from_the_input | set(state.parts())
        others, tensors = tensor_files.pack_others(
            {name: value for name, value in state.attributes.items() if name not in left_out}
        )
        tensors |= in_section("model", state.tensors())
        tensors |= in_section("best", state.best.tensors if state.best else {})
        tensors |= in_section("optimizer", {k: v for k, v in moments.items() if torch.is_tensor(v)})
        tensors |= in_section("random", _random_state(state.device) if run.step else {})
        tensors |= in_section("sums", run.means.sums)
        header = {
            "format_version": FORMAT_VERSION,
            "identity": self.identity,
            "seed": state.attributes["seed_"],
            "history": state.history,
            "step": run.step,
            "terms": list(run.means.sums),
            "rows": run.means.rows,
            "first_loss": run.first_loss,
            "best": (state.best.score, state.best.epoch) if state.best else None,
            "groups": optimizer["param_groups"],
            "numbers": {k: v for k, v in moments.items() if not torch.is_tensor(v)},
            "scaler": run.scaler.state_dict(),
            "others": others,
        }
        tensor_files.write(self.path, "checkpoint", tensor_files.plain("The fit", header), tensors)
        self.last_saved = time.monotonic()

    def resume(self, state: State) -> None:
        """Put a fit that has just been set up where the saved one was, if there was one."""
        header, tensors, run = self.header, self.tensors, state.run
        if not header:
            return
        state.restore(section_of("model", tensors))
        if "others" in header:
            tensor_files.unpack_others(state, header["others"], tensors)
        state.history, state.fitted = header["history"], bool(header["history"])
        state.attributes["epoch_"] = len(state.history)
        if header["best"]:
            score, epoch = header["best"]
            state.best = Best(score, epoch, section_of("best", tensors))
        run.step, run.first_loss = header["step"], header["first_loss"]
        sums = {name: tensors[f"sums/{name}"].to(state.device) for name in header["terms"]}
        run.means = Means(sums, header["rows"])
        if header["scaler"]:
            run.scaler.load_state_dict(header["scaler"])
        self._resume_optimizer(run.optimizer)
        self.tensors = section_of("random", tensors)  # all that is still needed

    def resume_random_numbers(self, device: torch.device) -> None:
        """Put PyTorch's generators where they were, in the middle of the epoch."""
        torch.set_rng_state(self.tensors["cpu"])
        if device.type != "cpu" and device.type in self.tensors:
            torch.get_device_module(device).set_rng_state(self.tensors[device.type], device)

    def _resume_optimizer(self, optimizer: Optimizer) -> None:
        groups = [
            saved | {"fused": live.get("fused")}  # that depends on the device
            for saved, live in zip(self.header["groups"], optimizer.param_groups, strict=True)
        ]
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        moments: dict[int, dict[str, Any]] = {}
        for key, value in (section_of("optimizer", self.tensors) | self.header["numbers"]).items():
            number, name = key.split(".", 1)
            weight = weights[int(number)]
            if isinstance(value, Tensor) and value.ndim and value.shape == weight.shape:
                value = torch.empty_like(weight).copy_(value)  # fused steps need the same layout
            moments.setdefault(int(number), {})[name] = value
        optimizer.load_state_dict({"state": moments, "param_groups": groups})

    def _check_it_is_ours(self, model: Any) -> None:
        saved = self.header["identity"]
        changed = [name for name, value in saved.items() if self.identity.get(name) != value]
        if isinstance(model.random_state, int | np.integer) and model.seed_ != self.header["seed"]:
            changed.append("random_state")
        if changed:
            raise ValueError(
                f"{self.path} belongs to another fit: it differs in {first_few(changed)}. "
                "Give another checkpoint, or delete that file to start afresh."
            )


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
