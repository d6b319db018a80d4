"""The papers' image benchmarks: where each comes from, and finding it on this computer."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from wlkit._files import cache_folder
from wlkit.datasets import layouts
from wlkit.datasets.dataset import Dataset
from wlkit.datasets.files import DataUnavailableError, data_folders
from wlkit.datasets.large_files import Archive, download, gigabytes, seekable
from wlkit.images import ImageSet
from wlkit.images.archives import Member, members

VOC, COCO = "https://thor.robots.ox.ac.uk/pascal/VOC", "http://images.cocodataset.org"


@dataclass(frozen=True)
class ImageBenchmark:
    read: Callable[[layouts.Finder], list[layouts.Part]]
    folder: str  # what the layout's top folder is usually called
    landmark: str  # a file in the layout, by which it is recognised
    sizes: tuple[int, int]  # of the whole training and test parts
    archives: tuple[Archive, ...] = ()


IMAGE_BENCHMARKS = {
    "voc2007": ImageBenchmark(
        partial(layouts.read_voc, year=2007, splits=("trainval", "test")),
        "VOCdevkit",
        "VOC2007/ImageSets/Main/trainval.txt",
        (5011, 4952),
        (
            Archive(
                f"{VOC}/voc2007/VOCtrainval_06-Nov-2007.tar",
                460032000,
                "sha256:7d8cd951101b0957ddfd7a530bdc8a94f06121cfc1e511bb5937e973020c7508",
            ),
            Archive(
                f"{VOC}/voc2007/VOCtest_06-Nov-2007.tar",
                451020800,
                "sha256:6836888e2e01dca84577a849d339fa4f73e1e4f135d312430c4856b5609b4892",
            ),
        ),
    ),
    "voc2012": ImageBenchmark(
        partial(layouts.read_voc, year=2012, splits=("train", "val")),
        "VOCdevkit",
        "VOC2012/ImageSets/Main/train.txt",
        (5717, 5823),
        (
            Archive(
                f"{VOC}/voc2012/VOCtrainval_11-May-2012.tar",
                1999639040,
                "sha256:e14f763270cf193d0b5f74b169f44157a4b0c6efa708f4dd0ff78ee691763bcb",
            ),
        ),
    ),
    "coco2014": ImageBenchmark(
        layouts.read_coco,
        "coco",
        "annotations/instances_train2014.json",
        (82081, 40137),
        (
            Archive(
                f"{COCO}/annotations/annotations_trainval2014.zip",
                252872794,
                "sha256:031296bbc80c45a1d1f76bf9a90ead27e94e99ec629208449507a4917a3bf009",
            ),
            Archive(
                f"{COCO}/zips/train2014.zip",
                13510573713,
                "sha256:ede4087e640bddba550e090eae701092534b554b42b05ac33f0300b984b31775",
            ),
            Archive(
                f"{COCO}/zips/val2014.zip",
                6645013297,
                "sha256:fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0",
            ),
        ),
    ),
    "nuswide": ImageBenchmark(layouts.read_nuswide, "nuswide", "Concepts81.txt", (150000, 60260)),
    "cub": ImageBenchmark(
        layouts.read_cub,
        "cub",
        "CUB_200_2011/images.txt",
        (5994, 5794),
        (
            Archive(
                "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz",
                1200000000,  # roughly
                "md5:97eceeb196236b17998738112f37df78",
            ),
        ),
    ),
}


def load_images(name: str, folder: Path | None) -> Dataset:
    benchmark = IMAGE_BENCHMARKS[name]
    roots = data_folders() if folder is None else [folder]
    try:
        train, test = benchmark.read(_finder(benchmark, roots, may_download=folder is None))
    except OSError as error:
        raise DataUnavailableError(_instructions(name, roots[0], error)) from None
    except (ValueError, KeyError, TypeError) as error:
        reason = f"it has no entry {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"This copy of {name} is damaged: {reason}. Get it again.") from None

    if (len(train.Y), len(test.Y)) != benchmark.sizes:
        warnings.warn(
            f"This copy of {name} has {len(train.Y):,} training and {len(test.Y):,} test photos, "
            f"and the papers' has {benchmark.sizes[0]:,} and {benchmark.sizes[1]:,}. Its scores "
            "do not compare with published ones.",
            stacklevel=3,
        )
    Y = pd.concat([train.Y, test.Y], ignore_index=True).astype(np.int8)
    in_test = np.arange(len(Y)) >= len(train.Y)
    return Dataset(ImageSet(train.photos + test.photos), Y, name, in_test=in_test)


def _finder(benchmark: ImageBenchmark, roots: list[Path], may_download: bool) -> layouts.Finder:
    """Find each file in the unpacked layout, or else in the official archives."""
    places = [place for root in roots for place in (root / benchmark.folder, root)]
    inner = benchmark.landmark.partition("/")[0]
    places += [root.parent for root in roots if root.name == inner]  # such as .../VOC2007
    home = next((place for place in places if (place / benchmark.landmark).is_file()), None)

    def located() -> dict[Archive, Path]:
        paths = ((a, place / a.name) for place in reversed(places) for a in benchmark.archives)
        return {archive: path for archive, path in paths if path.is_file()}

    if home is None and (missing := [a for a in benchmark.archives if a not in located()]):
        if not may_download:
            raise OSError(f"found neither {benchmark.landmark} nor {missing[0].name}")
        download(missing, cache_folder())
    if home is None and not benchmark.archives:
        raise OSError(f"found no {benchmark.landmark}")

    packed: dict[str, Member] = {}
    unread = located()

    def file(name: str) -> layouts.File:
        if home and (not (unread or packed) or (home / name).exists()):
            return home / name
        while unread:  # only now, since checking an archive takes a while
            archive, path = unread.popitem()
            if not archive.matches(path):
                raise OSError(
                    f"{path} has the wrong checksum: it is damaged, or another version. Delete "
                    "it, or if you trust it, unpack it there"
                )
            found = members(seekable(path))
            packed.update({n.removeprefix(f"{benchmark.folder}/"): m for n, m in found.items()})
        return packed.get(name) or (home or places[0]) / name

    return file


def _instructions(name: str, root: Path, reason: Exception) -> str:
    archives = IMAGE_BENCHMARKS[name].archives
    if not archives:
        return (
            f"Could not get {name}: {reason}. Its photos are given only on request, so get it by "
            f"hand, as docs/images.md describes, and put it in {root / name}."
        )
    lines = [f"Could not get {name}: {reason}.", f"Download by hand, and put in {root}:"]
    return "\n".join(lines + [f"  {a.name} ({gigabytes(a.size)})  from  {a.url}" for a in archives])
