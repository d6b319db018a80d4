"""Synthetic pictures of a field, which stand in for images: riders, horses, trees and so on."""

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from wlkit.datasets.dataset import Dataset
from wlkit.encoders.images import ImageSet

SIDE, FINE = 64, 3  # a picture is drawn FINE times too large, and then shrunk to smooth it

# Each part is a shape, its corners on a grid whose origin is the foot of the object, and a colour.
Part = tuple[str, tuple[float, ...], str]
OBJECTS: dict[str, list[Part]] = {
    "bird": [("line", (-5, -4, -2, -5, 0, -2, 2, -5, 5, -4), "#222222")],
    "sun": [("ellipse", (-4, -8, 4, 0), "#f5c518")],
    "house": [
        ("rectangle", (-7, -11, 7, 0), "#e0d2b4"),
        ("polygon", (-9, -11, 0, -19, 9, -11), "#a5452d"),
        ("rectangle", (-2, -6, 2, 0), "#5a4632"),
    ],
    "tree": [("rectangle", (-1, -11, 1, 0), "#5a4632"), ("ellipse", (-7, -23, 7, -8), "#2d6a32")],
    "car": [
        ("polygon", (-9, -2, -9, -6, -5, -6, -3, -10, 4, -10, 6, -6, 9, -6, 9, -2), "#3c5aa0"),
        ("ellipse", (-7, -4, -3, 0), "#222222"),
        ("ellipse", (3, -4, 7, 0), "#222222"),
    ],
    "horse": [
        ("line", (-6, 0, -5, -8, -4, 0), "#7a4a28"),
        ("line", (4, 0, 5, -8, 6, 0), "#7a4a28"),
        ("line", (-7, -11, -10, -5), "#3c2814"),
        ("ellipse", (-8, -13, 8, -6), "#7a4a28"),
        ("polygon", (4, -11, 8, -19, 13, -15, 12, -13, 9, -14, 8, -9), "#7a4a28"),
    ],
    "person": [
        ("line", (-2, 0, 0, -6, 2, 0), "#28283c"),
        ("line", (-4, -6, 0, -11, 4, -6), "#c83c50"),
        ("rectangle", (-1.5, -11, 1.5, -5), "#c83c50"),
        ("ellipse", (-2, -15, 2, -11), "#c8966e"),
    ],
}
PROBABILITIES = {"bird": 0.15, "sun": 0.25, "house": 0.2, "tree": 0.3, "car": 0.2, "horse": 0.3}
RIDDEN, ON_FOOT, SADDLE = 0.6, 0.25, 8


def drawings(n: int = 1500) -> Dataset:
    """Pictures of 64 × 64 pixels with seven labels. Most horses carry a person."""
    rng = np.random.default_rng(0)
    scenes = [_scene(rng) for _ in range(n)]
    Y = pd.DataFrame([{name: name in scene for name in OBJECTS} for scene in scenes], dtype=np.int8)
    return Dataset(ImageSet(np.stack([_drawn(scene, rng) for scene in scenes])), Y, "drawings")


def _scene(rng: np.random.Generator) -> dict[str, tuple[float, float]]:
    """Where each object stands, in the order in which to draw them."""
    places: dict[str, tuple[float, float]] = {}
    while not places:
        for name, chance in (PROBABILITIES | {"person": ON_FOOT}).items():
            heights = {"bird": (7, 22), "sun": (9, 18), "house": (32, 42), "tree": (32, 46)}
            if rng.random() < chance:
                places[name] = rng.uniform(9, 55), rng.uniform(*heights.get(name, (44, 62)))
    if "horse" in places and rng.random() < RIDDEN:
        places["person"] = places["horse"][0], places["horse"][1] - SADDLE
    return places


def _drawn(scene: dict[str, tuple[float, float]], rng: np.random.Generator) -> np.ndarray:
    picture = Image.new("RGB", (SIDE * FINE, SIDE * FINE), "#b4d7f0")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, rng.uniform(24, 31) * FINE, SIDE * FINE, SIDE * FINE), "#9bc373")
    for name, foot in scene.items():
        size = rng.uniform(0.85, 1.15) * FINE
        for shape, corners, colour in OBJECTS[name]:
            points = np.reshape(corners, (-1, 2)) * size + np.multiply(foot, FINE)
            thickness = {"width": 4} if shape == "line" else {}
            getattr(pen, shape)(points.ravel().tolist(), colour, **thickness)
    pixels = np.asarray(picture.reduce(FINE)) * rng.uniform(0.85, 1.05, 3)
    return (pixels + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)
