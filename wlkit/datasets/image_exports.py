"""The user's own images, with true labels in COCO's, VOC's or Roboflow's files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from wlkit._util.checks import first_few
from wlkit._util.files import visible_files
from wlkit.datasets import annotations, reading
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.tables.cell_text import as_string, fold
from wlkit.datasets.tables.layouts import marks
from wlkit.datasets.tables.reader import Table
from wlkit.datasets.tables.sources import read_cells
from wlkit.datasets.tables.tags import weak_labels
from wlkit.encoders.images import SUFFIXES, ImageSet
from wlkit.labels import ABSENT, PRESENT

TEST = re.compile(r"(?<![a-z])test(ing)?(?![a-z])", re.I)
VALIDATION = re.compile(r"(?<![a-z])val(id|idation)?(?![a-z])", re.I)
NOT_AN_EXPORT = (
    "It holds no annotations in COCO's, VOC's or Roboflow's layout. For a table, or a folder with "
    "a subfolder for each tag, use datasets.read_table."
)
NO_LABEL = "No image in it has a label. Export it again, with its annotations."
NOT_ALL_JUDGED = (
    "It is in LVIS's form, in which most labels of an image were never judged. So it has no true "
    "labels. Give weak=True, for the labels that are known to be present or absent."
)
ALL_JUDGED = "It has every label of its images, so leave out weak=True."
TOP_FOLDERS = {"annotations", "jpegimages", "images", "labels", "xml"}


class Item(NamedTuple):
    image: Path
    labels: list[str]
    part: str  # a name that may say train, valid or test
    absent: list[str] | None = None  # None if every other label is absent


def read_export(path: Path, encoding: str | None, weak: bool = False) -> Dataset | Table:
    """`split()` then tests on the part called test, or failing that on valid."""
    files = (
        _without_other_tasks([path / name for name in visible_files(path)])
        if path.is_dir()
        else [path]
    )
    root = path if path.is_dir() else path.parent
    declared: list[str] = []
    items: list[Item] = []
    for file in files:
        part = file.relative_to(root).as_posix()
        try:
            if reading.suffix_of(file) == ".json":
                items += _from_coco(file, part, declared, encoding, is_alone=not path.is_dir())
            elif file.name.lower() == "_classes.csv":
                items += _from_roboflow(file, part, declared, encoding)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            reason = f"It has no entry {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{part}: {reason}" if path.is_dir() else str(reason)) from None
    items = items or list(_from_voc(files, root))
    if not items:
        raise ValueError(NOT_AN_EXPORT)

    _check_one_entry_an_image(items, root)
    if any((item.absent is not None) != weak for item in items):
        raise ValueError(ALL_JUDGED if weak else NOT_ALL_JUDGED)

    position, images = pd.factorize(np.array([item.image for item in items], object))
    tags = [(row, tag) for row, item in zip(position, items, strict=True) for tag in item.labels]
    names = list({fold(name): name for name in declared}.values()) or None
    absent = [
        (row, tag) for row, item in zip(position, items, strict=True) for tag in item.absent or ()
    ]
    Y = weak_labels({PRESENT: tags, ABSENT: absent}, pd.RangeIndex(len(images)), names)
    if not tags:
        raise ValueError(NO_LABEL)
    if weak:
        return Table(ImageSet(images), Y)

    in_test = None
    for pattern in (VALIDATION, TEST):
        rows = position[[bool(pattern.search(item.part)) for item in items]]
        if 0 < len(set(rows)) < len(images):
            in_test = np.isin(np.arange(len(images)), rows)
    return Dataset(ImageSet(images), Y, path.resolve().stem, in_test=in_test)


def _without_other_tasks(files: list[Path]) -> list[Path]:
    """COCO's own folder has files for keypoints and captions beside those for its objects."""
    objects = [file for file in files if file.name.startswith("instances_")]
    folders = {file.parent for file in objects}
    others = ("person_keypoints_", "captions_", "stuff_", "panoptic_")
    return [file for file in files if not (file.parent in folders and file.name.startswith(others))]


def _check_one_entry_an_image(items: list[Item], root: Path) -> None:
    first: dict[Path, Item] = {}
    for item in items:
        if set(first.setdefault(item.image, item).labels) != set(item.labels):
            raise ValueError(
                f"Two entries with different labels both name the image "
                f"{os.path.relpath(item.image, root)!r}, so it is not known which is right. Give "
                "each image a name of its own, or remove one entry."
            )


