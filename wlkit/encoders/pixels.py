"""An image set served as tensors: decoded in parallel, resized, and augmented for training."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import PIL
import psutil
import torch
from packaging.version import Version
from PIL import Image
from torch import Tensor, nn

from wlkit._util.checks import height_and_width
from wlkit._util.devices import memory_format, send
from wlkit.encoders.images import THREADS, ImageSet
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

    def __init__(self, images: ImageSet, size: Size, chunk_rows: int = 16) -> None:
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
        return _with_progress_bar(served, title, len(groups), model._state)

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


def _with_progress_bar(
    steps: Iterator[tuple], title: str, total: int, state: FitState
) -> Iterator[tuple]:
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


def bytes_kept(images: int, size: Size) -> int:
    """Training keeps its images decoded if they all fit easily. If not, it keeps none."""
    height, width = height_and_width(size)
    needed = images * 3 * height * width
    return needed if needed <= min(MOST_KEPT_BYTES, psutil.virtual_memory().available / 3) else 0


# LAGC's strong view of an image. The weak view is the image, mirrored half of the time.


def strong(images: Tensor) -> Tensor:
    """Cutout, two RandAugment steps, colour jitter and greyscale, drawn afresh for each image.

    `images` are uint8, of shape (batch, 3, height, width). The draws come from PyTorch's
    generator, which the training loop seeds.
    """
    from torchvision.transforms import v2  # of the extra `images`

    change = v2.Compose(
        [
            v2.RandomErasing(p=1, scale=(0.2, 0.25), ratio=(1, 1), value=127),
            v2.RandAugment(num_ops=2, magnitude=9),
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.4, 0.1)], p=0.8),
            v2.RandomGrayscale(p=0.2),
        ]
    )
    return torch.stack([change(image) for image in images])


# The resizing of `Pixels` as a module, so that an exported model has it inside.

WEIGHT_STEPS = 2**22  # Pillow computes in whole numbers, with weights that have 22 binary places
MAY_START_WITH_THE_HEIGHT = Version(PIL.__version__) >= Version("13")


class Resize(nn.Module):
    """Stretch pixels from 0 to 1, of shape (batch, 3, H, W), exactly as Pillow's bilinear filter.

    Pillow resizes one side and then the other, and rounds to 256 levels after each.
    `F.interpolate` does neither, and gives slightly different logits.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.height, self.width = size

    def forward(self, pixels: Tensor) -> Tensor:
        _, _, height, width = pixels.shape
        down = _weights(height, self.height, pixels.device)
        across = _weights(width, self.width, pixels.device).T
        levels = _rounded(255 * pixels.double())
        resized = _rounded(down @ _rounded(levels @ across))
        if MAY_START_WITH_THE_HEIGHT:  # when that shrinks more than twice as much as the width
            rows_lost = levels.new_ones(()) * (height - self.height)
            height_is_first = (rows_lost > 0) & (rows_lost > 2 * (width - self.width))
            resized = _rounded(_rounded(down @ levels) @ across).where(height_is_first, resized)
        return resized.float() / 255


def _weights(old: int, new: int, device: torch.device) -> Tensor:
    """How much each new pixel takes from each old one, along one side: shape (new, old)."""
    old_centres, new_centres = (
        torch.arange(count, dtype=torch.float64, device=device) + 0.5 for count in (old, new)
    )
    step = old_centres.new_ones(()) * old / new
    distances = (old_centres - step * new_centres[:, None]).abs()
    triangle = (1 - distances / step.clamp(min=1)).relu()  # shrinking widens it
    return _rounded(WEIGHT_STEPS * triangle / triangle.sum(1, keepdim=True)) / WEIGHT_STEPS


def _rounded(values: Tensor) -> Tensor:
    """To the nearest whole number, halves upwards. Gradients pass as if nothing were rounded."""
    return (values.detach() + 0.5).floor() + (values - values.detach())
