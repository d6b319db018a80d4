"""Does the methods' order survive an annotator who is not fair?

Present labels: VOC2007, trainval to test, on frozen ResNet-50 features, chosen uniformly or by an
object's size or location. Absent labels: scene and yeast, chosen uniformly, by co-occurrence, or
uniformly with 4% of the chance on a wrong answer. No setting is tuned, and each method chooses its
epoch by weak labels. Finished parts are kept in data/results/annotators.csv. About ten minutes on
two cores, after the photos' features.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import wlkit
from wlkit import datasets, experiments
from wlkit.experiments import records
from wlkit.plots.style import title_of

PATH, COMMAND = records.DATA / "results" / "annotators.csv", "python benchmarks/annotators.py"
FOR_PRESENT = ("an", "wan", "em", "ll-r", "ll-ct", "gr", "mime", "supervised")
WRONG = 0.04  # about the share that crowd workers gave on CIFAR-10


@cache
def voc() -> tuple[datasets.Dataset, np.ndarray]:
    images = datasets.load("voc2007")
    return images, wlkit.extract_features(images.X)


def on_images(annotator: str) -> pd.DataFrame:
    images, features = voc()
    models: dict[str, Any] = {"LabelFrequency": wlkit.LabelFrequency()}
    for key in FOR_PRESENT:
        models[title_of(key)] = wlkit.METHODS[key]().set_params(batch_size=64)
    weights = None if annotator == "uniform" else datasets.object_weights(images, annotator)
    data, own_split = replace(images, X=features), None
    return experiments.compare(models, data, "present", range(3), own_split, weights=weights)


def on_a_table(name: str, annotator: str) -> pd.DataFrame:
    data = datasets.load(name)
    released: dict[str, Any] = {"lr": 0.01 if name == "scene" else 0.1, "scale": False}
    count = data.Y.shape[1]
    sloppy = np.where(np.eye(count), WRONG, (1 - WRONG) / (count - 1))
    options: dict[str, dict[str, Any]] = {
        "co-occurrence": {"weights": "co-occurrence"},
        "sometimes wrong": {"transition": sloppy},
    }
    models = {
        "LabelFrequency": wlkit.LabelFrequency(),
        "GDF": wlkit.GDF(**released),
        "NMCB": wlkit.NMCB(**released),
        "ComRank": wlkit.ComRank(**released),
    }
    return experiments.compare(models, data, "absent", range(5), **options.get(annotator, {}))


def wanted() -> Iterator[tuple[str, str]]:
    for name in ("scene", "yeast"):
        yield from ((name, each) for each in ("uniform", "co-occurrence", "sometimes wrong"))
    yield from (("voc2007", each) for each in ("uniform", "size", "location"))


def main() -> None:
    tables = [records.read(PATH)] if PATH.exists() else []
    done = set(zip(tables[0]["dataset"], tables[0]["annotator"], strict=True)) if tables else set()
    for name, annotator in (each for each in wanted() if each not in done):
        results = on_images(annotator) if name == "voc2007" else on_a_table(name, annotator)
        shown = results[["method", "seed", "average_precision", "mean_average_precision"]]
        tables.append(shown.assign(dataset=name, annotator=annotator))
        records.write(pd.concat(tables), PATH, COMMAND)
    table = pd.concat(tables)
    means = table.groupby(["dataset", "method", "annotator"], sort=False).mean()
    print(means.drop(columns="seed").unstack().round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