def _from_coco(
    file: Path, part: str, declared: list[str], encoding: str | None, is_alone: bool
) -> list[Item]:
    coco = annotations.read_coco(reading.decode(reading.read_bytes(file), encoding).text)
    if coco is None:
        return []
    if not any(coco.boxes.values()):  # a competition's test part, which nobody has judged
        if is_alone:
            raise ValueError(NO_LABEL)
        return []
    names = {category["id"]: category["name"] for category in coco.categories}
    found = {number: [each.label for each in boxes] for number, boxes in coco.boxes.items()}

    # Roboflow lists the others' parent as a category, which no object has.
    used = {name for labels in found.values() for name in labels}
    parents = {category.get("supercategory") for category in coco.categories}
    for number, name in sorted(names.items(), key=lambda pair: (len(str(pair[0])), str(pair[0]))):
        is_a_stand_in = number == 0 and (name in parents or "background" in name.lower())
        if name in used or not is_a_stand_in:
            declared.append(name)

    subset = file.name.partition(".")[0].removeprefix("instances_")
    near = [file.parent, file.parent.parent]
    places = [folder / inner for folder in near for inner in ("", "images", subset, "data")]
    places += [file.parent.parent / "images" / subset, file.parent.parent / "JPEGImages"]
    return [
        Item(_find(name, places), found[number], part, coco.absent[number] if coco.absent else None)
        for number, name in coco.files.items()
    ]


def _from_roboflow(file: Path, part: str, declared: list[str], encoding: str | None) -> list[Item]:
    cells = read_cells(file, ["filename"], encoding=encoding)
    if cells.attrs["repeats"]:
        raise ValueError(f"More than one column is named {cells.attrs['repeats'][0][0]!r}.")
    images = cells.pop(next(name for name in cells if fold(name) == "filename"))
    names = [name for name in cells if fold(name) != "unlabeled"]  # its column for no label
    declared += names
    ticks = pd.DataFrame({name: marks(cells[name], no=0) == PRESENT for name in names})
    return [
        Item(_find(as_string(image), [file.parent]), ticks.columns[row].tolist(), part)
        for image, row in zip(images, ticks.to_numpy(bool), strict=True)
    ]


def _from_voc(files: list[Path], root: Path) -> Iterator[Item]:
    """An object that is marked difficult does not count, as in the benchmark."""
    images: dict[str, list[Path]] = {}
    for file in files:
        is_a_mask = file.parent.name in ("SegmentationClass", "SegmentationObject")
        if file.suffix.lower() in SUFFIXES and not is_a_mask:
            images.setdefault(file.stem, []).append(file)
    parts = {
        _without_a_suffix(name): file.stem
        for file in files
        if file.parent.name == "Main" and file.stem in ("train", "val", "test")
        for name in map(str.strip, reading.decode(file.read_bytes()).text.splitlines())
    }
    for file in (file for file in files if file.suffix.lower() == ".xml"):
        name = file.relative_to(root).as_posix()
        if (voc := annotations.read_voc(file)) is None:
            continue
        image_name, boxes = voc
        stem = file.stem if file.stem in images else PureWindowsPath(image_name).stem
        if stem not in images:
            raise ValueError(f"{name} has no image of its name. Give the folder that holds both.")
        folder = _folders_of(file, root)
        matches = [image for image in images[stem] if _folders_of(image, root) == folder]
        matches = matches or images[stem]
        named = [image for image in matches if image.name == PureWindowsPath(image_name).name]
        if len(matches := named or matches) > 1:
            found = first_few([image.relative_to(root).as_posix() for image in matches])
            raise ValueError(f"{name} may describe any of {found}. Put it beside its image.")
        listed = parts.get("/".join([*folder[-1:], file.stem])) or parts.get(file.stem)
        part = listed or file.parent.relative_to(root).as_posix()
        yield Item(matches[0], [each.label for each in boxes], part)


def _folders_of(file: Path, root: Path) -> list[str]:
    """Annotations/north/1.xml and JPEGImages/north/1.jpg both give north."""
    return [name for name in file.parent.relative_to(root).parts if name.lower() not in TOP_FOLDERS]


def _without_a_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name


def _find(name: str, places: list[Path]) -> Path:
    written = PureWindowsPath(name)  # which takes either kind of slash
    paths = (place / each for each in (written.as_posix(), written.name) for place in places)
    if (found := next(filter(Path.is_file, paths), None)) is None:
        raise ValueError(
            f"It names the image {name!r}, which is not beside it or in a folder "
            "called images. Put the images there."
        )
    return found
