"""A few synthetic images, packed as each image benchmark's makers pack theirs."""

import hashlib
import io
import json
import struct
import tarfile
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np

from wlkit.datasets import downloads
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.downloads import Source
from wlkit.datasets.image_benchmarks import load_images
from wlkit.datasets.image_layouts import VOC_CLASSES
from wlkit.experiments.papers.dry_run import LABELS, synthetic_jpeg

Files = dict[str, bytes | str]  # by their paths in an archive
Labels = tuple[np.ndarray, np.ndarray]  # of the training and the test images

TIME_STAMP = struct.pack("<HHBI", 0x5455, 5, 1, 0)  # an extra field, such as `zip` gives each entry


def synthetic_benchmark(name: str, folder: Path, n_train: int, n_test: int) -> Dataset:
    """Write the benchmark's archives into `folder`, and read them as the real ones are read."""
    rng = np.random.default_rng(0)
    Y = rng.random((n_train + n_test, LABELS[name])) < 0.1
    Y[np.arange(len(Y)), rng.integers(LABELS[name], size=len(Y))] = True
    layouts = {"voc2007": _voc2007, "voc2012": _voc2012, "coco2014": _coco, "cub": _cub}
    labels = Y[:n_train], Y[n_train:]
    if name == "nuswide":  # which comes as a folder
        for inner, content in _nuswide(labels).items():
            (folder / inner).parent.mkdir(parents=True, exist_ok=True)
            (folder / inner).write_bytes(_as_bytes(content))
        return load_images(name, folder)

    sources = []
    for official, files in zip(_in_order(name), layouts[name](labels), strict=True):
        path = folder / official.name
        _pack(files, path)
        checksum = f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
        sources.append(Source(official.url, checksum))
    with mock.patch.object(downloads, "sources_of", lambda _: sources):
        return load_images(name, folder)


def _in_order(name: str) -> list[Source]:
    return sorted(downloads.sources_of(name), key=lambda source: source.name)


def _numbered(labels: Labels) -> list[dict[int, np.ndarray]]:
    """For each part, each image's labels by its number."""
    train, test = labels
    return [dict(enumerate(train, 1)), dict(enumerate(test, 1 + len(train)))]


def _voc_part(year: int, split: str, part: dict[int, np.ndarray]) -> Files:
    root = f"VOCdevkit/VOC{year}"
    files: Files = {f"{root}/JPEGImages/{n:06}.jpg": synthetic_jpeg(n) for n in part}
    files[f"{root}/ImageSets/Main/{split}.txt"] = "".join(f"{n:06}\n" for n in part)
    for j, label in enumerate(VOC_CLASSES):
        lines = (f"{n:06} {1 if row[j] else -1:2}\n" for n, row in part.items())
        files[f"{root}/ImageSets/Main/{label}_{split}.txt"] = "".join(lines)
    return files


def _voc2007(labels: Labels) -> list[Files]:
    train, test = _numbered(labels)
    return [_voc_part(2007, "test", test), _voc_part(2007, "trainval", train)]


def _voc2012(labels: Labels) -> list[Files]:
    train, test = _numbered(labels)
    return [_voc_part(2012, "train", train) | _voc_part(2012, "val", test)]


def _coco(labels: Labels) -> list[Files]:
    annotations: Files = {}
    photos: list[Files] = []
    for split, part in zip(("train2014", "val2014"), _numbered(labels), strict=True):
        names = {n: f"COCO_{split}_{n:012}.jpg" for n in part}
        records = {
            "categories": [{"id": j + 1, "name": f"label {j}"} for j in range(LABELS["coco2014"])],
            "images": [{"id": n, "file_name": name} for n, name in names.items()],
            "annotations": [
                {"image_id": n, "category_id": int(j) + 1}
                for n, row in part.items()
                for j in np.flatnonzero(row)
            ],
        }
        annotations[f"annotations/instances_{split}.json"] = json.dumps(records)
        photos.append({f"{split}/{name}": synthetic_jpeg(n) for n, name in names.items()})
    return [annotations, *photos]


def _cub(labels: Labels) -> list[Files]:
    train, test = _numbered(labels)
    rows, root = train | test, "CUB_200_2011"
    files: Files = {f"{root}/images/bird/{n}.jpg": synthetic_jpeg(n) for n in rows}
    files["attributes.txt"] = "".join(f"{j + 1} label_{j}\n" for j in range(LABELS["cub"]))
    files[f"{root}/images.txt"] = "".join(f"{n} bird/{n}.jpg\n" for n in rows)
    files[f"{root}/train_test_split.txt"] = "".join(f"{n} {int(n in train)}\n" for n in rows)
    files[f"{root}/attributes/image_attribute_labels.txt"] = "".join(
        f"{n} {j} {int(is_true)} 4 1.0\n"
        for n, row in rows.items()
        for j, is_true in enumerate(row, 1)
    )
    return [files]


def _nuswide(labels: Labels) -> Files:
    files: Files = {"Concepts81.txt": "".join(f"label_{j}\n" for j in range(LABELS["nuswide"]))}
    for split, part in zip(("train", "val"), _numbered(labels), strict=True):
        files |= {f"Flickr/photos/{n}.jpg": synthetic_jpeg(n) for n in part}
        arrays = {"images": [f"photos/{n}.jpg" for n in part], "labels": list(part.values())}
        for what, values in arrays.items():
            np.save(file := io.BytesIO(), np.array(values))
            files[f"formatted_{split}_{what}.npy"] = file.getvalue()
    return files


def _pack(files: Files, path: Path) -> None:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                entry = zipfile.ZipInfo(name)
                entry.extra = TIME_STAMP
                archive.writestr(entry, content)
        return
    with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(_as_bytes(content))
            tar.addfile(member, io.BytesIO(_as_bytes(content)))


def _as_bytes(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content
