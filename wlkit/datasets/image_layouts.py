"""The official layouts of the image benchmarks.

A reader is given `file`, which finds a file by its path in the layout, whether that is in a folder
or in an archive. It returns the training part and the test part.
"""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from wlkit._util.archives import Member, stamp
from wlkit._util.checks import warn
from wlkit._util.files import cache_folder
from wlkit.datasets import annotations, parsed_cache
from wlkit.datasets.reading import decode
from wlkit.labels import from_tags

File = Path | Member
Finder = Callable[[str], File]

VOC_CLASSES = [
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
]


class Part(NamedTuple):
    images: list[File]
    Y: pd.DataFrame


def read_voc(file: Finder, year: int, splits: tuple[str, str]) -> list[Part]:
    """The lists decide, not the XML. A class seen only in difficult objects (0) is absent."""
    parts, root = [], f"VOC{year}"
    for split in splits:
        names = [name for (name,) in _rows(file(f"{root}/ImageSets/Main/{split}.txt"), 1)]
        Y = {}
        for label in VOC_CLASSES:
            listing = file(f"{root}/ImageSets/Main/{label}_{split}.txt")
            marks = _pairs(listing)
            if odd := [name for name in names if marks.get(name) not in ("1", "0", "-1")]:
                raise ValueError(f"{listing} gives no 1, 0 or -1 for image {odd[0]}")
            Y[label] = [marks[name] == "1" for name in names]
        images = [file(f"{root}/JPEGImages/{name}.jpg") for name in names]
        parts.append(Part(images, pd.DataFrame(Y)))
    return parts


def read_coco(file: Finder) -> list[Part]:
    """As Cole et al.: unlabelled images are dropped, and the rest sorted by their ids as text."""
    parts = []
    for split in ("train2014", "val2014"):
        source = file(f"annotations/instances_{split}.json")
        key = hashlib.sha256(stamp(source).encode()).hexdigest()[:12]
        kept = cache_folder() / "parsed" / f"coco-{split}-{key}.npz"
        if (parsed := parsed_cache.read(kept)) is None:
            parsed = _coco_labels(source)
            parsed_cache.write(kept, *parsed)
        parts.append(Part([file(f"{split}/{name}") for name in parsed[0]], parsed[1]))
    return parts


def _coco_labels(source: File) -> tuple[np.ndarray, pd.DataFrame]:
    if (coco := annotations.read_coco(source.read_bytes())) is None:
        raise ValueError(f"{source} lists no images and categories")
    names = [category["name"] for category in sorted(coco.categories, key=lambda c: c["id"])]
    labelled = sorted((number for number, boxes in coco.boxes.items() if boxes), key=str)
    Y = from_tags([[box.label for box in coco.boxes[n]] for n in labelled], names=names)
    return np.array([coco.files[number] for number in labelled]), Y


def read_cub(file: Finder) -> list[Part]:
    """The labels are the 312 attributes. Some lines have a stray field, so only three are read."""
    root = "CUB_200_2011"
    listing = file("attributes.txt")
    listing = listing if listing.exists() else file(f"{root}/attributes/attributes.txt")
    names, paths = _pairs(listing), _pairs(file(f"{root}/images.txt"))
    in_train = _pairs(file(f"{root}/train_test_split.txt"))

    source = file(f"{root}/attributes/image_attribute_labels.txt")
    marks = np.loadtxt(
        io.StringIO(decode(source.read_bytes()).text), np.int32, usecols=(0, 1, 2), ndmin=2
    )
    Y = pd.DataFrame(marks).drop_duplicates([0, 1]).pivot(index=0, columns=1, values=2)
    Y = Y.reindex(index=[*map(int, paths)], columns=[*map(int, names)])
    if Y.isna().any(axis=None):
        raise ValueError(f"{source} lacks attributes of image {Y.index[Y.isna().any(axis=1)][0]}")
    Y.columns = pd.Index(names.values())
    parts = []
    for flag in ("1", "0"):
        chosen = [number for number in paths if in_train[number] == flag]
        images = [file(f"{root}/images/{paths[number]}") for number in chosen]
        parts.append(Part(images, Y.loc[[*map(int, chosen)]] == 1))
    return parts


def read_nuswide(file: Finder) -> list[Part]:
    """The single-positive papers' split if its four files are there, else the official lists."""
    names = [name for (name,) in _rows(file("Concepts81.txt"), 1)]
    papers = file("formatted_train_images.npy").exists()
    parts, dropped = [], 0
    for theirs, official in (("train", "Train"), ("val", "Test")):
        if papers:
            paths, Y = (
                np.load(io.BytesIO(file(f"formatted_{theirs}_{what}.npy").read_bytes()))
                for what in ("images", "labels")
            )
        else:
            paths = np.array([p for (p,) in _rows(file(f"ImageList/{official}Imagelist.txt"), 1)])
            lists = [file(f"Groundtruth/TrainTestLabels/Labels_{n}_{official}.txt") for n in names]
            # One line of the official files holds a large negative number.
            Y = np.array([[mark == "1" for (mark,) in _rows(each, 1)] for each in lists]).T
        if Y.shape != (len(paths), len(names)):
            raise ValueError(f"{len(paths):,} images are listed, but the labels are {Y.shape}")
        labelled = (Y == 1).any(axis=1)
        dropped += np.sum(~labelled)
        images = [file("Flickr/" + str(path).replace("\\", "/")) for path in paths[labelled]]
        parts.append(Part(images, pd.DataFrame(Y[labelled] == 1, columns=names)))
    source = (
        "This is the NUS-WIDE split of Cole et al., as in the MIME paper; not the official one."
        if papers
        else "These are NUS-WIDE's official lists. The MIME paper uses another split, that of "
        "Cole et al.; docs/images.md says how to get it."
    )
    warn(f"{source} Images left out for having no label: {dropped:,}.")
    return parts


def _pairs(file: File) -> dict[str, str]:
    return {row[0]: row[1] for row in _rows(file, 2)}


def _rows(file: File, fields: int) -> list[list[str]]:
    """The lines that are not blank, each split into that many fields."""
    lines = decode(file.read_bytes()).text.splitlines()
    rows = [line.strip().split(None, fields - 1) for line in lines]
    for number, row in enumerate(rows, start=1):
        if 0 < len(row) < fields:
            raise ValueError(f"line {number} of {file} should have {fields} fields")
    if not any(rows):
        raise ValueError(f"{file} is empty")
    return [row for row in rows if row]
