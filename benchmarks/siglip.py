"""How fast are photos embedded by SigLIP, beside the bare model?

The bare model is given pixels that are ready in memory, in the same precision and batches. Three
alternating rounds, each with an empty cache. Fails outside the limit below. About two minutes.
"""

import sys
import tempfile

import numpy as np
import torch
from extraction import seconds
from names import SIGLIP

import wlkit
from wlkit.encoders import dual, vision
from wlkit.experiments import records

COUNT, BATCH, SHARE = 96, 8, 0.9


def main() -> int:
    images = wlkit.datasets.load("voc2007").X[:COUNT]
    encoder, cpu = dual.open_encoder(SIGLIP), torch.device("cpu")
    model, precision = encoder.model_on(cpu), vision.precision_on(cpu)
    pixels = torch.cat([encoder.pixels(images[i]) for i in range(COUNT)])
    batches = pixels.to(precision).split(BATCH)

    @torch.inference_mode()
    def bare() -> None:
        for batch in batches:
            model.get_image_features(pixel_values=batch)

    def ours() -> None:
        with tempfile.TemporaryDirectory() as cache:
            wlkit.extract_features(images, SIGLIP, device="cpu", cache=cache, progress=False)

    alone, whole = np.median([[seconds(bare), seconds(ours)] for _ in range(3)], axis=0)
    print(f"{records.environment()['hardware']}, {precision}")
    print(f"extract_features: {COUNT / whole:.1f} photos a second, {alone / whole:.0%} of the bare")
    return int(alone / whole < SHARE)


if __name__ == "__main__":
    sys.exit(main())
