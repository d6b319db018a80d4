"""Does wlkit keep a GPU as busy as a plain timm and DataLoader loop does?

Both train ResNet-50 with Adam on the same made JPEGs, decoding each photo in every epoch, with the
same precision and memory layout. The first epoch warms up, and the best of the next two counts.
Fails under the limit below. About two minutes on a GPU. With no GPU it runs at a toy size, which
only shows that the script works. It also times LAGC's strong view on the CPU, where wlkit makes it,
and on the GPU.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

import wlkit
from wlkit._util import devices
from wlkit.encoders import pixels
from wlkit.encoders.images import THREADS
from wlkit.encoders.pixels import strong
from wlkit.experiments import records
from wlkit.experiments.papers import tiers
from wlkit.experiments.papers.dry_run import synthetic_jpeg

LEAST_SHARE, BATCH, LABELS, EPOCHS = 0.9, 16, 80, 3


class Files(Dataset):
    def __init__(self, paths: list[Path], weak: np.ndarray, size: int) -> None:
        self.paths, self.targets, self.size = paths, torch.from_numpy(weak).float(), size

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, row: int) -> tuple[Tensor, Tensor]:
        image = Image.open(self.paths[row]).convert("RGB")
        image = image.resize((self.size, self.size), Image.Resampling.BILINEAR)
        if torch.rand(()) < 0.5:
            image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        return torch.from_numpy(np.array(image)), self.targets[row]


def plain_epochs(files: Files, device: torch.device) -> Iterator[object]:
    precision, is_cuda = devices.choose_precision("auto", device), device.type == "cuda"
    network = timm.create_model(tiers.RESNET50, pretrained=True, num_classes=LABELS)
    network.to(device, memory_format=devices.memory_format(device))  # type: ignore[call-overload]
    optimizer = torch.optim.Adam(network.parameters(), 1e-5, fused=device.type != "mps")
    scaler = torch.amp.GradScaler(device.type, enabled=precision == torch.float16)
    loader = DataLoader(
        files, BATCH, shuffle=True, num_workers=THREADS, pin_memory=is_cuda, persistent_workers=True
    )
    for _ in range(EPOCHS):
        for images, targets in loader:
            x = images.to(device, non_blocking=is_cuda).permute(0, 3, 1, 2) / 255
            with torch.autocast("cuda", precision, enabled=is_cuda):
                logits = network((x - 0.45) / 0.225)
            targets = targets.to(device, non_blocking=is_cuda)
            loss = F.binary_cross_entropy_with_logits(logits.float(), targets)
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
        yield loss.item()


def our_epochs(paths: list[Path], weak: np.ndarray, size: int) -> Iterator[object]:
    pixels.MOST_KEPT_BYTES = 0  # as on COCO, whose photos do not fit in memory
    model = wlkit.experiments.recipe("mime", "coco2014", "an")
    model.set_params(image_size=size, epochs=EPOCHS, validation_fraction=0, progress=False)
    return model.fit_epochs(wlkit.datasets.ImageSet(paths), weak)


def best_seconds(epochs: Iterator[object]) -> float:
    return float(np.diff([time.perf_counter() for _ in epochs]).min())


def strong_view_seconds(device: torch.device, size: int) -> tuple[float, float]:
    """For one batch, if it is augmented before it is sent to the device, and if afterwards."""
    images = torch.randint(256, (BATCH, 3, size, size), dtype=torch.uint8)

    def batches(make: Callable[[], Tensor]) -> Iterator[object]:
        for _ in range(EPOCHS):
            yield sum(make().sum() for _ in range(10)).item()  # type: ignore[union-attr]

    before = best_seconds(batches(lambda: devices.send(strong(images), device)))
    afterwards = best_seconds(batches(lambda: strong(devices.send(images, device))))
    return before / 10, afterwards / 10


def main() -> int:
    device = devices.choose_device("auto")
    count, size = (2 * BATCH, 64) if device.type == "cpu" else (100 * BATCH, 448)
    torch.backends.cudnn.benchmark = True
    weak = np.eye(LABELS, dtype=np.int8)[np.arange(count) % LABELS]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{row}.jpg") for row in range(count)]
        for row, path in enumerate(paths):
            path.write_bytes(synthetic_jpeg(row))
        plain = best_seconds(plain_epochs(Files(paths, weak, size), device))
        ours = best_seconds(our_epochs(paths, weak, size))
    print(f"{records.device_name(device)}; {'; '.join(records.environment().values())}")
    print(
        f"Photos a second at {size} px: the plain loop {count / plain:.1f}, and wlkit "
        f"{count / ours:.1f}, which is {plain / ours:.0%} of it."
    )
    before, afterwards = strong_view_seconds(device, size)
    print(
        f"LAGC's strong view of a batch: {before:.3f} s before sending, {afterwards:.3f} s after."
    )
    if device.type == "cpu":
        print("No GPU was used, so this is no measure of one.")
        return 0
    return int(plain / ours < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
