"""How fast is `extract_features`, beside the bare backbone on ready tensors? Does its memory grow?

Speed is for ResNet-50 at 224 px on VOC2007's images, with the cache on, over three alternating
rounds. The time for one image, which is mostly loading the weights, is taken off and shown apart.
Memory is the peak of a fresh process on 300 and on 3,000 images, with ResNet-18 at 96 px.
Fails outside the limits below. About three minutes on two cores.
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
from wlkit.encoders.pixels import Pixels
from wlkit.experiments import records

COUNT, SHARE, SLACK_MEGABYTES = 128, 0.9, 30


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


def memory() -> bool:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        few, many = fresh.map(megabytes, (300, 3000), chunksize=1)
    print(f"memory beyond the features: {few:.0f} MB for 300 images, {many:.0f} MB for 3,000")
    return many - few <= SLACK_MEGABYTES


def speed() -> bool:
    images = wlkit.datasets.load("voc2007").X[: COUNT + 1]
    pixels = Pixels(images[:COUNT], 224, chunk_rows=8)
    ready = list(pixels.chunks())
    network = wlkit.networks.Backbone("resnet50").eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def bare() -> None:
        for pixels in ready:
            network.model(pixels)

    def extract(count: int) -> None:
        with tempfile.TemporaryDirectory() as cache:
            wlkit.extract_features(images[:count], device="cpu", cache=cache, progress=False)

    steps = (bare, lambda: list(pixels.chunks()), lambda: extract(1), lambda: extract(COUNT + 1))
    rounds = [[seconds(step) for step in steps] for _ in range(3)]
    backbone, decoding, start_up, whole = np.median(rounds, axis=0)
    ours = whole - start_up
    print(f"bare backbone {COUNT / backbone:.1f} images a second; decoding {COUNT / decoding:.0f}")
    print(
        f"extract_features {COUNT / ours:.1f}, after {start_up:.1f} s to start: "
        f"{backbone / ours:.0%} of the bare backbone, and "
        f"{(backbone + decoding) / ours:.0%} of the combined limit"
    )
    return (backbone + decoding) / ours >= SHARE


def main() -> int:
    print(records.environment()["hardware"])
    return [memory(), speed()].count(False)


if __name__ == "__main__":
    sys.exit(main())
