"""How fast is `extract_features`, beside the bare backbone on ready tensors? Does its memory grow?

Speed is for ResNet-50 at 224 px on VOC2007's photos, with the cache on, over three alternating
rounds. Memory is the peak of a fresh process on 300 and on 3,000 photos, with ResNet-18 at 96 px.
Fails if a target is missed. About three minutes on two cores; it needs Linux or macOS.
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
import torch
from folds import gigabytes

import wlkit
from wlkit.experiments import records
from wlkit.training.photos import Photos

COUNT, SHARE, SLACK_MEGABYTES = 256, 0.9, 30


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def megabytes(count: int) -> float:
    """The most that the process held, beyond the features themselves."""
    images = wlkit.datasets.load("voc2007").X[:count]
    with tempfile.TemporaryDirectory() as cache:
        features = wlkit.extract_features(images, "resnet18", image_size=96, cache=cache)
    return 1000 * gigabytes() - features.nbytes / 1e6


def main() -> int:
    print(records.environment()["hardware"])
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        few, many = fresh.map(megabytes, (300, 3000), chunksize=1)

    images = wlkit.datasets.load("voc2007").X[:COUNT]
    photos = Photos(images, 224, chunk=8)
    ready = list(photos.chunks())
    network = wlkit.networks.Backbone("resnet50").eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def bare() -> None:
        for pixels in ready:
            network.model(pixels)

    def whole() -> None:
        with tempfile.TemporaryDirectory() as cache:
            wlkit.extract_features(images, device="cpu", cache=cache, progress=False)

    steps = (bare, lambda: list(photos.chunks()), whole)
    backbone, decoding, ours = np.median([[seconds(s) for s in steps] for _ in range(3)], axis=0)
    print(f"bare backbone {COUNT / backbone:.1f} photos a second; decoding {COUNT / decoding:.0f}")
    print(
        f"extract_features {COUNT / ours:.1f}, with loading the weights: {backbone / ours:.0%} of "
        f"the bare backbone, and {(backbone + decoding) / ours:.0%} of the combined limit"
    )
    print(f"memory beyond the features: {few:.0f} MB for 300 photos, {many:.0f} MB for 3,000")
    return int((backbone + decoding) / ours < SHARE or many - few > SLACK_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
