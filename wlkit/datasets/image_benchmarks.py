"""The papers' image benchmarks: finding each on this computer, or else downloading it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from wlkit._util.archives import Member, members
from wlkit._util.checks import warn
from wlkit._util.files import cache_folder
from wlkit.datasets import downloads, image_layouts
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.downloads import DataUnavailableError, Source
from wlkit.encoders.images import ImageSet


@dataclass(frozen=True)
class ImageBenchmark:
    read: Callable[[image_layouts.Finder], list[image_layouts.Part]]
    folder: str  # what the layout's top folder is usually called
    landmark: str  # a file in the layout, by which it is recognised
    sizes: tuple[int, int]  # of the whole training and test parts


IMAGE_BENCHMARKS = {
    "voc2007": ImageBenchmark(
        partial(image_layouts.read_voc, year=2007, splits=("trainval", "test")),
        "VOCdevkit",
        "VOC2007/ImageSets/Main/trainval.txt",
        (5011, 4952),
    ),
    "voc2012": ImageBenchmark(
        partial(image_layouts.read_voc, year=2012, splits=("train", "val")),
        "VOCdevkit",
        "VOC2012/ImageSets/Main/train.txt",
        (5717, 5823),
    ),
    "coco2014": ImageBenchmark(
        image_layouts.read_coco, "coco", "annotations/instances_train2014.json", (82081, 40137)
    ),
    "nuswide": ImageBenchmark(
        image_layouts.read_nuswide, "nuswide", "Concepts81.txt", (150000, 60260)
    ),
    "cub": ImageBenchmark(image_layouts.read_cub, "cub", "CUB_200_2011/images.txt", (5994, 5794)),
}


def needs_download(name: str) -> bool:
    return bool(_Finder(name, downloads.data_folders(), downloads.sources_of(name)).missing())


def finder_of(name: str, image: image_layouts.File) -> image_layouts.Finder:
    """Finds the other files of the copy of a benchmark that holds this image."""
    near = [image.archive.parent] if isinstance(image, Member) else list(image.parents)[1:3]
    return _Finder(name, [*near, *downloads.data_folders()], downloads.sources_of(name))


def load_images(name: str, folder: Path | None) -> Dataset:
    benchmark = IMAGE_BENCHMARKS[name]
    roots = downloads.data_folders() if folder is None else [folder]
    try:
        finder = _Finder(name, roots, downloads.sources_of(name))
        finder.make_sure(may_download=folder is None)
        train, test = benchmark.read(finder)
    except OSError as error:
        raise DataUnavailableError(_instructions(name, roots[0], error)) from None
    except (ValueError, KeyError, TypeError) as error:
        reason = f"it has no entry {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"This copy of {name} is damaged: {reason}. Get it again.") from None

    if (len(train.Y), len(test.Y)) != benchmark.sizes:
        warn(
            f"This copy of {name} has {len(train.Y):,} training and {len(test.Y):,} test images, "
            f"and the papers' has {benchmark.sizes[0]:,} and {benchmark.sizes[1]:,}. Its scores "
            "do not compare with published ones."
        )
    Y = pd.concat([train.Y, test.Y], ignore_index=True).astype(np.int8)
    in_test = np.arange(len(Y)) >= len(train.Y)
    return Dataset(ImageSet(train.images + test.images), Y, name, in_test=in_test)


class _Finder:
    """Finds each file in the unpacked layout, or else in the official archives."""

    def __init__(self, name: str, roots: list[Path], sources: list[Source]) -> None:
        self.benchmark = benchmark = IMAGE_BENCHMARKS[name]
        self.sources = sources
        self.places = [place for root in roots for place in (root / benchmark.folder, root)]
        inner = benchmark.landmark.partition("/")[0]
        self.places += [root.parent for root in roots if root.name == inner]  # as in .../VOC2007
        self.home = next((p for p in self.places if (p / benchmark.landmark).is_file()), None)

    def missing(self) -> list[Source]:
        """The archives that are still needed."""
        return [] if self.home else [a for a in self.sources if a not in self._archives()]

    def make_sure(self, may_download: bool) -> None:
        if self.home is None and not self.sources:
            raise OSError(f"found no {self.benchmark.landmark}")
        if missing := self.missing():
            if not may_download:
                raise OSError(f"found neither {self.benchmark.landmark} nor {missing[0].name}")
            downloads.download(missing, cache_folder())

    def __call__(self, name: str) -> image_layouts.File:
        if self.home and (self.home / name).exists():
            return self.home / name
        return self._packed.get(name) or (self.home or self.places[0]) / name

    def _archives(self) -> dict[Source, Path]:
        paths = ((a, p / a.name) for p in reversed(self.places) for a in self.sources)
        return {archive: path for archive, path in paths if path.is_file()}

    @cached_property
    def _packed(self) -> dict[str, Member]:
        """The archives' files. Checking an archive is slow, so this waits until one is needed."""
        packed = {}
        for archive, path in self._archives().items():
            if not archive.matches(path):
                raise OSError(
                    f"{path} has the wrong checksum: it is damaged, or another version. Delete "
                    "it, or if you trust it, unpack it there"
                )
            for name, member in members(downloads.seekable(path)).items():
                packed[name.removeprefix(f"{self.benchmark.folder}/")] = member
        return packed


def _instructions(name: str, root: Path, reason: Exception) -> str:
    archives = downloads.sources_of(name)
    if not archives:
        return (
            f"Could not get {name}: {reason}. Its images are given only on request, so get it by "
            f"hand, as docs/images.md describes, and put it in {root / name}."
        )
    lines = [f"Could not get {name}: {reason}.", f"Download by hand, and put in {root}:"]
    return "\n".join(
        lines + [f"  {a.name} ({downloads.gigabytes(a.size)})  from  {a.url}" for a in archives]
    )
