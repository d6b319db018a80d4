"""How much each label stands out in a photo, from the boxes that VOC and COCO give."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from wlkit._checks import check_choice
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.image_benchmarks import finder_of
from wlkit.datasets.image_layouts import Finder
from wlkit.vision.photos import Photos

BIASES = ("size", "location")
WITH_BOXES = ("voc2007", "voc2012", "coco2014")
LEAST_DISTANCE = 0.0005  # in pixels, for a box at the very centre


class Box(NamedTuple):
    row: int
    label: str
    area: float
    distance: float  # from its centre to the photo's


def object_weights(data: Dataset, by: str) -> pd.DataFrame:
    """Weights for `labels.single_positive`, like `data.Y` (Arroyo, Perona and Cole 2023).

    By "size", a label weighs the area of its objects: COCO's masks, and in our reading VOC's boxes.
    By "location", each object adds 1 / the pixels from its centre to the photo's. Both favour a
    label with many objects. `data` is voc2007, voc2012 or coco2014, or any of its rows.
    """
    check_choice("by", by, BIASES)
    if data.name not in WITH_BOXES or not isinstance(data.X, Photos):
        raise ValueError(
            f"{data.name} has no boxes. Give one of {', '.join(WITH_BOXES)} with its photos, or "
            "a table of weights of your own."
        )
    file = finder_of(data.name, data.X.sources[0])
    photos = [PurePosixPath(photo.name).name for photo in data.X.sources]
    if data.name == "coco2014":
        boxes = _coco_boxes(file, photos)
    else:
        boxes = _voc_boxes(file, data.name.upper(), photos)

    weights, column = np.zeros(data.Y.shape), {name: j for j, name in enumerate(data.Y)}
    try:
        for box in (box for box in boxes if box.label in column):
            weight = box.area if by == "size" else 1 / max(box.distance, LEAST_DISTANCE)
            weights[box.row, column[box.label]] += weight
    except (OSError, ValueError, KeyError, ElementTree.ParseError) as error:
        raise ValueError(
            f"The boxes of {data.name} cannot be read ({error}). Get its annotations again."
        ) from None
    return pd.DataFrame(weights, data.Y.index, data.Y.columns)


def _voc_boxes(file: Finder, root: str, photos: list[str]) -> Iterator[Box]:
    """A difficult object is left out, as it is from the labels. So are a person's parts."""
    for row, photo in enumerate(photos):
        source = file(f"{root}/Annotations/{PurePosixPath(photo).stem}.xml")
        tree = ElementTree.fromstring(source.read_bytes())
        width, height = (float(tree.findtext(f"size/{side}", "")) for side in ("width", "height"))
        for thing in tree.findall("object"):
            if thing.findtext("difficult", "0").strip() == "1":
                continue
            corners = (
                thing.findtext(f"bndbox/{end}", "") for end in ("xmin", "ymin", "xmax", "ymax")
            )
            left, top, right, bottom = map(float, corners)
            left, top = left - 1, top - 1  # VOC counts pixels from 1, with both ends included
            distance = math.hypot(left + right - width, top + bottom - height) / 2
            area = (right - left) * (bottom - top)
            yield Box(row, thing.findtext("name", "").strip(), area, distance)


def _coco_boxes(file: Finder, photos: list[str]) -> Iterator[Box]:
    rows_of = defaultdict(list)
    for row, photo in enumerate(photos):
        rows_of[photo].append(row)
    for split in ("train2014", "val2014"):
        records = json.loads(file(f"annotations/instances_{split}.json").read_bytes())
        labels = {category["id"]: category["name"] for category in records["categories"]}
        images = {image["id"]: image for image in records["images"]}
        for thing in records["annotations"]:
            image, (left, top, width, height) = images[thing["image_id"]], thing["bbox"]
            across = left + width / 2 - image["width"] / 2
            down = top + height / 2 - image["height"] / 2
            for row in rows_of.get(image["file_name"], ()):
                label = labels[thing["category_id"]]
                yield Box(row, label, thing["area"], math.hypot(across, down))
