"""Random changes to a photo. Each draws from the generator that it is given, and from no other."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

Picture = Image.Image


def _affine(image: Picture, *matrix: float) -> Picture:
    return image.transform(image.size, Image.Transform.AFFINE, matrix)


# RandAugment's operations (Cubuk et al. 2020), each at a signed strength m from -1 to 1.
OPERATIONS: list[Callable[[Picture, float], Picture]] = [
    lambda image, m: image,
    lambda image, m: ImageOps.autocontrast(image),
    lambda image, m: ImageOps.equalize(image),
    lambda image, m: ImageOps.posterize(image, 8 - round(4 * abs(m))),
    lambda image, m: ImageOps.solarize(image, round(255 * (1 - abs(m)))),
    lambda image, m: ImageEnhance.Brightness(image).enhance(1 + 0.9 * m),
    lambda image, m: ImageEnhance.Color(image).enhance(1 + 0.9 * m),
    lambda image, m: ImageEnhance.Contrast(image).enhance(1 + 0.9 * m),
    lambda image, m: ImageEnhance.Sharpness(image).enhance(1 + 0.9 * m),
    lambda image, m: image.rotate(30 * m),
    lambda image, m: _affine(image, 1, 0.3 * m, 0, 0, 1, 0),
    lambda image, m: _affine(image, 1, 0, 0, 0.3 * m, 1, 0),
    lambda image, m: _affine(image, 1, 0, 0.45 * m * image.width, 0, 1, 0),
    lambda image, m: _affine(image, 1, 0, 0, 0, 1, 0.45 * m * image.height),
]
STRENGTH = 0.3


def weak(image: Picture, rng: np.random.Generator, flip: bool) -> Picture:
    """The photo, mirrored half of the time if `flip` allows."""
    return ImageOps.mirror(image) if flip and rng.random() < 0.5 else image


def strong(image: Picture, rng: np.random.Generator, flip: bool) -> Picture:
    """LAGC's strong view: also Cutout, two RandAugment steps, colour jitter and greyscale."""
    image = weak(image, rng, flip).copy()
    size = np.array(image.size)
    centre = rng.random(2) * size
    box = np.concatenate([centre - size / 4, centre + size / 4]).astype(int)
    image.paste(tuple(rng.integers(256, size=3).tolist()), tuple(box.tolist()))

    for choice in rng.integers(len(OPERATIONS), size=2):
        image = OPERATIONS[choice](image, STRENGTH * rng.choice([-1, 1]))
    if rng.random() < 0.8:
        for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
            image = quality(image).enhance(rng.uniform(0.6, 1.4))
        hue, *others = image.convert("HSV").split()
        turn = int(rng.integers(-25, 26))
        hue = hue.point([(value + turn) % 256 for value in range(256)])
        image = Image.merge("HSV", (hue, *others)).convert("RGB")
    return image.convert("L").convert("RGB") if rng.random() < 0.2 else image


VIEWS = {"weak": weak, "strong": strong}
