"""Everything that a fit needs to carry on, in one file. docs/formats.md describes it."""

import glob
import hashlib
import json
import os
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.optim import Optimizer

from wlkit._checks import some
from wlkit._files import replacing
from wlkit.training import storage
from wlkit.training.loop import Means
from wlkit.training.randomness import torch_state

if TYPE_CHECKING:
    from wlkit.training.learner import Learner
    from wlkit.training.run import Run

FORMAT_VERSION = 1
# These may differ when a fit is resumed: on another machine, say, or after memory ran out.
FREE = ("checkpoint", "checkpoint_minutes", "device", "micro_batch", "precision", "progress")


class Checkpoint:
    """The file of one fit. Opening it refuses the file of any other fit."""

    def __init__(self, model: "Learner", data_digest: str, weak: np.ndarray) -> None:
        self.path = Path(str(model.checkpoint)).expanduser()
        self.seconds, self.last_saved = 60 * model.checkpoint_minutes, time.monotonic()
        settings = storage.plain_settings(model, model.get_params(deep=False))
        self.identity = {
            "method": model.stored_name(),
            "X": data_digest,
            "weak": hashlib.sha256(weak.tobytes()).hexdigest(),
            **{k: v for k, v in settings.items() if k not in (*FREE, "random_state")},
        }
        self.header: dict[str, Any] = {}
        self.tensors: dict[str, Tensor] = {}
        if self.path.is_dir():
            raise IsADirectoryError(f"{self.path} is a folder. Give checkpoint a file name.")
        if self.path.exists():
            self.header, self.tensors = storage.read(self.path, "checkpoint", FORMAT_VERSION)
            self._check_it_is_ours(model)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.path.parent).close()  # if it cannot be written, stop now
        pattern = f".{glob.escape(self.path.stem[:64])}.{'[0-9a-f]' * 32}{self.path.suffix}"
        for left_by_a_kill in self.path.parent.glob(pattern):
            left_by_a_kill.unlink()

    @property
    def due(self) -> bool:
        return time.monotonic() - self.last_saved >= self.seconds

    def save(self, run: "Run") -> None:
        model, optimizer = run.model, run.optimizer.state_dict()
        kept = {f"{i}.{k}": v for i, state in optimizer["state"].items() for k, v in state.items()}
        sections = {
            "model": model._state(),
            "best": run.best[2] if run.best else {},
            "optimizer": {k: v for k, v in kept.items() if isinstance(v, Tensor)},
            "random": torch_state(model._device) if run.step else {},
            "sums": run.means.sums,
        }
        header = {
            "format_version": FORMAT_VERSION,
            "identity": self.identity,
            "seed": model.seed_,
            "history": model._history,
            "step": run.step,
            "terms": list(run.means.sums),
            "rows": run.means.rows,
            "first_loss": run.first_loss,
            "best": run.best[:2] if run.best else None,
            "groups": optimizer["param_groups"],
            "numbers": {k: v for k, v in kept.items() if not isinstance(v, Tensor)},
            "scaler": run.scaler.state_dict(),
        }
        tensors = {
            f"{section}/{name}": storage.portable(tensor)
            for section, contents in sections.items()
            for name, tensor in contents.items()
        }
        metadata = {"wlkit-checkpoint": json.dumps(storage.plain("The fit", header))}
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            file.write(safetensors.torch.save(tensors, metadata))
            file.flush()
            os.fsync(file.fileno())
        self.last_saved = time.monotonic()

    def resume(self, run: "Run") -> None:
        """Put a run that has just been made where the saved one was."""
        model, header = run.model, self.header
        model._restore(self._section("model"))
        model._history, model._fitted = header["history"], bool(header["history"])
        model.epoch_ = len(model._history)
        run.step, run.first_loss = header["step"], header["first_loss"]
        if header["best"]:
            score, epoch = header["best"]
            run.best = (score, epoch, self._section("best"))
        sums = {name: total.to(model._device) for name, total in self._section("sums").items()}
        run.means = Means({name: sums[name] for name in header["terms"]}, header["rows"])
        run.random_state = self._section("random")
        if header["scaler"]:
            run.scaler.load_state_dict(header["scaler"])
        self._resume_optimizer(run.optimizer)
        self.tensors = {}

    def _resume_optimizer(self, optimizer: Optimizer) -> None:
        groups = [
            saved | {"fused": live.get("fused")}  # that depends on the device
            for saved, live in zip(self.header["groups"], optimizer.param_groups, strict=True)
        ]
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        state: dict[int, dict[str, Any]] = {}
        for key, value in (self._section("optimizer") | self.header["numbers"]).items():
            number, name = key.split(".", 1)
            weight = weights[int(number)]
            if isinstance(value, Tensor) and value.ndim and value.shape == weight.shape:
                value = torch.empty_like(weight).copy_(value)  # fused steps need the same layout
            state.setdefault(int(number), {})[name] = value
        optimizer.load_state_dict({"state": state, "param_groups": groups})

    def _section(self, section: str) -> dict[str, Tensor]:
        start = f"{section}/"
        return {k.removeprefix(start): v for k, v in self.tensors.items() if k.startswith(start)}

    def _check_it_is_ours(self, model: "Learner") -> None:
        saved = self.header["identity"]
        changed = [name for name, value in saved.items() if self.identity.get(name) != value]
        if isinstance(model.random_state, int | np.integer) and model.seed_ != self.header["seed"]:
            changed.append("random_state")
        if changed:
            raise ValueError(
                f"{self.path} belongs to another fit: it differs in {some(changed)}. "
                "Give another checkpoint, or delete that file to start afresh."
            )
        model.seed_ = self.header["seed"]
