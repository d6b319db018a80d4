"""An image set served as tensors: decoded in parallel, resized, and augmented for training."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import psutil
import torch
from PIL import Image
from torch import Tensor

from wlkit._util.checks import height_and_width
from wlkit._util.devices import memory_format, send
from wlkit.encoders.augmentations import strong
from wlkit.encoders.photos import THREADS, Photos
from wlkit.training import Features
from wlkit.training.estimator import FitState
from wlkit.training.loop import progress_bar, stream

Size = int | Sequence[int]
MOST_KEPT_BYTES = 4e9


class Augmentation(NamedTuple):
    views: tuple[str, ...]
    flip: bool
    seed: int
    epoch: int


class Pixels(Features):
    """Images as features: `pixels[rows]` is (rows, 3, height, width), from 0 to 1."""

    def __init__(self, images: Photos, size: Size, chunk_rows: int = 16) -> None:
        if not len(images):
            raise ValueError("The image set is empty.")
        self.images, self.size, self.chunk_rows = images, height_and_width(size), chunk_rows
        self.names, self.shape = None, (len(images), 3 * self.size[0] * self.size[1])
        self.kept: dict[int, np.ndarray] | None = None  # decoded images, by row

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        (pixels,) = next(self.serve([rows], torch.device("cpu")))
        return pixels

    def as_sparse(self) -> Any:
        raise ValueError("Images are not a table. Give wlkit.extract_features(images) instead.")

    def chunks(self, rows: np.ndarray | None = None, device: Any = "cpu") -> Iterator[Tensor]:
        rows = np.arange(len(self)) if rows is None else rows
        groups = np.split(rows, range(self.chunk_rows, len(rows), self.chunk_rows))
        return (pixels for (pixels,) in self.serve(groups, torch.device(device)))

    def views(self, groups: list[np.ndarray], device: Any, model: Any) -> Iterator[tuple]:
        """The augmented views that `model` trains on. Such epochs are long, so each has a bar."""
        if self.kept is None and bytes_kept(len(self), self.size):
            self.kept = {}
        how = Augmentation(model.views, model.flip, model.seed_, model.epoch_)
        served, title = self.serve(groups, device, how), f"epoch {model.epoch_} of {model.epochs}"
        if not model.progress:
            return served
        return _with_a_bar(served, title, len(groups), model._state)

    def serve(
        self, groups: list[np.ndarray], device: torch.device, how: Augmentation | None = None
    ) -> Iterator[tuple[Tensor, ...]]:
        """The views of each group of rows. A GPU works on one while the next is decoded."""
        with ThreadPoolExecutor(THREADS) as pool:

            def start(rows: np.ndarray) -> Iterator[np.ndarray]:
                return pool.map(lambda row: self._views(row, how), rows)

            ahead = None
            for number, rows in enumerate(groups):
                pixels = torch.from_numpy(np.stack(list(ahead or start(rows)), axis=1))
                more = device.type != "cpu" and number + 1 < len(groups)
                ahead = start(groups[number + 1]) if more else None
                kinds = how.views if how else ["weak"]
                yield tuple(
                    _on_device(view.permute(0, 3, 1, 2), kind, device)
                    for view, kind in zip(pixels, kinds, strict=True)
                )

    def _views(self, row: int, how: Augmentation | None) -> np.ndarray:
        """A copy of the image for each view, each mirrored or not."""
        image = self._decoded(row)
        if how is None:
            return image[None]
        rng = stream(how.seed, "augment", how.epoch, row)
        is_mirrored = [how.flip and rng.random() < 0.5 for _ in how.views]
        return np.stack([image[:, ::-1] if mirrored else image for mirrored in is_mirrored])

    def _decoded(self, row: int) -> np.ndarray:
        if self.kept is not None and row in self.kept:
            return self.kept[row]
        image = self.images.open(row, at_least=max(self.size))
        pixels = np.asarray(image.resize((self.size[1], self.size[0]), Image.Resampling.BILINEAR))
        if self.kept is not None:
            self.kept[row] = pixels
        return pixels


def _with_a_bar(steps: Iterator[tuple], title: str, total: int, state: FitState) -> Iterator[tuple]:
    """The bar shows this epoch's loss so far, and the last epoch's held-out score."""
    last_epoch = state.history[-1] if state.history else {}
    score = {"weak_score": last_epoch["weak_score"]} if "weak_score" in last_epoch else {}
    with progress_bar(desc=title, total=total, unit="step", delay=2, mininterval=2) as bar:
        for step in steps:
            yield step
            if bar.update():  # it was redrawn. Reading the loss waits for the GPU, so do it seldom.
                bar.set_postfix({"loss": sum(state.means.result().values()), **score})


def _on_device(images: Tensor, kind: str, device: torch.device) -> Tensor:
    """Bytes on the CPU become floats on the device."""
    if kind == "strong":
        images = strong(images)  # on a GPU, torchvision would wait for it several times an image
    return send(images, device).to(torch.float32, memory_format=memory_format(device)) / 255


def bytes_kept(photos: int, size: Size) -> int:
    """Training keeps its images decoded if they all fit easily. If not, it keeps none."""
    height, width = height_and_width(size)
    needed = photos * 3 * height * width
    return needed if needed <= min(MOST_KEPT_BYTES, psutil.virtual_memory().available / 3) else 0
