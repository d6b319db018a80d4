"""How much each label stands out in an image, from the boxes that VOC and COCO give."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from wlkit._util.checks import check_choice
from wlkit.datasets.annotations import Box, read_coco, read_voc
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.image_benchmarks import finder_of
from wlkit.datasets.image_layouts import Finder
from wlkit.encoders.images import ImageSet

BIASES = ("size", "location")
WITH_BOXES = ("voc2007", "voc2012", "coco2014")
LEAST_DISTANCE = 0.0005  # in pixels, for a box at the very centre


def object_weights(data: Dataset, by: str) -> pd.DataFrame:
    """Weights for `labels.single_positive`, like `data.Y` (Arroyo, Perona and Cole 2023).

    By "size", a label weighs the area of its objects: COCO's masks, and in our reading VOC's boxes.
    By "location", each object adds 1 / the pixels from its centre to the image's. Both favour a
    label with many objects. `data` is voc2007, voc2012 or coco2014, or any of its rows.
    """
    check_choice("by", by, BIASES)
    if data.name not in WITH_BOXES or not isinstance(data.X, ImageSet):
        raise ValueError(
            f"{data.name} has no boxes. Give one of {', '.join(WITH_BOXES)} with its images, or "
            "a table of weights of your own."
        )
    file = finder_of(data.name, data.X.sources[0])
    images = [PurePosixPath(image.name).name for image in data.X.sources]
    weights, column = np.zeros(data.Y.shape), {name: j for j, name in enumerate(data.Y)}
    try:
        for row, boxes in enumerate(_boxes_in(images, data.name, file)):
            for label, area, distance in (box for box in boxes if box.label in column):
                weight = area if by == "size" else 1 / max(distance, LEAST_DISTANCE)
                weights[row, column[label]] += weight
        if np.isnan(weights).any():
            raise ValueError("an object has no box")
    except (OSError, ValueError, KeyError) as error:
        raise ValueError(
            f"The boxes of {data.name} cannot be read ({error}). Get its annotations again."
        ) from None
    return pd.DataFrame(weights, data.Y.index, data.Y.columns)


def _boxes_in(images: list[str], benchmark: str, file: Finder) -> list[list[Box]]:
    found: dict[str, list[Box]] = {}
    if benchmark == "coco2014":
        for split in ("train2014", "val2014"):
            if coco := read_coco(file(f"annotations/instances_{split}.json").read_bytes()):
                found |= {name: coco.boxes[number] for number, name in coco.files.items()}
    else:
        for image in images:
            name = f"{benchmark.upper()}/Annotations/{PurePosixPath(image).stem}.xml"
            if voc := read_voc(file(name)):
                found[image] = voc[1]
    return [found[image] for image in images]
