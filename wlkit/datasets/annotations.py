"""The objects that COCO's JSON and VOC's XML list. Benchmarks, exports and weights all use this."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from wlkit._util import limits
from wlkit._util.archives import Member
from wlkit.datasets.reading import decode
from wlkit.datasets.tables.cell_text import as_string


class Box(NamedTuple):
    """An object in an image. What its file does not say is NaN."""

    label: str
    area: float
    distance: float  # in pixels, from its centre to the image's


class Coco(NamedTuple):
    categories: list[dict[str, Any]]  # each with its id, name and perhaps supercategory
    files: dict[Any, str]  # by the image's id
    boxes: dict[Any, list[Box]]  # by the image's id
    absent: dict[Any, list[str]] | None  # for LVIS, the only labels that are known to be absent


def read_coco(text: str | bytes) -> Coco | None:
    """None if this is some other JSON."""
    try:
        records = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is not valid JSON ({error}). Export it again.") from None
    if not isinstance(records, dict) or not {"images", "categories"} <= records.keys():
        return None
    limits.check_shape(len(records["images"]), len(records["categories"]))
    categories = [c | {"name": as_string(c["name"]).strip()} for c in records["categories"]]
    names = {category["id"]: category["name"] for category in categories}
    if not all(names.values()):
        raise ValueError("One of its categories has no name. Give it one.")
    images = {image["id"]: image for image in records["images"]}
    if len(images) < len(records["images"]):
        raise ValueError("Two of its images have one id. Export it again.")

    boxes: dict[Any, list[Box]] = {number: [] for number in images}
    for annotation in records.get("annotations", ()):
        if annotation["image_id"] not in images or annotation["category_id"] not in names:
            raise ValueError(
                f"Annotation {annotation.get('id')} names an image or a category that is not "
                "listed. Export it again."
            )
        image, box = images[annotation["image_id"]], annotation.get("bbox") or ()
        left, top, width, height = map(_number, box if len(box) == 4 else [None] * 4)
        across = left + width / 2 - _number(image.get("width")) / 2
        down = top + height / 2 - _number(image.get("height")) / 2
        label, area = names[annotation["category_id"]], _number(annotation.get("area"))
        boxes[annotation["image_id"]].append(Box(label, area, math.hypot(across, down)))

    absent = None
    if any("neg_category_ids" in image for image in images.values()):
        absent = {n: [names[c] for c in image["neg_category_ids"]] for n, image in images.items()}
    return Coco(categories, {n: _file_of(image) for n, image in images.items()}, boxes, absent)


def _file_of(image: dict[str, Any]) -> str:
    """LVIS gives only an address, which ends in the image's folder and name."""
    if "file_name" not in image and "coco_url" in image:
        return "/".join(image["coco_url"].split("/")[-2:])
    return image["file_name"]


def read_voc(file: Path | Member) -> tuple[str, list[Box]] | None:
    """The image's name and its objects, without difficult ones or parts. None for other XML."""
    try:
        tree = ElementTree.fromstring(decode(file.read_bytes()).text)
    except ElementTree.ParseError as error:
        raise ValueError(f"{file.name} is not valid XML ({error}). Correct or remove it.") from None
    if tree.tag != "annotation":
        return None
    width, height = (_number(tree.findtext(f"size/{side}")) for side in ("width", "height"))
    boxes = []
    for element in tree.findall("object"):
        label = element.findtext("name", "").strip()
        if not label or element.findtext("difficult", "").strip() == "1":
            continue
        corners = (element.findtext(f"bndbox/{end}") for end in ("xmin", "ymin", "xmax", "ymax"))
        left, top, right, bottom = map(_number, corners)
        left, top = left - 1, top - 1  # VOC counts pixels from 1, with both ends included
        distance = math.hypot(left + right - width, top + bottom - height) / 2
        boxes.append(Box(label, (right - left) * (bottom - top), distance))
    return tree.findtext("filename", ""), boxes


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
