"""The user's own photos, with true labels in COCO's, VOC's or Roboflow's files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from wlkit import _limits, _reading
from wlkit._files import visible_files
from wlkit.datasets.dataset import Dataset
from wlkit.images import ImageSet
from wlkit.labels import PRESENT
from wlkit.spreadsheets.headers import as_string, fold
from wlkit.spreadsheets.layouts import marks
from wlkit.spreadsheets.sources import read_cells
from wlkit.spreadsheets.tags import weak_labels
from wlkit.vision.photos import SUFFIXES

TEST = re.compile(r"(?<![a-z])test(ing)?(?![a-z])", re.I)
VALIDATION = re.compile(r"(?<![a-z])val(id|idation)?(?![a-z])", re.I)
NOT_AN_EXPORT = (
    "It holds no annotations in COCO's, VOC's or Roboflow's layout. For a table, or a folder with "
    "a subfolder for each tag, use datasets.read_table."
)


class Item(NamedTuple):
    photo: Path
    labels: list[str]
    part: str  # a name that may say train, valid or test


def read_export(path: Path, encoding: str | None) -> Dataset:
    """`split()` then tests on the part called test, or failing that on valid."""
    files = [path / name for name in sorted(visible_files(path))] if path.is_dir() else [path]
    root = path if path.is_dir() else path.parent
    declared: list[str] = []
    items: list[Item] = []
    for file in files:
        part = file.relative_to(root).as_posix()
        try:
            if _reading.suffix_of(file) == ".json":
                items += _from_coco(file, part, declared, encoding)
            elif file.name.lower() == "_classes.csv":
                items += _from_roboflow(file, part, declared, encoding)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            reason = f"It has no entry {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{part}: {reason}" if path.is_dir() else str(reason)) from None
    items = items or list(_from_voc(files, root))
    if not items:
        raise ValueError(NOT_AN_EXPORT)

    position, photos = pd.factorize(np.array([item.photo for item in items], object))
    tags = [(row, tag) for row, item in zip(position, items, strict=True) for tag in item.labels]
    names = list({fold(name): name for name in declared}.values()) or None
    Y = weak_labels({PRESENT: tags}, pd.RangeIndex(len(photos)), names)
    if not tags:
        raise ValueError("No photo in it has a label. Export it again, with its annotations.")

    in_test = None
    for pattern in (VALIDATION, TEST):
        rows = position[[bool(pattern.search(item.part)) for item in items]]
        if 0 < len(set(rows)) < len(photos):
            in_test = np.isin(np.arange(len(photos)), rows)
    return Dataset(ImageSet(photos), Y, path.resolve().stem, in_test=in_test)


def _from_coco(file: Path, part: str, declared: list[str], encoding: str | None) -> list[Item]:
    try:
        records = json.loads(_reading.decode(_reading.read_bytes(file), encoding).text)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is not valid JSON ({error}). Export it again.") from None
    if not isinstance(records, dict) or not {"images", "categories"} <= records.keys():
        return []  # some other file
    _limits.check_shape(len(records["images"]), len(records["categories"]))
    names = {
        category["id"]: as_string(category["name"]).strip() for category in records["categories"]
    }
    if not all(names.values()):
        raise ValueError("One of its categories has no name. Give it one.")
    found: dict[object, list[str]] = {image["id"]: [] for image in records["images"]}
    if len(found) < len(records["images"]):
        raise ValueError("Two of its images have one id. Export it again.")
    for thing in records.get("annotations", ()):
        if thing["image_id"] not in found or thing["category_id"] not in names:
            raise ValueError(
                f"Annotation {thing.get('id')} names an image or a category that is not listed. "
                "Export it again."
            )
        found[thing["image_id"]].append(names[thing["category_id"]])

    # Roboflow lists the others' parent as a category, which no object has.
    used = {name for labels in found.values() for name in labels}
    parents = {category.get("supercategory") for category in records["categories"]}
    for number, name in sorted(names.items(), key=lambda pair: (len(str(pair[0])), str(pair[0]))):
        is_a_stand_in = number == 0 and (name in parents or "background" in name.lower())
        if name in used or not is_a_stand_in:
            declared.append(name)

    subset = file.name.partition(".")[0].removeprefix("instances_")
    near = [file.parent, file.parent.parent]
    places = [folder / inner for folder in near for inner in ("", "images", subset, "data")]
    places += [file.parent.parent / "images" / subset, file.parent.parent / "JPEGImages"]
    return [Item(_find(i["file_name"], places), found[i["id"]], part) for i in records["images"]]


def _from_roboflow(file: Path, part: str, declared: list[str], encoding: str | None) -> list[Item]:
    cells = read_cells(file, ["filename"], encoding=encoding)
    photos = cells.pop(next(name for name in cells if fold(name) == "filename"))
    names = [name for name in cells if fold(name) != "unlabeled"]  # its column for no label
    declared += names
    ticks = pd.DataFrame({name: marks(cells[name], no=0) == PRESENT for name in names})
    return [
        Item(_find(as_string(photo), [file.parent]), ticks.columns[row].tolist(), part)
        for photo, row in zip(photos, ticks.to_numpy(bool), strict=True)
    ]


def _from_voc(files: list[Path], root: Path) -> Iterator[Item]:
    """An object that is marked difficult does not count, as in the benchmark."""
    photos: dict[str, list[Path]] = {}
    for file in (file for file in files if file.suffix.lower() in SUFFIXES):
        photos.setdefault(file.stem, []).append(file)
    parts = {
        name: file.stem
        for file in files
        if file.parent.name == "Main" and file.stem in ("train", "val", "test")
        for name in map(str.strip, _reading.decode(file.read_bytes()).text.splitlines())
    }
    for file in (file for file in files if file.suffix.lower() == ".xml"):
        name = file.relative_to(root).as_posix()
        try:
            tree = ElementTree.fromstring(_reading.decode(file.read_bytes()).text)
        except ElementTree.ParseError as error:
            raise ValueError(f"{name} is not valid XML ({error}). Correct or remove it.") from None
        if tree.tag != "annotation":
            continue
        stem = (
            file.stem
            if file.stem in photos
            else PureWindowsPath(tree.findtext("filename", "")).stem
        )
        if stem not in photos:
            raise ValueError(f"{name} has no photo of its name. Give the folder that holds both.")
        near = (file.parent, file.parent.parent / "JPEGImages", file.parent.parent / "images")
        photo = next((p for folder in near for p in photos[stem] if p.parent == folder), None)
        things = [t for t in tree.findall("object") if t.findtext("difficult", "").strip() != "1"]
        labels = [label for thing in things if (label := thing.findtext("name", "").strip())]
        part = parts.get(file.stem) or file.parent.relative_to(root).as_posix()
        yield Item(photo or photos[stem][0], labels, part)


def _find(name: str, places: list[Path]) -> Path:
    written = PureWindowsPath(name)  # which takes either kind of slash
    paths = (place / each for each in (written.as_posix(), written.name) for place in places)
    if (found := next(filter(Path.is_file, paths), None)) is None:
        raise ValueError(
            f"It names the photo {name!r}, which is not beside it or in a folder "
            "called images. Put the photos there."
        )
    return found
