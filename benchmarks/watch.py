"""Is fine-tuning under `widgets.watch` as fast as a plain timm loop, on the CPU?

Both train ResNet-18 on the same synthetic JPEG files with Adam, and score a held-out tenth after
each epoch. wlkit's time has everything: checking the files, making the network, its copies of the
best epoch, and drawing the curves. They take turns, and each one's best time counts. The times are
those of the processor, so other work on the machine hardly changes them. About four minutes.
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import timm
import torch
import torch.nn.functional as F
from IPython.core.interactiveshell import InteractiveShell
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

import wlkit
from wlkit.experiments import records
from wlkit.experiments.papers.dry_run import synthetic_jpeg

LEAST_SHARE = 0.95
NETWORK, IMAGES, SIZE, LABELS, BATCH, EPOCHS, TURNS = "resnet18.a1_in1k", 320, 128, 20, 16, 3, 2


class Files(Dataset):
    def __init__(self, paths: list[Path], weak: np.ndarray) -> None:
        self.paths, self.targets = paths, torch.from_numpy(weak).float()

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, row: int) -> tuple[Tensor, Tensor]:
        image = Image.open(self.paths[row]).convert("RGB")
        image = image.resize((SIZE, SIZE), Image.Resampling.BILINEAR)
        if torch.rand(()) < 0.5:
            image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        return torch.from_numpy(np.array(image)), self.targets[row]


def plain(paths: list[Path], weak: np.ndarray) -> None:
    network = timm.create_model(NETWORK, pretrained=True, num_classes=LABELS)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.Adam(network.parameters(), 1e-4, fused=True)
    held = len(paths) // 10

    def logits(images: Tensor) -> Tensor:
        return network((images.permute(0, 3, 1, 2) / 255 - 0.45) / 0.225)

    for _ in range(EPOCHS):
        network.train()
        for images, targets in DataLoader(Files(paths[held:], weak[held:]), BATCH, shuffle=True):
            optimizer.zero_grad()
            F.binary_cross_entropy_with_logits(logits(images), targets).backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            for images, _ in DataLoader(Files(paths[:held], weak[:held]), BATCH):
                logits(images)


def watched(paths: list[Path], weak: np.ndarray) -> None:
    """The whole network learns, as in the plain loop."""
    model = wlkit.AN(network=NETWORK, freeze="not-even-norms", image_size=SIZE, device="cpu")
    model.set_params(epochs=EPOCHS, batch_size=BATCH)
    with redirect_stdout(io.StringIO()) as shown:
        wlkit.widgets.watch(model, wlkit.datasets.ImageSet(paths), weak)
    assert "Figure" in shown.getvalue(), "the curves were not drawn"


def seconds(train: Callable[..., None], *data: object) -> float:
    start = time.process_time()
    train(*data)
    return time.process_time() - start


def main() -> int:
    formatter = InteractiveShell.instance().display_formatter
    assert formatter is not None
    formatter.active_types = ["text/plain", "image/png"]
    weak = np.eye(LABELS, dtype=np.int8)[np.arange(IMAGES) % LABELS]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{row}.jpg") for row in range(IMAGES)]
        for row, path in enumerate(paths):
            path.write_bytes(synthetic_jpeg(row))
        turns = [[seconds(train, paths, weak) for train in (plain, watched)] for _ in range(TURNS)]
    theirs, ours = np.min(turns, axis=0)
    print("; ".join(records.environment().values()))
    print(
        f"The plain loop {theirs:.1f} s, and watch {ours:.1f} s: {theirs / ours:.0%} of its speed."
    )
    return int(theirs / ours < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
