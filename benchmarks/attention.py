"""Does `attention=True` learn with the default settings?

AN and MIME fine-tune ResNet-18 with and without it, on 400 training images of VOC2007 at 128 px,
for four epochs. The score is mAP on 1,000 test images, over three seeds. Fails if attention costs
more than the limit below. About 25 minutes on one core.
"""

import sys
from itertools import product

import pandas as pd

import wlkit
from wlkit.datasets import Dataset
from wlkit.experiments import records

MOST_LOSS = 0.03


def one_run(train: Dataset, test: Dataset, key: str, attention: bool, seed: int) -> float:
    few = train.take(train.shuffled_rows(seed)[:400])
    weak = wlkit.labels.single_positive(few.Y, random_state=seed)
    settings = {"network": "resnet18", "image_size": 128, "epochs": 4, "attention": attention}
    model = wlkit.METHODS[key]().set_params(**settings, random_state=seed, progress=False)
    scores = model.fit(few.X, weak).decision_function(test.X)
    return wlkit.metrics.mean_average_precision(test.Y, scores)


def main() -> int:
    train, test = wlkit.datasets.load("voc2007").split()
    test, rows = test.take(test.shuffled_rows(0)[:1000]), []
    for seed, key, attention in product(range(3), ("an", "mime"), (False, True)):
        rows.append([key, attention, seed, one_run(train, test, key, attention, seed)])
        print(*rows[-1], flush=True)
    table = pd.DataFrame(rows, columns=["method", "attention", "seed", "mean_average_precision"])
    print("; ".join(records.environment().values()))
    means = table.groupby(["method", "attention"])["mean_average_precision"].mean().unstack()
    print(means.round(3))
    return int((means[False] - means[True]).max() > MOST_LOSS)


if __name__ == "__main__":
    sys.exit(main())
