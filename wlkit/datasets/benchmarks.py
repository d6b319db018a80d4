"""The papers' tabular benchmarks: where each comes from, and how it is read."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import io, sparse

from wlkit.datasets.arff import read_mulan
from wlkit.datasets.dataset import numbered
from wlkit.datasets.files import Source

GITHUB = "https://raw.githubusercontent.com"
MULAN = f"{GITHUB}/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label"
NMCB = f"{GITHUB}/gaoyi439/NMCB/1f03258ed46987ce3b33d6d8a1358b4257c739ed/data"
MATLAB = f"{GITHUB}/ZesenChen/multi-label-dataset/5f20611a8d70aa0de7eb6edf6cf568d271ed0043"
BOOMER = "mrapp-ke/Boomer-Datasets/f7e13d57a83f95c00098252641d69f78a8d0c204"
GITHUB_LFS = "https://media.githubusercontent.com/media"

SHA256 = {
    "scene-train.arff": "b53ba93bdf412de922e3960389bcee24744fa3e872ce610511fc1d750888b64d",
    "scene-test.arff": "ea38d20296b3ff7e220f477a3b802a9bcb2d768881fe6ee163efbc97ea527a42",
    "scene.xml": "55d8b247b949ad5c52e5a73d8c6775ec6e5469ce9682465b45b333b68ee4bcc5",
    "yeast.arff": "55c07a3b6ff885ae338fb6987a1d57f55572b29809922c2822c4885c61230dd7",
    "yeast.xml": "c3056cc26444b5158b1588d1b73bec9c45429e10f0957ad085903423cb81f247",
    "delicious.arff": "b944de0bca910050c11d97eed57d17b073110ea3646a587f3d15d127cf581aab",
    "delicious.xml": "4e0c0f93c7d86a39b9fca4aaefaa00e9428f2c80277732dfbf03ca48e2c14da2",
    "ml_tmc2007.zip": "8c707dcf2f9eea3b8f7ff458b2453c8df38f050eb542a30bb0a47839ac9f1ea3",
    "rcv1subset1_top944.mat": "b2ee886a52fc33753a246afd5025e5e1bc91be8bc95533798e9abf87974f8495",
    "rcv1subset2_top944.mat": "dcf47e73085ddc9ecd845c7574fe7762559db66dcdd6dd47a2864424ddda28b6",
    "rcv1subset3_top944.mat": "09acb20453492a62b34fdd41190551a00caf21851fb4d63aa1f81d58a301640a",
    "rcv1subset4_top944.mat": "983864d627187b91177958308aed1c5f27fa89aaa77c1389d1987b8418183053",
    "rcv1subset5_top944.mat": "d7353bc859b4e604f3d0645e9a73b6417f2becc38c35eaa483348e08001e9312",
    "bookmarks.arff": "5ce6788f4ed7704bb9b0f474b504c840055c68380f94f2889bc1e2a36bf5efd8",
    "bookmarks.xml": "710acecc1aa359f357df8766e9359190e2788c05e4927bc73dc280d3b80c9d97",
    "eurlex-dc.arff": "351bc00056e5fddd34e6f00fe628d1f6952d0a71a89566fee1865edca74fd46e",
    "eurlex-dc.xml": "f2c1446c7cd61ba81935b8bb10055afbfeb2fe40615d6f54c935e6a60ee6e9e0",
    "eurlex-sm.arff": "2ce96d25c074cda68fd220fbde30141f2238170e8cfcba9ab3991ce998057ddc",
    "eurlex-sm.xml": "67cdd41c7d7a8cac113f1dc0cf42c9fbd64470363a02cdeb4e06f5a6b62217b8",
    "image.arff": "cb96890b9785746efda51036688e49f2c1e32503a0d98fa163bf7c03ae764c3d",
    "image.xml": "d1feb933924093f582052b20a1c1417ebcca5ca6267c5973fdc32a2f49014afc",
    "mediamill.arff": "ad7e629d599ac1c80dfabe32fb9f18be28accd8e902515a461497bc48760a72b",
    "mediamill.xml": "960991532485541a885868c269bf454a6ecdcea3f821ad29ae516eaa5a1bd43b",
}

RCV1_FAULTS = {
    4: "its labels are shifted by 7 columns, and the 7 lost labels are among the features",
    5: "its labels are shifted by 1 column",
}


@dataclass(frozen=True)
class Benchmark:
    sources: list[Source]
    read: Callable[[Sequence[Path]], tuple[Any, pd.DataFrame]]
    fault: str | None = None  # a known defect of the public files


def _sources(folder: str, *names: str) -> list[Source]:
    return [Source(f"{folder}/{name}", SHA256[name]) for name in names]


def _read_tmc2007(paths: Sequence[Path]) -> tuple[Any, pd.DataFrame]:
    with zipfile.ZipFile(paths[0]) as archive:
        X, Y = (
            pd.read_csv(archive.open(f"ml_tmc2007/ml_tmc2007_{part}.csv"), header=None, dtype="i1")
            for part in ("data", "label")
        )
    return sparse.csr_matrix(X.to_numpy()), numbered(Y.to_numpy())


def _read_rcv1(paths: Sequence[Path]) -> tuple[Any, pd.DataFrame]:
    variables = io.loadmat(paths[0])
    return sparse.csr_matrix(variables["data"]), numbered(variables["target"].T)


def _from_boomer(stem: str) -> Benchmark:
    """We have the checksums of these files, but have never seen their contents."""
    table = _sources(f"{GITHUB_LFS}/{BOOMER}", f"{stem}.arff")
    return Benchmark(table + _sources(f"{GITHUB}/{BOOMER}", f"{stem}.xml"), read_mulan)


BENCHMARKS = {
    "scene": Benchmark(
        _sources(f"{MULAN}/scene", "scene-train.arff", "scene-test.arff", "scene.xml"), read_mulan
    ),
    "yeast": Benchmark(_sources(f"{MULAN}/yeast", "yeast.arff", "yeast.xml"), read_mulan),
    "tmc2007": Benchmark(_sources(NMCB, "ml_tmc2007.zip"), _read_tmc2007),
    "delicious": Benchmark(
        _sources(f"{MULAN}/delicious", "delicious.arff", "delicious.xml"), read_mulan
    ),
    **{
        f"rcv1subset{i}": Benchmark(
            _sources(MATLAB, f"rcv1subset{i}_top944.mat"), _read_rcv1, RCV1_FAULTS.get(i)
        )
        for i in range(1, 6)
    },
    **{
        name: _from_boomer(name.replace("_", "-"))
        for name in ("image", "mediamill", "bookmarks", "eurlex_dc", "eurlex_sm")
    },
}
