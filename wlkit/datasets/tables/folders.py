"""A folder of images, whose subfolders are the tags."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from wlkit._util import limits
from wlkit._util.checks import first_few, warn
from wlkit._util.files import visible_files
from wlkit.datasets.tables.cell_text import fold
from wlkit.datasets.tables.tags import split_tags, weak_labels
from wlkit.encoders.images import ImageSet, readable_suffixes
from wlkit.labels import PRESENT
from wlkit.labels.tag_checks import doubt_about

AUDIT_IMAGES = "audit-images"  # the copies that `draw_audit` makes, which are no part of the data
PART = r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)[ _-]?(set|data|images)?\d*"
NAMES_A_PART = re.compile(rf"(.*[ _-])?{PART}", re.I)
ANNOTATED = re.compile(r"_classes\.csv|.*(coco|instances|annotations).*\.json", re.I)


def read_folder(folder: Path, labels: Iterable[str] | None) -> tuple[ImageSet, pd.DataFrame]:
    """Loose images have no tag. A copy in a second subfolder gives an image a second tag."""
    files = [path for path in visible_files(folder) if AUDIT_IMAGES not in path.parts]
    suffixes = readable_suffixes()
    paths = [path for path in files if path.suffix.lower() in suffixes]
    others = [path for path in files if path.suffix.lower() not in (*suffixes, ".db", ".ini")]
    if not paths:
        raise ValueError(f"It holds no images whose names end in {', '.join(suffixes)}.")
    limits.check_limit(len(paths), limits.ROWS, "images")

    known = set(map(fold, labels or ()))
    names = _tags_of(paths, known)
    if len(set(names) - {""}) < 2 and not known:
        _refuse_an_export(paths, others)
    if others:
        left_out = first_few([path.as_posix() for path in others])
        warn(f"These are not JPEG, PNG or the like, and are left out: {left_out}.")

    images = ImageSet(folder / path for path in paths)
    position, _ = pd.factorize(np.array(images.digests()))
    first = np.unique(position, return_index=True)[1]
    index = pd.Index([paths[i].as_posix() for i in first], name="photo")
    pairs = zip(position, names, strict=True)
    tags = [
        (row, tag)
        for row, name in pairs
        for tag in split_tags(name, "", [fold(name)] if name else ())
    ]
    weak = weak_labels({PRESENT: tags}, index, labels)
    remedy = "If they are, copy each such image into the folder of each label."
    if labels is None and (doubt := doubt_about(weak.columns, remedy)):
        raise ValueError(f"{doubt} If they are right, list the labels as labels= (--labels).")
    return images[first], weak


def _tags_of(paths: list[Path], known: set[str]) -> list[str]:
    """Each image's first folder, after any that wraps them all or names a part such as train."""
    folders = [list(path.parts[:-1]) for path in paths]
    while True:
        tops = {parts[0] for parts in folders if parts}
        parts_of_a_split = set(filter(NAMES_A_PART.fullmatch, tops))  # one alone may be a vehicle
        if len(parts_of_a_split) > 1:
            skipped = parts_of_a_split
        elif len(tops) == 1 and any(parts[1:] for parts in folders):
            skipped = tops
        else:
            skipped = set()
        if not (skipped := {name for name in skipped if fold(name) not in known}):
            return [parts[0] if parts else "" for parts in folders]
        folders = [parts[1:] if parts[:1] and parts[0] in skipped else parts for parts in folders]


def _refuse_an_export(paths: list[Path], others: list[Path]) -> None:
    stems = {path.stem for path in paths}
    for path in others:
        if "labels" in path.parts[:-1] and path.suffix.lower() == ".txt" and path.stem in stems:
            raise ValueError(
                f"Its labels are in YOLO's files, such as {path.as_posix()}, which wlkit does not "
                "read. Export it in COCO's format, and read that with datasets.read."
            )
        if ANNOTATED.fullmatch(path.name) or (path.suffix.lower() == ".xml" and path.stem in stems):
            raise ValueError(
                f"Its labels are in files such as {path.as_posix()}, and not in the names of "
                "subfolders. Read it with datasets.read."
            )
